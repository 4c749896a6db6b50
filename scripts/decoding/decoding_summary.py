import pandas as pd

from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.stages.decoding.summary import region_tests

with Job(snakemake) as job:  # type: ignore[name-defined]
    scores = pd.concat(map(read_result, job.input))
    job.write(scores, job.output.scores)
    job.write(region_tests(scores, job.get("circular", list[str])), job.output.tests)
