from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.core.results import read_result
from latentbold.imaging.runs.inventory import LeftOut, with_unused_runs
from latentbold.imaging.runs.names import describe_dataset
from latentbold.stages.first_level.results import OWN_SUMMARIES

with Job(snakemake) as job:  # type: ignore[name-defined]
    unused = job.get("left_out", list[LeftOut])
    for name, own in OWN_SUMMARIES.items():
        table = pd.concat(read_result(path, own.text) for path in job.input[name])
        job.write(with_unused_runs(table, unused) if name == "runs" else table, job.output[name])
    title = "First-level maps" + " of simulated data" * job.simulated
    describe_dataset(Path(job.output.description).parent, title, "derivative")
