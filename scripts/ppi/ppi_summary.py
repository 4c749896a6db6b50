from latentbold.core.jobs import Job
from latentbold.core.results import read_results

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(read_results(job.input.seeds), job.output.seeds)
