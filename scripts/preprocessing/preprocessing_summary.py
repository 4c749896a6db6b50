from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.imaging.runs.inventory import LeftOut
from latentbold.imaging.runs.names import describe_dataset
from latentbold.stages.preprocessing.results import LEFT_OUT

with Job(snakemake) as job:  # type: ignore[name-defined]
    checks, runs = (pd.concat(map(read_result, paths)) for paths in (job.input.registration, job.input.runs))
    describe_dataset(Path(job.output.description).parent, "Preprocessed scans", "derivative")
    job.write(checks, job.output.registration)
    job.write(runs, job.output.runs)
    job.write(pd.DataFrame(job.get("left_out", list[LeftOut]), columns=LEFT_OUT.columns), job.output.left_out)
