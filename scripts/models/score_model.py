from latentbold.core.jobs import Job
from latentbold.models.checks.scoring import pointwise
from latentbold.models.sampling.draws import has_converged
from latentbold.stages.models.job_inputs import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    scores = pointwise(*load_fit(job, converged=False), job.progress)
    job.write(scores.assign(converged=has_converged(job.input.posterior)), job.output[0])
