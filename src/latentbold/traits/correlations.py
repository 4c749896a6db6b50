"""Correlations across participants, corrected for their number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from latentbold.core.errors import InputError
from latentbold.stages.traits.config import Method
from latentbold.traits.cases import complete_cases
from latentbold.traits.groups import group_indicators


def holm(p: np.ndarray) -> np.ndarray:
    """Holm's adjusted p values, which hold the family-wise error rate under any dependence."""
    order = np.argsort(p)
    adjusted = np.empty(len(p))
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)), 1)
    return adjusted


def _leave_one_out(x: np.ndarray, y: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """The correlation of standardised residuals without each person in turn; zero if nothing then varies."""
    weight = 1 / np.maximum(1 - leverage, 1e-9)
    spread = (x @ x - weight * x**2) * (y @ y - weight * y**2)
    return np.where(spread > 1e-9, (x @ y - weight * x * y) / np.sqrt(np.maximum(spread, 1e-9)), 0)


def _residuals(table: pd.DataFrame, basis: np.ndarray) -> np.ndarray:
    """The columns, as rows, without their part in the span of an orthonormal basis."""
    values = table.to_numpy(float)
    return (values - basis @ (basis.T @ values)).T


def _p_value(r: float, n: int) -> float:
    """The two-sided t test of a correlation."""
    return special.betainc(n / 2 - 1, 0.5, max(1 - r**2, 0))


def _correlate(values: pd.DataFrame, first: str, second: str, method: Method) -> dict:
    cases, left_out = complete_cases(values, [first, second], minimum=5)
    groups = group_indicators(values, [first, second], cases.index)
    basis = np.linalg.qr(np.column_stack([np.ones(len(cases)), groups]))[0]
    x, y = (own / own.std() for own in _residuals(cases.rank() if method == "spearman" else cases, basis))
    r = float(np.clip(np.mean(x * y), -1, 1))
    # Each group after the first costs as much as one participant.
    n = len(cases) - groups.shape[1]
    if n < 4:
        raise InputError(f"{len(cases)} participants are too few to correlate '{first}' within the model's groups.")
    # Ranks need Bonett and Wright's wider standard error.
    margin = special.ndtri(0.975) * np.sqrt((1 + (method == "spearman") * r**2 / 2) / (n - 3))
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
    without = _leave_one_out(x, y, (basis**2).sum(axis=1))
    variable, trait = _residuals(cases, basis)
    slope = variable @ trait / (trait @ trait) if method == "pearson" else np.nan
    weakest = int(np.argmin(without * np.sign(r)))
    return {
        "variable": first,
        "trait": second,
        "method": method,
        "n": len(cases),
        "within_groups": not groups.empty,
        "r": r,
        "ci_low": low,
        "ci_high": high,
        "p": _p_value(r, n),
        "influential": cases.index[weakest],
        "r_without": without[weakest],
        "p_without": _p_value(without[weakest], n - 1),
        "slope": slope,
        "intercept": cases[first].mean() - slope * cases[second].mean(),
        "left_out": left_out,
    }


def correlations(values: pd.DataFrame, of: Sequence[str], traits: Sequence[str], method: Method) -> pd.DataFrame:
    """Each of `of` against each trait, on the pair's complete cases. `values` is indexed by participant."""
    pairs: dict[frozenset[str], tuple[str, str]] = {}
    for pair in ((first, second) for first in of for second in traits if first != second):
        pairs.setdefault(frozenset(pair), pair)
    if not pairs:
        raise InputError("traits.correlations: `of` and `traits` leave no pair of different variables.")
    table = pd.DataFrame([_correlate(values, *pair, method) for pair in pairs.values()])
    table.insert(table.columns.get_loc("p") + 1, "p_holm", holm(table.p.to_numpy()))
    return table
