from latentbold.core.jobs import Job
from latentbold.core.results import read_results
from latentbold.models.checks.confusion import confusion

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(confusion(read_results(job.input)), job.output[0])
