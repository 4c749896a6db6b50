import pandas as pd

from latentbold.core.jobs import Job
from latentbold.models.checks.confusion import contest
from latentbold.models.sampling.criteria import refit_sampler
from latentbold.models.sampling.draws import read_draws
from latentbold.models.spec.settings import Sampler
from latentbold.stages.models.job_inputs import load_bound_models

with Job(snakemake) as job:  # type: ignore[name-defined]
    models, source = load_bound_models(job), job.wildcards.model
    draws = read_draws(job.input.posterior, models[source][1].parameters)
    sampler = refit_sampler(job.get("sampler", Sampler), job.get("draws", int))
    tables = (
        contest(models, source, draws, sampler, job.rng("contest", source, n)).assign(simulation=n) for n in job.batch()
    )
    job.write(pd.concat(tables), job.output[0])
