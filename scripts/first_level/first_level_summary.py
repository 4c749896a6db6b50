from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.core.results import LABELS, read_result
from latentbold.imaging.runs.inventory import with_unused_runs
from latentbold.imaging.runs.names import describe_dataset

with Job(snakemake) as job:  # type: ignore[name-defined]
    for name in ("runs", "events", "regressors", "contrasts"):
        table = pd.concat(read_result(path, (*LABELS, "event", "regressor")) for path in job.input[name])
        job.write(with_unused_runs(table, job.settings["left_out"]) if name == "runs" else table, job.output[name])
    title = "First-level maps" + " of simulated data" * job.simulated
    describe_dataset(Path(job.output.description).parent, title, "derivative")
