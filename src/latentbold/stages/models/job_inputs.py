"""A model as a job receives it from `ModelsPlan.inputs` and its rule's settings."""

from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.core.results import read_data
from latentbold.models.sampling.draws import Draws, read_draws
from latentbold.models.spec.problem import Candidate, Problem, bind


def load_problem(job: Job) -> tuple[Path, Problem]:
    """The compiled program, and the model bound to the trials."""
    tables = read_data(job.input.trials), read_data(job.input.participants)
    return Path(job.input.program), bind(job.get("candidate", Candidate), *tables)


def load_fit(job: Job, *, converged: bool = True) -> tuple[Path, Problem, Draws]:
    """The same, with the posterior."""
    program, problem = load_problem(job)
    return program, problem, read_draws(job.input.posterior, problem.layout, converged=converged)


def load_problems(job: Job) -> dict[str, tuple[Path, Problem]]:
    """Several models by name, from `candidates` and each one's program and tables."""
    files = zip(job.input.programs, job.input.rival_trials, job.input.rival_participants, strict=True)
    problems = {}
    for candidate, (program, trials, participants) in zip(job.get("candidates", list[Candidate]), files, strict=True):
        problems[candidate.name] = Path(program), bind(candidate, read_data(trials), read_data(participants))
    return problems
