from latentbold.figures import checks
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.save(getattr(checks, f"{job.wildcards.check}_figure")(*map(read_result, job.input)), job.output)
