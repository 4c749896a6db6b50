from latentbold.jobs import Job
from latentbold.models.comparison import rank_folds
from latentbold.results import read_results

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(rank_folds(read_results(job.input)), job.output[0])
