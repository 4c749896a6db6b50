from pathlib import Path

from latentbold.config.study import Study
from latentbold.jobs import Job
from latentbold.report.page import page

with Job(snakemake) as job:  # type: ignore[name-defined]
    Path(job.output[0]).write_text(page(job.get("study", Study)), encoding="utf-8")
