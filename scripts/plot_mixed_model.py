from latentbold.figures.mixed import mixed_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.save(mixed_figure(**{name: read_result(path) for name, path in job.input.items()}), job.output)
