from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.render.markup import write_table
from latentbold.stages.published.config import Config
from latentbold.stages.published.journal import comparison

with Job(snakemake) as job:  # type: ignore[name-defined]
    table, missing = comparison(job.get("study", Config))
    for text in missing:
        job.say(text)
    write_table(table, Path(job.output[0]).with_suffix(""), job.simulated)
