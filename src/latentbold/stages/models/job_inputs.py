"""A model as a job receives it from `ModelsPlan.inputs` and its rule's settings."""

from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.results import read_data
from latentbold.models.sampling.draws import Draws, read_draws
from latentbold.models.spec.bound_model import BoundModel, Candidate, bind


def load_bound_model(job: Job) -> tuple[Path, BoundModel]:
    """The compiled program, and the model bound to the trials."""
    tables = read_data(job.input.trials), read_data(job.input.participants)
    return Path(job.input.program), bind(job.get("candidate", Candidate), *tables)


def load_fit(job: Job, *, converged: bool = True) -> tuple[Path, BoundModel, Draws]:
    """The same, with the posterior."""
    program, bound_model = load_bound_model(job)
    return program, bound_model, read_draws(job.input.posterior, bound_model.parameters, converged=converged)


def load_bound_models(job: Job) -> dict[str, tuple[Path, BoundModel]]:
    """Several models by name, from `candidates` and each one's program and tables."""
    files = zip(job.input.programs, job.input.rival_trials, job.input.rival_participants, strict=True)
    bound_models = {}
    for candidate, (program, trials, participants) in zip(job.get("candidates", list[Candidate]), files, strict=True):
        bound_models[candidate.name] = Path(program), bind(candidate, read_data(trials), read_data(participants))
    return bound_models
