from latentbold.jobs import Job
from latentbold.models.comparison import pointwise
from latentbold.models.loading import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(pointwise(*load_fit(job, converged=False), job.progress), job.output[0])
