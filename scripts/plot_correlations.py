from latentbold.figures.traits import correlations_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.save(correlations_figure(read_result(job.input[0]), read_result(job.input[1], ("subject",))), job.output)
