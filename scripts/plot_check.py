from latentbold.figures import belief, checks
from latentbold.jobs import Job
from latentbold.results import read_result

with Job(snakemake) as job:  # type: ignore[name-defined]
    draw = (vars(checks) | vars(belief))[f"{job.wildcards.check}_figure"]
    job.save(draw(*map(read_result, job.input)), job.output)
