from latentbold.jobs import Job
from latentbold.models.loading import load_fit
from latentbold.models.replay import obstacle
from latentbold.models.validation import validate

with Job(snakemake) as job:  # type: ignore[name-defined]
    program, problem, draws = load_fit(job)
    why_not = obstacle(problem, job.settings["follows_choice"])
    for name, table in validate(program, problem, draws, job.settings["replicates"], job.rng(), why_not).items():
        job.write(table, job.output[name])
