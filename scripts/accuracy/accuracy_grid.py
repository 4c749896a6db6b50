from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.results import read_data
from latentbold.models.checks.accuracy import accuracy_grid, outcomes_for
from latentbold.models.checks.settings import AccuracyGrid
from latentbold.models.spec.settings import Task

with Job(snakemake) as job:  # type: ignore[name-defined]
    grid = job.get("grid", AccuracyGrid)
    outcomes = outcomes_for(grid, job.get("task", Task), *map(read_data, job.input.trials))
    job.write(accuracy_grid(Path(job.input.program), grid, outcomes, job.rng()), job.output[0])
