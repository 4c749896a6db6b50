from pathlib import Path

import pandas as pd

from latentbold.imaging.names import describe_dataset
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    for name in ("runs", "regressors", "contrasts"):
        tables = [read_result(path) for path in job.input[name]]
        if name == "runs":
            rows = [(x, f"sub-{x}", "they have no selected run") for x in job.settings["without_runs"]]
            tables.append(pd.DataFrame(rows, columns=["subject", "run", "left_out"]))
        job.write(pd.concat(tables), job.output[name])
    title = "First-level maps" + " of simulated data" * job.simulated
    describe_dataset(Path(job.output.description).parent, title, "derivative")
