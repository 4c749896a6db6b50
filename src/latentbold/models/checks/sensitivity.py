"""What the priors do: what they predict before any data, and which estimates move with them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.models.checks.validation import measure
from latentbold.models.engine.evaluate import simulate
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.schedule import chances

PRIOR_DRAWS = 200


def draw_prior(
    bound_model: BoundModel, count: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Components by draw, slot and unit, with the means and SDs that they came from."""
    parameters, prior = bound_model.parameters, bound_model.prior
    z = rng.normal(size=(count, len(parameters.slots), parameters.n_units))
    if not parameters.hierarchical:
        return z, z[..., :0], z[:, 0, :0]
    mu = np.linalg.inv(parameters.basis) @ rng.normal(
        0, prior.mu_scale, (count, len(parameters.slots), len(parameters.groups))
    )
    standard = rng.standard_cauchy if prior.sigma_is_cauchy else rng.standard_normal
    sigma = prior.sigma_scale * np.abs(standard((count, parameters.n_scales)))
    mean, sd = parameters.population(mu, sigma)
    return mean + sd[..., None] * z, mu, sigma


def prior_predictions(
    program: Path, bound_model: BoundModel, rng: np.random.Generator, *, responses: bool = True
) -> pd.DataFrame:
    """Histograms of each parameter under the prior and, with `responses`, of predicted and observed mean responses."""
    parameters, chance = bound_model.parameters, chances(bound_model, rng)
    values = parameters.natural(parameters.basis @ draw_prior(bound_model, PRIOR_DRAWS, rng)[0])
    tables = _response_histograms(program, bound_model, parameters.theta(values), chance, rng) if responses else []
    for parameter, (first, *_) in parameters.slots_of.items():
        limits = parameters.slots[first].low, parameters.slots[first].high
        tables.append(_histogram(parameter, bound_model.candidate.priors, values[:, first].ravel(), limits))
    return pd.concat(tables)


def _response_histograms(
    program: Path, bound_model: BoundModel, theta: np.ndarray, chance: np.ndarray | None, rng: np.random.Generator
) -> list[pd.DataFrame]:
    trials = bound_model.trials
    name, scores = measure(bound_model, chance)

    def means(rows: np.ndarray, choice: np.ndarray | None, response: np.ndarray) -> np.ndarray:
        scored = response if scores is None else scores[rows, choice]
        return pd.DataFrame(np.atleast_2d(scored).T).groupby(trials.subject[rows]).mean().to_numpy(float).ravel()

    drawn = simulate(program, bound_model, theta, rng, chance)
    predicted = np.concatenate([means(rows, own.get("choice"), own["response"]) for rows, own in drawn])
    answered = np.flatnonzero(trials.answered)
    observed = means(answered, trials.choice[answered], trials.response[answered])
    center, spread = bound_model.response_scale
    span = (center - 6 * spread, center + 6 * spread) if scores is None else (float(scores.min()), float(scores.max()))
    return [
        _histogram(name, "observed", observed, span),
        _histogram(name, bound_model.candidate.priors, predicted, span),
    ]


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
