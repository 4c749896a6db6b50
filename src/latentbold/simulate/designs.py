"""The trials of the simulated studies, before any model has made a choice."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold.core.tables.reader import read_table
from latentbold.models.spec.schedule import draw_schedule
from latentbold.models.spec.settings import Model, Schedule, Task
from latentbold.simulate.settings import Distribution, Simulation

ENDOWMENT = 12
SPLITS = {6: 5, 7: 5, 10: 3, 11: 3, 12: 4}
"""The dictator's share, and how often it occurs per context and run."""
CONTEXTS = ["unidentified", "identified"]
TRAITS = {"empathy": (28, 4, 0.6), "dominance": (50, 12, 0.0)}
"""Mean, SD and correlation with the planted individual difference."""


@dataclass(frozen=True)
class Experiment:
    """A task, and the model and population that it has unless the config gives others."""

    task: Task
    model: Model
    population: dict[str, Distribution]
    trials: pd.DataFrame
    """With random responses, which have the right form for checking a config."""


def design(simulation: Simulation, rng: np.random.Generator) -> Experiment:
    """The design that the config names."""
    make = (
        _from_template if simulation.template else {"punishment": _punishment, "learning": _learning}[simulation.design]
    )
    found = make(simulation, rng)
    if simulation.groups:
        number = pd.factorize(found.trials["subject"])[0]
        found.trials["group"] = pd.Categorical.from_codes(number % len(simulation.groups), simulation.groups)
    found.trials.attrs["file"] = "the simulated trials"
    return found


def _grid(simulation: Simulation, n_trials: int) -> pd.DataFrame:
    levels = {"subject": simulation.subjects, "run": range(1, simulation.runs + 1), "trial": range(1, n_trials + 1)}
    return pd.MultiIndex.from_product(levels.values(), names=list(levels)).to_frame(index=False)


def _punishment(simulation: Simulation, rng: np.random.Generator) -> Experiment:
    shares = np.repeat(list(SPLITS), list(SPLITS.values()))
    trials = _grid(simulation, 2 * len(shares))
    order = rng.permuted(trials["trial"].to_numpy().reshape(-1, 2 * len(shares)) - 1, axis=1).ravel()
    trials["dictator"] = shares[order % len(shares)]
    trials["recipient"] = ENDOWMENT - trials["dictator"]
    trials["context"] = pd.Categorical.from_codes(order // len(shares), CONTEXTS)
    trials["choice"] = 2 * rng.integers(4, size=len(trials))
    population = {
        "delta": Distribution(typical=0.85, sd=0.2),
        "eta": Distribution(typical={"unidentified": 4.8, "identified": 3.0}, sd=0.6, shift_sd=0.45),
        "lambda": Distribution(typical=2.5, sd=0.3),
    }
    planned = dict.fromkeys(trials.columns.drop("choice"), False)
    task = Task(options=[0, 2, 4, 6], endowment=6, impact=2, follows_choice=planned)
    return Experiment(task, Model(model="vicarious", by={"eta": ["context"]}), population, trials)


def _learning(simulation: Simulation, rng: np.random.Generator) -> Experiment:
    trials = _grid(simulation, simulation.trials)
    if simulation.conditions:
        turn = (trials["run"] - 1 + pd.factorize(trials["subject"])[0]) % len(simulation.conditions)
        trials["condition"] = pd.Categorical.from_codes(turn, simulation.conditions)
    chance = draw_schedule(simulation.schedule, simulation.participants * simulation.runs, simulation.trials, rng)
    options = range(1, chance.shape[2] + 1)
    columns = [f"chance_{option}" for option in options]
    trials[columns] = chance.reshape(len(trials), -1)
    trials["choice"], trials["outcome"] = rng.choice(options, len(trials)), rng.integers(2, size=len(trials))
    planned = dict.fromkeys(trials.columns.drop(["choice", "outcome"]), False)
    schedule = Schedule(probabilities=columns)
    task = Task(options=list(options), reset=["run"], outcomes=(0, 1), schedule=schedule, follows_choice=planned)
    population = {"alpha": Distribution(typical=0.35, sd=0.5), "tau": Distribution(typical=4, sd=0.4)}
    return Experiment(task, Model(model="rescorla_wagner"), population, trials)


def _from_template(simulation: Simulation, rng: np.random.Generator) -> Experiment:
    task, model = simulation.task, simulation.model
    assert simulation.template and task and task.options and model  # the config sees to it
    run = read_table(simulation.template).reset_index(drop=True)
    trials = _grid(simulation, len(run))
    given = run.drop(columns=trials.columns, errors="ignore").iloc[trials["trial"] - 1]
    trials = trials.join(given.reset_index(drop=True))
    trials["choice"] = trials[task.offered[0]] if task.offered else task.options[0]
    if task.schedule:
        trials["outcome"] = np.resize(task.outcomes or (0, 1), len(trials))
    if task.response:
        trials[task.response] = (-1) ** np.arange(len(trials))  # a mean of 0 and an SD of 1
    return Experiment(task, model, {}, trials)


def traits(subjects: list[str], planted: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    """Questionnaire scores, of which empathy goes with the `planted` difference between participants."""
    signal = (planted - planted.mean()) / (planted.std() or 1)
    scores = {
        name: np.round(mean + sd * (r * signal + np.sqrt(1 - r**2) * rng.normal(size=len(subjects))))
        for name, (mean, sd, r) in TRAITS.items()
    }
    return pd.DataFrame({"subject": subjects} | scores)
