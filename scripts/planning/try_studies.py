from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.models.sampling.criteria import refit_sampler
from latentbold.models.spec.settings import Sampler
from latentbold.simulate.planning import try_study
from latentbold.simulate.settings import Simulation

with Job(snakemake) as job:  # type: ignore[name-defined]
    sampler = refit_sampler(job.get("sampler", Sampler), job.get("draws", int))
    given = Path(job.input.program), job.get("simulation", Simulation), job.settings["priors"], sampler
    tables = (try_study(*given, job.rng("plan", job.wildcards.size, n)).assign(simulation=n) for n in job.batch())
    job.write(pd.concat(tables), job.output[0])
