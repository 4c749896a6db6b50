from latentbold.core.jobs import Job
from latentbold.stages.models.fitting import fit_and_write

with Job(snakemake) as job:  # type: ignore[name-defined]
    fit_and_write(job)
