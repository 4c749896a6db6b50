import pandas as pd

from latentbold.jobs import Job
from latentbold.models.recovery import summarise_pooling
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(summarise_pooling(pd.concat(map(read_result, job.input), ignore_index=True)), job.output[0])
