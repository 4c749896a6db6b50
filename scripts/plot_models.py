from latentbold.figures.models import parameters_figure, ranking_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.save(ranking_figure(read_result(job.input.ranking)), job.output.ranking)
    job.save(parameters_figure(read_result(job.input.subjects), read_result(job.input.group)), job.output.parameters)
