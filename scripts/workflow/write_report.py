import json
from pathlib import Path

from latentbold.config.study import Study
from latentbold.core.jobs import Job
from latentbold.render.page import page
from latentbold.workflow.methods import as_markdown, methods

with Job(snakemake) as job:  # type: ignore[name-defined]
    study = job.get("study", Study)
    text = methods(study, json.loads(Path(job.input.provenance).read_bytes())["versions"])
    Path(job.output.methods).write_text(as_markdown(text), encoding="utf-8")
    Path(job.output.page).write_text(page(study, text), encoding="utf-8")
