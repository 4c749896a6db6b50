from latentbold.core.jobs import Job
from latentbold.render.markup import write_table
from latentbold.stages.group import journal
from latentbold.stages.group.config import Config

with Job(snakemake) as job:  # type: ignore[name-defined]
    study = job.get("study", Config)
    for name in study.imaging_as_run.groups:
        write_table(journal.clusters(study, name), study.results / f"tables/clusters_{name}", job.simulated)
