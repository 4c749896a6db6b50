"""What a model says at given parameter values: likelihoods, latents and simulated responses, all computed by Stan.

`theta` is always an array of draws by `Parameters.theta`'s positions.
"""

import io
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.models.engine.cells import Cells, cells, cells_by_unit
from latentbold.models.engine.program import Computation
from latentbold.models.engine.runs import Runner
from latentbold.models.engine.stan_data import CellData
from latentbold.models.spec.bound_model import BoundModel, Trials

BATCH = 10_000_000
"""Numbers per call of Stan, which bounds memory and scratch space."""


def _run(program: Path, trials: CellData, theta: np.ndarray, n_result: int, seed: int = 1) -> np.ndarray:
    """The program's `result` for each draw. Only the values that these trials use are passed."""
    positions = {name: np.asarray(value) for name, value in trials.items() if name in ("cell_index", "node_index")}
    used = np.unique(np.concatenate([own.ravel() for own in positions.values()]))
    renumbered = {name: np.searchsorted(used, own) + 1 for name, own in positions.items()}
    data = {**trials, **renumbered, "n_given": len(used), "n_result": n_result}
    draws = io.StringIO()
    header = ",".join(["lp__", *(f"given.{i + 1}" for i in range(len(used)))])
    values = np.column_stack([np.zeros(len(theta)), theta[:, used - 1]])
    np.savetxt(draws, values, fmt="%.9g", delimiter=",", header=header, comments="")
    runner = Runner.of(program, "evaluate the model", data)
    with runner.run("generate_quantities fitted_params=draws.csv", seed, {}, {"draws.csv": draws.getvalue()}) as done:
        if "Exception" in done.printed:
            raise done.failure(None)
        return done.table(len(theta))[1]


def batches(trials: Trials, n_draws: int) -> list[np.ndarray]:
    """The rows of whole participants, in portions that fit in one call."""
    sizes = np.bincount(trials.subject)
    portion = ((np.cumsum(sizes) - sizes) * n_draws // BATCH)[trials.subject]
    return [np.flatnonzero(portion == number) for number in np.unique(portion)]


def log_likelihood(
    program: Path, bound_model: BoundModel, theta: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, Cells]:
    """Per draw, the log-likelihood of each distinct observation in these trials, and the trials behind each."""
    found = cells(bound_model, bound_model.trials[rows], Computation.LOG_LIKELIHOOD)
    values = _run(program, found.data, theta, len(found.first))
    return values - np.log(bound_model.response_scale[1]), found


def unit_log_likelihood(program: Path, bound_model: BoundModel, theta: np.ndarray) -> np.ndarray:
    """Per draw, the summed log-likelihood of each unit, on the scale of the standardised response."""
    data = cells_by_unit(bound_model, Computation.LOG_LIKELIHOOD)
    return _run(program, data, theta, bound_model.parameters.n_units)


def latents(program: Path, bound_model: BoundModel, theta: np.ndarray) -> pd.DataFrame:
    """Each latent in each trial, averaged over the draws; blank where the trial lacks something that it needs."""
    card, trials = bound_model.card, bound_model.trials
    values = np.full((len(trials), len(card.latents)), np.nan)
    for rows in batches(trials, len(theta) * len(card.latents)) if card.latents else ():
        found = cells(bound_model, trials[rows], Computation.LATENTS)
        means = _run(program, found.data, theta, len(card.latents) * len(found.first)).mean(axis=0)
        has = found.of_trial >= 0
        values[rows[has]] = means.reshape(len(card.latents), -1).T[found.of_trial[has]]
    for position, name in enumerate(card.latents):
        needs = card.needs(name)
        lacking = np.isnan(trials.columns[:, np.isin(card.columns, needs)]).any(axis=1)
        lacking |= (trials.index[:, np.isin(list(card.parameters), needs)] < 0).any(axis=1)
        if "option" in needs:
            lacking |= trials.choice < 0
        values[lacking, position] = np.nan
    return pd.DataFrame(values, columns=card.latents)


def simulate(
    program: Path,
    bound_model: BoundModel,
    theta: np.ndarray,
    rng: np.random.Generator,
    chance: np.ndarray | None = None,
) -> Iterator[tuple[np.ndarray, dict[str, np.ndarray]]]:
    """Simulate the answered trials, a batch of participants at a time: their rows, and arrays of draws by rows.

    The arrays are `response` and, with choices, `choice`. A learner follows the real history, one step ahead; given
    each option's `chance` of the best outcome per trial it follows its own, and `outcome` is simulated too.
    """
    for batch in batches(bound_model.trials, len(theta)):
        trials, replay = bound_model.trials[batch], chance is not None
        found = cells(
            bound_model,
            trials,
            Computation.REPLAY if replay else Computation.RESPONSES,
            chance=None if chance is None else chance[batch],
        )
        size, cell = len(found.first), found.of_trial[trials.answered]
        n_result = 2 * size if replay else size  # a replay's outcomes follow its choices
        result = _run(program, found.data, theta, n_result, int(rng.integers(2**31)))
        rows = batch[trials.answered]
        if bound_model.continuous:
            yield rows, {"response": bound_model.response_scale[0] + bound_model.response_scale[1] * result[:, cell]}
        else:
            choice = result[:, cell].astype(int) - 1
            drawn = {"choice": choice, "response": bound_model.trials.amounts[rows, choice]}
            yield rows, drawn | ({"outcome": result[:, size + cell]} if replay else {})


def with_simulated_responses(
    program: Path,
    bound_model: BoundModel,
    theta: np.ndarray,
    rng: np.random.Generator,
    chance: np.ndarray | None = None,
) -> BoundModel:
    """The same participants and trials, with the responses that the model gives at one vector `theta`."""
    trials = bound_model.trials[np.arange(len(bound_model.trials))]
    for rows, drawn in simulate(program, bound_model, theta[None], rng, chance):
        trials.response[rows] = drawn["response"][0]
        if "choice" in drawn:
            trials.choice[rows] = drawn["choice"][0]
        if "outcome" in drawn and bound_model.outcomes:
            outcome = np.where(trials.feedback[rows], drawn["outcome"][0], np.nan)
            trials.columns[rows, bound_model.card.columns.index("outcome")] = outcome
    return replace(bound_model, trials=trials)


def accuracy(
    program: Path, bound_model: BoundModel, theta: np.ndarray, rng: np.random.Generator, chance: np.ndarray
) -> np.ndarray:
    """Per draw, the mean probability that a learner who replays the trials takes the option that pays best."""
    found = cells(bound_model, bound_model.trials, Computation.ACCURACY, chance=chance)
    best = np.where(bound_model.trials.offered, chance, -1).argmax(axis=1)[found.first]
    return _run(program, found.data | {"result_of": best + 1}, theta, 1, int(rng.integers(2**31)))[:, 0]
