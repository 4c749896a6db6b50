import json
from pathlib import Path

from latentbold.config.study import Study
from latentbold.core.jobs import Job
from latentbold.workflow.methods import as_markdown, methods
from latentbold.workflow.report import report

with Job(snakemake) as job:  # type: ignore[name-defined]
    study = job.get("study", Study)
    text = methods(study, json.loads(Path(job.input.provenance).read_bytes())["versions"])
    Path(job.output.methods).write_text(as_markdown(text), encoding="utf-8")
    Path(job.output.page).write_text(report(study, text), encoding="utf-8")
