from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.models.checks.accuracy import learning_curves

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(learning_curves(Path(job.input.program), job.rng()), job.output[0])
