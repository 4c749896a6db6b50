"""What a learning rate and an inverse temperature do, in tables made by the engine's own Rescorla-Wagner model."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.ndimage import gaussian_filter

from latentbold.models.checks.settings import AccuracyGrid
from latentbold.models.engine import evaluate
from latentbold.models.spec.bound_model import BoundModel, Candidate, bind
from latentbold.models.spec.responses import outcome_range, read_responses
from latentbold.models.spec.schedule import draw_schedule
from latentbold.models.spec.settings import Model, Task

MODEL = "rescorla_wagner"
SIMULATED_TRIALS, FEWEST_LEARNERS = 30_000, 250
"""Per grid point. They keep the Monte Carlo error near 0.005."""
RATES, TEMPERATURES = (0.1, 0.3, 0.6, 0.9), (0.5, 2.0, 5.0, 10.0)


def _learner(outcomes: np.ndarray, n_options: int, limits: tuple[float, float], **fixed: float) -> BoundModel:
    """One participant who always takes the first option, and gets `outcomes`, by sequence and trial."""
    block, trial = np.indices(outcomes.shape).reshape(2, -1)
    table = pd.DataFrame({"subject": "", "block": block, "trial": trial, "choice": 0, "outcome": outcomes.ravel()})
    task = Task(options=list(map(float, range(n_options))), reset=["block"], outcomes=limits)
    return bind(Candidate(name=MODEL, model=Model(model=MODEL, pooling="individual", fixed=fixed), task=task), table)


def _theta(bound_model: BoundModel, alpha: np.ndarray | float, tau: np.ndarray | float) -> np.ndarray:
    return bound_model.parameters.theta(np.column_stack(np.broadcast_arrays(alpha, tau))[..., None])


def outcomes_for(grid: AccuracyGrid, task: Task, trials: pd.DataFrame | None = None) -> tuple[float, float]:
    """The grid's own outcomes or else the study's, since an inverse temperature means something only on their scale."""
    if grid.outcomes or trials is None or "outcome" not in trials:
        return grid.outcomes or task.outcomes or (0, 1)
    return outcome_range(trials, task, read_responses(trials, task).choice >= 0)


def accuracy_grid(
    program: Path, grid: AccuracyGrid, outcomes: tuple[float, float], rng: np.random.Generator
) -> pd.DataFrame:
    """Accuracy at each point. The optimum is that of the smoothed surface: the raw one is flat and noisy there."""
    schedule = grid.schedule
    assert schedule is not None  # the rule fills in the task's
    chance = draw_schedule(schedule, max(FEWEST_LEARNERS, SIMULATED_TRIALS // grid.trials), grid.trials, rng)
    bound_model = _learner(np.full(chance.shape[:2], outcomes[0]), chance.shape[2], outcomes)
    alpha, tau = np.meshgrid(np.linspace(0, 1, grid.steps), np.linspace(*grid.tau, grid.steps), indexing="ij")
    theta = _theta(bound_model, alpha.ravel(), tau.ravel())
    accuracy = evaluate.accuracy(program, bound_model, theta, rng, chance.reshape(-1, chance.shape[2]))
    smoothed = gaussian_filter(accuracy.reshape(alpha.shape), grid.steps / 30, mode="nearest").ravel()
    table = pd.DataFrame({"alpha": alpha.ravel(), "tau": tau.ravel(), "accuracy": accuracy, "smoothed": smoothed})
    return table.assign(
        optimum=table.index == smoothed.argmax(), trials=grid.trials, reverse_every=schedule.reverse_every
    )


def learning_curves(program: Path, rng: np.random.Generator) -> pd.DataFrame:
    """Three families of curves: value by trial, an outcome's weight by lag, and choice by difference in value."""

    def values(bound_model: BoundModel, alpha: float) -> np.ndarray:
        return evaluate.latents(program, bound_model, _theta(bound_model, alpha, 1.0))["value"].to_numpy()

    rewarded = _learner(rng.permutation(np.arange(40) % 4 > 0)[None].astype(float), 2, (0, 1))
    impulse = _learner(np.eye(1, 9), 2, (0, 1), initial=0)
    curves: list[tuple[str, float, np.ndarray, np.ndarray]] = []
    for alpha in RATES:
        curves.append(("value", alpha, np.arange(1, 41), values(rewarded, alpha)))
        curves.append(("weight", alpha, np.arange(1, 9), values(impulse, alpha)[1:]))
    # At a rate of 1, the first outcome is the difference in value at the second choice.
    difference = np.linspace(-1, 1, 41)
    probe = _learner(np.column_stack([difference, difference]), 2, (-1, 1))
    theta = _theta(probe, 1.0, np.array(TEMPERATURES))
    log_lik, cells = evaluate.log_likelihood(program, probe, theta, np.arange(len(probe.trials)))
    curves += [
        ("choice", tau, difference, np.exp(own[cells.of_trial[1::2]]))
        for tau, own in zip(TEMPERATURES, log_lik, strict=True)
    ]
    return pd.concat(pd.DataFrame({"curve": name, "value": value, "x": x, "y": y}) for name, value, x, y in curves)
