import shutil

from latentbold.core.jobs import Job
from latentbold.models.engine.program import compiled, program_source, stan_version
from latentbold.models.spec.card import read_card

with Job(snakemake) as job:  # type: ignore[name-defined]
    shutil.copy(compiled(program_source(read_card(job.settings["model"])), job.say), job.output[0])
    job.versions["cmdstan"] = stan_version().split()[1].removeprefix("v")
