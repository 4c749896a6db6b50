from latentbold.core.jobs import Job
from latentbold.render.markup import write_table
from latentbold.stages.models import journal
from latentbold.stages.models.config import Config

with Job(snakemake) as job:  # type: ignore[name-defined]
    study = job.get("study", Config)
    for build in (journal.models, journal.convergence, journal.parameters):
        write_table(build(study), study.results / "tables" / build.__name__, job.simulated)
