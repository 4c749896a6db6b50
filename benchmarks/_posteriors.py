"""The posteriors on which samplers are measured, and how their draws are compared."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from _common import ROOT, shared
from arviz_stats.base import array_stats
from scipy.special import expit, ndtr, ndtri

from latentbold.config.study import load_study
from latentbold.core.preparation.prepare import prepare
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.engine.program import compiled, program_source
from latentbold.models.sampling.fit import Fit, fit
from latentbold.models.spec.bound_model import BoundModel, Candidate, bind
from latentbold.models.spec.settings import Model, Sampler, Task

TRIAL_FILES = {"cutler2021": "Task_data_trial_by_trial.csv", "feng2023": "all_data.csv"}
REWARD_PROBABILITIES = np.array([0.25, 0.75])
SEED = 1
FALSE_ALARMS = 0.001
"""How often two samples of one posterior may be called different."""


def fitted(bound_model: BoundModel, **settings: Any) -> Fit:
    """On one thread. Its `cpu_seconds` count everything but the compiling."""
    program = compiled(program_source(bound_model.card))
    return fit(program, bound_model, Sampler(**settings), np.random.default_rng(SEED))


def largest_z(first: np.ndarray, second: np.ndarray) -> tuple[float, float]:
    """The largest difference between posterior means in Monte Carlo errors, and its limit. See `Draws.quantities`."""
    difference = first.mean(axis=(1, 2)) - second.mean(axis=(1, 2))
    error = np.hypot(array_stats.mcse(first), array_stats.mcse(second))
    return np.abs(difference / error).max(), -ndtri(FALSE_ALARMS / 2 / len(first))


def simulated_learners(participants: int, trials: int, seed: int) -> BoundModel:
    """Rescorla-Wagner with the default priors, on one block of a two-armed bandit."""
    rng = np.random.default_rng(seed)
    # The typical learner has a rate of 0.3 and an inverse temperature of 4.
    alpha = ndtr(rng.normal(-0.5, 0.5, participants))
    tau = 10 * ndtr(rng.normal(-0.25, 0.5, participants))
    everyone = np.arange(participants)
    value = np.full((participants, 2), 0.5)
    choices, outcomes = np.empty((2, participants, trials), int)
    for trial in range(trials):
        choice = rng.binomial(1, expit(tau * (value[:, 1] - value[:, 0])))
        outcome = rng.binomial(1, REWARD_PROBABILITIES[choice])
        value[everyone, choice] += alpha * (outcome - value[everyone, choice])
        choices[:, trial], outcomes[:, trial] = choice, outcome
    table = pd.DataFrame(
        {
            "subject": np.repeat(everyone + 1, trials).astype(str),
            "trial": np.tile(np.arange(trials) + 1, participants),
            "choice": choices.ravel(),
            "outcome": outcomes.ravel(),
        }
    )
    return bind(Candidate(name="learning", model=Model(model="rescorla_wagner"), task=Task(options=[0, 1])), table)


def simulated_punishers(participants: int, trials: int, seed: int) -> BoundModel:
    """M5 with the default priors. Every trial has its own offer, so that no cells merge."""
    rng = np.random.default_rng(seed)
    subject, trial = np.indices((participants, trials)).reshape(2, -1)
    dictator = rng.uniform(6, 12, len(trial))
    columns = {"dictator": dictator, "recipient": 12 - dictator, "context": np.where(trial % 2, "near", "far")}
    table = pd.DataFrame({"subject": subject.astype(str), "trial": trial, "choice": 0.0} | columns)
    model, task = Model(model="vicarious", by={"eta": "context"}), Task(options=[0, 2, 4, 6], endowment=6, impact=2)
    # The typical participant has delta = 1, eta = 3 and lambda = 1.5.
    probit = rng.normal(ndtri([[0.1], [0.25], [0.25], [0.15]]), [[0.2], [0.5], [0.5], [0.4]], (4, participants))
    bound_model = bind(Candidate(name="M5", model=model, task=task), table)
    program = compiled(program_source(bound_model.card))
    return simulate_study(program, bound_model, bound_model.parameters.natural(probit), rng)


def published(config: str, model: str) -> BoundModel:
    """A model of `cutler2021` or `feng2023` (with or without `.yaml`), with that config's data and priors."""
    paper = Path(config).stem
    study = load_study([ROOT / "config" / f"{paper}.yaml"])
    data = study.data.model_copy(update={"tables": {}})
    trials = prepare(data, {"trials": shared(f"data/{paper}/{TRIAL_FILES[paper]}")}).trials
    return bind(Candidate(name=model, model=study.models[model], task=study.task, priors=study.priors), trials)
