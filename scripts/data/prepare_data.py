from pathlib import Path

import pandas as pd

from latentbold.core.jobs import Job
from latentbold.core.preparation.prepare import TaskColumns, prepare
from latentbold.core.preparation.settings import Data
from latentbold.core.results import read_result_cells, write_data

with Job(snakemake) as job:  # type: ignore[name-defined]
    data = job.get("data", Data)
    sources: dict[str, Path | pd.DataFrame] = dict(job.get("sources", dict[str, Path]))
    for name in job.settings["made_here"]:
        path = job.settings["sources"][name]
        cells = sources[name] = read_result_cells(path)
        cells.attrs = {"file": path, "bids": not job.simulated}
    tables = prepare(data, sources, job.get("task", TaskColumns))
    for name, path in zip(job.settings["tables"], job.output.tables, strict=True):
        write_data(tables.named()[name], path, job.simulated)
    job.write(tables.unmatched, job.output.unmatched)
