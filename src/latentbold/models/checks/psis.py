"""Leave-one-out by Pareto-smoothed importance sampling (Vehtari et al. 2024), for many observations at once.

ArviZ smooths one observation at a time, which takes 3 to 16 times as long (`./run benchmark psis`). The numbers are
the same (tests/models/test_comparison.py), except that weights with no tail to speak of stay unsmoothed here.
"""

import numpy as np
import pandas as pd

EVEN_WEIGHTS = 1.5
"""The largest importance weight, as a multiple of their mean, that needs no smoothing."""
CHUNK = 200_000
"""Numbers at a time, which keeps them in the processor's cache."""


def criteria(log_lik: np.ndarray) -> pd.DataFrame:
    """Pointwise LOO and WAIC terms from log-likelihoods of the shape (draws, observations)."""
    step = max(1, CHUNK // len(log_lik))
    parts = [_terms(np.sort(log_lik[:, i : i + step].T.copy())) for i in range(0, log_lik.shape[1], step)]
    return pd.DataFrame(np.vstack(parts), columns=["elpd_loo", "elpd_waic", "p_loo", "pareto_k"])


def _terms(values: np.ndarray) -> np.ndarray:
    """Each row holds one observation's log-likelihoods in rising order, so its largest weight comes first."""
    n_draws, lowest = values.shape[1], values[:, :1]
    lppd = _log_sum_exp(values) - np.log(n_draws)
    weights = np.exp(lowest - values)  # 1 / likelihood, as a share of the largest
    loo = lowest[:, 0] - np.log(weights.mean(axis=1))

    # Weights that are nearly equal, or tied at their maximum as at chance level, have no tail to smooth.
    is_untied = values[:, 10] > values[:, 0]
    is_uneven = loo - values[:, 0] > np.log(EVEN_WEIGHTS)
    rows = np.flatnonzero(is_untied & is_uneven)
    n_tail = int(3 * np.sqrt(n_draws)) if n_draws > 225 else n_draws // 5
    with np.errstate(all="ignore"):
        cutoff = weights[rows, n_tail, None]
        shape, scale = _pareto(weights[rows, n_tail - 1 :: -1] - cutoff)
        # The fitted distribution's quantiles replace the tail, up to the largest raw weight.
        log_survival = np.log(np.arange(0.5, n_tail) / n_tail)
        tail = np.minimum(cutoff + scale * np.expm1(-shape * log_survival) / shape, 1)
        tail_terms = np.log(tail) + values[rows, :n_tail]
        # Outside the tail, weight times likelihood is the same in every draw.
        other_terms = lowest[rows] + np.log(n_draws - n_tail)
        total_weight = tail.sum(axis=1) + weights[rows, n_tail:].sum(axis=1)
        smoothed = _log_sum_exp(np.hstack([tail_terms, other_terms])) - np.log(total_weight)

    pareto_k = np.zeros(len(values))
    pareto_k[rows] = shape[:, 0]
    loo[rows] = np.where(np.isfinite(shape[:, 0]), smoothed, loo[rows])
    waic = lppd - values.var(axis=1, ddof=1)
    return np.column_stack([loo, waic, lppd - loo, pareto_k])


def _pareto(excess: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Zhang and Stephens' generalised Pareto fit to each rising row: columns of shape and scale, NaN where it fails."""
    n = excess.shape[1]
    points = 30 + int(np.sqrt(n))
    quartile = excess[:, int(n / 4 + 0.5) - 1, None]
    grid = (1 - np.sqrt(points / np.arange(0.5, points))) / (3 * quartile) + 1 / excess[:, -1:]
    shapes = np.log1p(-grid[..., None] * excess[:, None]).mean(axis=2)
    profile = n * (np.log(-grid / shapes) - shapes - 1)
    rate = (grid * np.exp(profile - _log_sum_exp(profile)[:, None])).sum(axis=1, keepdims=True)
    shape = np.where(quartile > excess[:, :1], np.log1p(-rate * excess).mean(axis=1, keepdims=True), np.nan)
    # The shape is drawn toward 0.5 with the weight of ten draws.
    return (n * shape + 5) / (n + 10), -shape / rate


def _log_sum_exp(values: np.ndarray) -> np.ndarray:
    """By row, in a fifth of scipy's time."""
    top = values.max(axis=1)
    return top + np.log(np.exp(values - top[:, None]).sum(axis=1))
