from pathlib import Path

from latentbold.config.study import Study
from latentbold.core.jobs import Job
from latentbold.render.markup import write_table
from latentbold.stages.models.journal import journal_table

with Job(snakemake) as job:  # type: ignore[name-defined]
    study = job.get("study", Study)
    for stem in dict.fromkeys(Path(path).with_suffix("") for path in job.output):
        write_table(journal_table(study, stem.name), stem, job.simulated)
