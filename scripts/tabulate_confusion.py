from latentbold.jobs import Job
from latentbold.models.confusion import confusion
from latentbold.results import read_results

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(confusion(read_results(job.input)), job.output[0])
