from latentbold.core.jobs import Job
from latentbold.core.results import read_results

with Job(snakemake) as job:  # type: ignore[name-defined]
    for name, path in job.output.items():
        job.write(read_results(job.input[name]), path)
