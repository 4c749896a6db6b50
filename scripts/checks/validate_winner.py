from latentbold.core.jobs import Job
from latentbold.models.checks.replay import obstacle
from latentbold.models.checks.validation import validate
from latentbold.stages.models.job_inputs import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    program, bound_model, draws = load_fit(job)
    why_not = obstacle(bound_model, job.get("follows_choice", dict[str, bool]))
    replicates = job.get("replicates", int)
    for name, table in validate(program, bound_model, draws, replicates, job.rng(), why_not).items():
        job.write(table, job.output[name])
