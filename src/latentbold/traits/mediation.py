"""Mediation by the product of coefficients, with percentile bootstrap intervals."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from latentbold.core.errors import InputError
from latentbold.traits.cases import complete_cases
from latentbold.traits.groups import group_indicators

EFFECTS = ("a", "b", "indirect", "direct", "total")
BATCH = 500


def _effects(scores: np.ndarray) -> np.ndarray:
    """EFFECTS from the columns [1, covariates, predictor, mediator, outcome]."""
    causes, mediator, outcome = scores[:, :-2], scores[:, -2], scores[:, -1]
    a = OLS(mediator, causes).fit().params[-1]
    total = OLS(outcome, causes).fit().params[-1]
    direct, b = OLS(outcome, scores[:, :-1]).fit().params[-2:]
    return np.array([a, b, a * b, direct, total])


def _scatter(products: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.tensordot(weights, products, axes=1) / len(products)


def _resampled_effects(scatter: np.ndarray) -> np.ndarray:
    """EFFECTS for each resample, from those columns' cross-products.

    The same regressions by statsmodels, one resample at a time, take about 40 times as long.
    """
    a, total = np.linalg.solve(scatter[:, :-2, :-2], scatter[:, :-2, -2:])[:, -1].T
    direct, b = np.linalg.solve(scatter[:, :-1, :-1], scatter[:, :-1, -1:])[:, -2:, 0].T
    return np.column_stack([a, b, a * b, direct, total])


def _estimable(scatter: np.ndarray) -> np.ndarray:
    return np.linalg.eigvalsh(scatter[:, :-1, :-1])[:, 0] > 1e-10


def mediation(
    values: pd.DataFrame,
    predictor: str,
    mediator: str,
    outcome: str,
    rng: np.random.Generator,
    covariates: Sequence[str] = (),
    samples: int = 5000,
) -> pd.DataFrame:
    """The paths predictor → mediator (a) and mediator → outcome (b), and the indirect, direct and total effects."""
    names = [*covariates, predictor, mediator, outcome]
    cases, left_out = complete_cases(values, names, minimum=len(names) + 5)
    groups = group_indicators(values, [predictor, mediator, outcome], cases.index)
    for name, indicator in groups.items():
        # The covariates may hold the groups already.
        held = np.column_stack([np.ones(len(cases)), cases.iloc[:, :-3]])
        if np.linalg.matrix_rank(np.column_stack([held, indicator])) > np.linalg.matrix_rank(held):
            cases.insert(0, name, indicator)
    n, sd = len(cases), cases.std()
    scores = np.column_stack([np.ones(n), (cases - cases.mean()) / sd])
    products = scores[:, :, None] * scores[:, None, :]
    whole = _scatter(products, np.ones((1, n)))
    if not _estimable(whole)[0]:
        raise InputError(f"The mediation cannot separate {', '.join(names[:-1])}: the others determine one of them.")

    # A resample can lose every member of a small group; it is drawn again.
    batches: list[np.ndarray] = []
    while sum(map(len, batches)) < samples:
        scatter = _scatter(products, rng.multinomial(n, np.full(n, 1 / n), BATCH))
        if (usable := _estimable(scatter)).mean() < 0.5:
            raise InputError(f"Most resamples cannot separate {', '.join(names[:-1])}: too few participants differ.")
        batches.append(_resampled_effects(scatter[usable]))
    draws, standardised = np.vstack(batches)[:samples], _effects(scores)
    units = np.array([sd[mediator] / sd[predictor], sd[outcome] / sd[mediator], *[sd[outcome] / sd[predictor]] * 3])
    low, high = np.percentile(draws, [2.5, 97.5], axis=0) * units
    tail = np.minimum((draws <= 0).sum(axis=0), (draws >= 0).sum(axis=0))
    return pd.DataFrame(
        {
            "effect": EFFECTS,
            "estimate": standardised * units,
            "se": draws.std(axis=0, ddof=1) * units,
            "ci_low": low,
            "ci_high": high,
            "p": np.minimum(2 * (tail + 1) / (samples + 1), 1),
            "standardised": standardised,
            "predictor": predictor,
            "mediator": mediator,
            "outcome": outcome,
            "samples": samples,
            "n": n,
            "within_groups": not groups.empty,
            "left_out": left_out,
        }
    )
