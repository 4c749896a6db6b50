"""What the priors do: what they predict before any data, and which estimates move with them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.models.checks.validation import measure
from latentbold.models.engine.evaluate import simulate
from latentbold.models.spec.problem import Problem
from latentbold.models.spec.schedule import chances

PRIOR_DRAWS = 200


def draw_prior(problem: Problem, count: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Components by draw, slot and unit, with the means and SDs that they came from."""
    layout, prior = problem.layout, problem.prior
    z = rng.normal(size=(count, len(layout.slots), layout.n_units))
    if not layout.hierarchical:
        return z, z[..., :0], z[:, 0, :0]
    mu = np.linalg.inv(layout.basis) @ rng.normal(0, prior.mu_scale, (count, len(layout.slots), len(layout.groups)))
    standard = rng.standard_cauchy if prior.sigma_is_cauchy else rng.standard_normal
    sigma = prior.sigma_scale * np.abs(standard((count, layout.scale_of.max() + 1)))
    return mu[..., layout.group_of] + sigma[:, layout.scale_of, None] * z, mu, sigma


def prior_predictions(
    program: Path, problem: Problem, rng: np.random.Generator, *, responses: bool = True
) -> pd.DataFrame:
    """Histograms of each parameter under the prior and, with `responses`, of predicted and observed mean responses."""
    layout, chance = problem.layout, chances(problem, rng)
    values = layout.natural(layout.basis @ draw_prior(problem, PRIOR_DRAWS, rng)[0])
    tables = _response_histograms(program, problem, layout.theta(values), chance, rng) if responses else []
    for parameter, (first, *_) in layout.parameters.items():
        limits = layout.slots[first].low, layout.slots[first].high
        tables.append(_histogram(parameter, problem.candidate.priors, values[:, first].ravel(), limits))
    return pd.concat(tables)


def _response_histograms(
    program: Path, problem: Problem, theta: np.ndarray, chance: np.ndarray | None, rng: np.random.Generator
) -> list[pd.DataFrame]:
    trials = problem.trials
    name, scores = measure(problem, chance)

    def means(rows: np.ndarray, choice: np.ndarray | None, response: np.ndarray) -> np.ndarray:
        scored = response if scores is None else scores[rows, choice]
        return pd.DataFrame(np.atleast_2d(scored).T).groupby(trials.subject[rows]).mean().to_numpy(float).ravel()

    drawn = simulate(program, problem, theta, rng, chance)
    predicted = np.concatenate([means(rows, own.get("choice"), own["response"]) for rows, own in drawn])
    answered = np.flatnonzero(trials.answered)
    observed = means(answered, trials.choice[answered], trials.response[answered])
    center, spread = problem.response_scale
    span = (center - 6 * spread, center + 6 * spread) if scores is None else (float(scores.min()), float(scores.max()))
    return [_histogram(name, "observed", observed, span), _histogram(name, problem.candidate.priors, predicted, span)]


def _histogram(quantity: str, source: str, sample: np.ndarray, limits: tuple[float, float]) -> pd.DataFrame:
    counts, edges = np.histogram(sample.clip(*limits), 20, limits)
    columns = {"low": edges[:-1], "high": edges[1:], "share": counts / len(sample)}
    return pd.DataFrame({"quantity": quantity, "priors": source, **columns})


def movements(subjects: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Per parameter and preset, how the participants' means differ from those under the first preset.

    A row has `converged` only if both of its fits have.
    """
    (_, own), *others = subjects.items()
    paired = pd.concat(table.assign(priors=preset, own_mean=own["mean"], own_sd=own["sd"]) for preset, table in others)

    def scores(rows: pd.DataFrame) -> pd.Series:
        r = rows["mean"].corr(rows["own_mean"]) if rows["own_mean"].nunique() > 2 else np.nan
        shift = (rows["mean"] - rows["own_mean"]) / rows["own_sd"]
        return pd.Series({"r": r, "mean_shift_sd": shift.mean(), "largest_shift_sd": shift.abs().max()})

    moved = paired.groupby(["priors", "parameter", "level"], dropna=False, sort=False).apply(scores).reset_index()
    converged = {preset: table["converged"].all() and own["converged"].all() for preset, table in others}
    return moved.assign(converged=moved["priors"].map(converged))
