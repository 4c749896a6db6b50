from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.simulate.behavior import simulate_behavior
from latentbold.simulate.settings import Simulation

with Job(snakemake) as job:  # type: ignore[name-defined]
    for name, table in simulate_behavior(Path(job.input.program), job.get("simulation", Simulation), job.rng()).items():
        job.write(table, job.output[name])
