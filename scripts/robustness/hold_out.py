import numpy as np

from latentbold.core.jobs import Job
from latentbold.models.checks.folds import fold_of, held_out
from latentbold.models.sampling.draws import has_converged
from latentbold.models.spec.settings import Sampler
from latentbold.stages.models.job_inputs import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    program, bound_model, draws = load_fit(job, converged=False)
    # Every model gets the same folds.
    folds = fold_of(len(bound_model.parameters.subjects), job.get("folds", int), job.rng("folds"))
    held = np.flatnonzero(folds + 1 == int(job.wildcards.fold))
    scores = held_out(program, bound_model, draws, held, job.get("sampler", Sampler), job.rng(), job.threads)
    # The full fit places the points of the integration, so a fold rests on it as well as on the refit.
    scores["converged"] &= has_converged(job.input.posterior)
    job.write(scores, job.output[0])
