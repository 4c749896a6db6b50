from latentbold.core.jobs import Job
from latentbold.imaging.runs.bids import read_event_cells
from latentbold.imaging.runs.settings import Scans

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(read_event_cells(job.get("scans", Scans)).drop(columns="file"), job.output[0])
