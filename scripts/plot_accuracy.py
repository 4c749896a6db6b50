from pathlib import Path

from latentbold.figures.accuracy import accuracy_figure, curves_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    grids = {Path(path).stem: read_result(path) for path in job.input.grids}
    shown = dict(zip(job.settings["showing"], map(read_result, job.input.shown), strict=True))
    job.save(accuracy_figure(grids, shown), job.output.grids)
    job.save(curves_figure(read_result(job.input.curves)), job.output.curves)
