import shutil

from latentbold.jobs import Job
from latentbold.models.card import read_card
from latentbold.models.program import compiled, program_source

with Job(snakemake) as job:  # type: ignore[name-defined]
    shutil.copy(compiled(program_source(read_card(job.settings["model"])), job.say), job.output[0])
