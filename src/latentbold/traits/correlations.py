"""Correlations across participants, corrected for their number."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.regression.linear_model import OLS
from statsmodels.stats.multitest import multipletests

from latentbold.core.errors import InputError
from latentbold.traits.cases import complete_cases
from latentbold.traits.groups import group_indicators
from latentbold.traits.options import Method


def _leave_one_out(x: np.ndarray, y: np.ndarray, leverage: np.ndarray) -> np.ndarray:
    """The correlation of standardised residuals without each person in turn; zero if nothing then varies."""
    weight = 1 / np.maximum(1 - leverage, 1e-9)
    spread = (x @ x - weight * x**2) * (y @ y - weight * y**2)
    return np.where(spread > 1e-9, (x @ y - weight * x * y) / np.sqrt(np.maximum(spread, 1e-9)), 0)


def _p_value(r: float, n: int) -> float:
    """The two-sided t test of a correlation."""
    return special.betainc(n / 2 - 1, 0.5, max(1 - r**2, 0))


def _correlate(values: pd.DataFrame, first: str, second: str, method: Method) -> dict[str, object]:
    cases, left_out = complete_cases(values, [first, second], minimum=5)
    groups = group_indicators(values, [first, second], cases.index)
    held = np.column_stack([np.ones(len(cases)), groups])
    scores = cases.rank() if method == "spearman" else cases
    # What the two variables' regressions on the groups leave over is correlated.
    variable, trait = (OLS(scores[name].to_numpy(float), held).fit() for name in (first, second))
    x, y = (fit.resid / fit.resid.std() for fit in (variable, trait))
    r = float(np.clip(np.mean(x * y), -1, 1))
    # Each group after the first costs as much as one participant.
    n = len(cases) - groups.shape[1]
    if n < 4:
        raise InputError(f"{len(cases)} participants are too few to correlate '{first}' within the model's groups.")
    # Ranks need Bonett and Wright's wider standard error.
    margin = special.ndtri(0.975) * np.sqrt((1 + (method == "spearman") * r**2 / 2) / (n - 3))
    with np.errstate(divide="ignore"):
        low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
    without = _leave_one_out(x, y, variable.get_influence().hat_matrix_diag)
    slope = OLS(variable.resid, trait.resid).fit().params[0] if method == "pearson" else np.nan
    # Ranks often tie two participants, and then the first is named, whatever the rounding errors.
    weakest = int(np.argmin(np.round(without * np.sign(r), 12)))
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
    # Holm's method holds the family-wise error rate under any dependence.
    _, corrected, *_ = multipletests(table["p"].to_numpy(), method="holm")
    table.insert(table.columns.get_loc("p") + 1, "p_holm", corrected)
    return table
