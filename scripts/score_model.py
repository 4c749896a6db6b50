from latentbold.jobs import Job
from latentbold.models.draws import has_converged
from latentbold.models.loading import load_fit
from latentbold.models.scoring import pointwise

with Job(snakemake) as job:  # type: ignore[name-defined]
    scores = pointwise(*load_fit(job, converged=False), job.progress)
    job.write(scores.assign(converged=has_converged(job.input.posterior)), job.output[0])
