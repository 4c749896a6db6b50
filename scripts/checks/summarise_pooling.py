from latentbold.core.jobs import Job
from latentbold.core.results import read_results
from latentbold.models.checks.recovery import summarise_pooling

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(summarise_pooling(read_results(job.input)), job.output[0])
