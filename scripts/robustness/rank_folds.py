from latentbold.core.jobs import Job
from latentbold.core.results import read_results
from latentbold.models.checks.comparison import rank_folds

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.write(rank_folds(read_results(job.input)), job.output[0])
