from latentbold.core.jobs import Job
from latentbold.models.sampling.exports import participant_columns, participant_draws, trial_columns
from latentbold.stages.models.job_inputs import load_fit

with Job(snakemake) as job:  # type: ignore[name-defined]
    program, problem, draws = load_fit(job)
    job.write(trial_columns(program, problem, draws, job.wildcards.model), job.output.trials)
    job.write(participant_columns(problem, draws, job.wildcards.model), job.output.participants)
    job.write(participant_draws(problem, draws, job.wildcards.model), job.output.draws)
