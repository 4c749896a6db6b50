from pathlib import Path

from latentbold.config.data import Data
from latentbold.jobs import Job
from latentbold.results import write_data
from latentbold.tables.prepare import prepare

with Job(snakemake) as job:  # type: ignore[name-defined]
    tables = prepare(job.get("data", Data), dict(zip(job.settings["sources"], map(Path, job.input), strict=True)))
    for name, path in zip(job.settings["tables"], job.output.tables, strict=True):
        write_data(tables.named()[name], path, job.simulated)
    job.write(tables.unmatched, job.output.unmatched)
