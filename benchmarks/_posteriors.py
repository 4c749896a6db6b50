"""The posteriors on which samplers are measured."""

from pathlib import Path

import numpy as np
import pandas as pd
from _common import ROOT, shared
from scipy.special import expit, ndtr

from latentbold.config.study import load_study
from latentbold.core.preparation.prepare import prepare
from latentbold.models.spec.bound_model import BoundModel, Candidate, bind
from latentbold.models.spec.settings import Model, Task

TRIAL_FILES = {"cutler2021": "Task_data_trial_by_trial.csv", "feng2023": "all_data.csv"}
REWARD_PROBABILITIES = np.array([0.25, 0.75])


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


def published(config: str, model: str) -> BoundModel:
    """A model of `cutler2021` or `feng2023` (with or without `.yaml`), with that config's data and priors."""
    paper = Path(config).stem
    study = load_study([ROOT / "config" / f"{paper}.yaml"])
    data = study.data.model_copy(update={"tables": {}})
    trials = prepare(data, {"trials": shared(f"data/{paper}/{TRIAL_FILES[paper]}")}).trials
    return bind(Candidate(name=model, model=study.models[model], task=study.task, priors=study.priors), trials)
