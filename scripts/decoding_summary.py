import pandas as pd

from latentbold.imaging.decoding_group import region_tests
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    scores = pd.concat(map(read_result, job.input))
    job.write(scores, job.output.scores)
    job.write(region_tests(scores, job.settings["circular"]), job.output.tests)
