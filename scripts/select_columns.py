from latentbold.jobs import Job
from latentbold.models.inputs import used_columns
from latentbold.models.problem import Candidate
from latentbold.results import read_data, write_data

with Job(snakemake) as job:  # type: ignore[name-defined]
    trials, participants = read_data(job.input.trials), read_data(job.input.participants)
    used = used_columns(job.get("candidate", Candidate), trials, participants)
    for table, path in (
        (trials[used.trials], job.output.trials),
        (participants[used.participants], job.output.participants),
    ):
        table.attrs.clear()  # the name of the user's file, which may change without a refit
        write_data(table, path, job.simulated)
