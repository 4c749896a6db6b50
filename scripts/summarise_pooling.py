from latentbold.jobs import Job
from latentbold.models.recovery import summarise_pooling
from latentbold.results import read_results

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(summarise_pooling(read_results(job.input)), job.output[0])
