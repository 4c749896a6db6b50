from latentbold.core.jobs import Job
from latentbold.core.results import read_data, write_data
from latentbold.core.tables.columns import cut_to
from latentbold.models.spec.bound_model import Candidate
from latentbold.models.spec.inputs import used_columns

with Job(snakemake) as job:  # type: ignore[name-defined]
    trials, participants = read_data(job.input.trials), read_data(job.input.participants)
    used = used_columns(job.get("candidate", Candidate), trials, participants)
    write_data(cut_to(trials, used.trials), job.output.trials, job.simulated)
    write_data(cut_to(participants, used.participants), job.output.participants, job.simulated)
