import pandas as pd

from latentbold.core.jobs import Job
from latentbold.models.checks.recovery import compare_pooling, recover
from latentbold.models.sampling.criteria import refit_sampler
from latentbold.models.spec.settings import Sampler
from latentbold.stages.models.job_inputs import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    fitted, kind = load_fit(job), job.wildcards.kind
    sampler = refit_sampler(job.get("sampler", Sampler), job.get("draws", int))
    once = recover if kind == "parameters" else compare_pooling
    job.write(
        pd.concat(once(*fitted, sampler, job.rng(kind, n)).assign(simulation=n) for n in job.batch()), job.output[0]
    )
