from latentbold.figures.traits import mediation_figure
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    job.save(mediation_figure(read_result(job.input[0])), job.output)
