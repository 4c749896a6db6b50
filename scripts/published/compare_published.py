from pathlib import Path

from latentbold.config.study import Study
from latentbold.core.jobs import Job
from latentbold.render.markup import write_table
from latentbold.stages.published.findings import comparison

with Job(snakemake) as job:  # type: ignore[name-defined]
    table, missing = comparison(job.get("study", Study))
    for text in missing:
        job.say(text)
    write_table(table, Path(job.output[0]).with_suffix(""), job.simulated)
