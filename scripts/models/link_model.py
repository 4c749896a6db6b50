from latentbold.core.jobs import Job
from latentbold.models.sampling.exports import participant_columns, participant_draws, trial_columns
from latentbold.stages.models.job_inputs import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    program, bound_model, draws = load_fit(job)
    job.write(trial_columns(program, bound_model, draws, job.wildcards.model), job.output.trials)
    job.write(participant_columns(bound_model, draws, job.wildcards.model), job.output.participants)
    job.write(participant_draws(bound_model, draws, job.wildcards.model), job.output.draws)
