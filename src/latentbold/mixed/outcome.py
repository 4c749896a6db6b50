"""A mixed model's outcome, and whether it calls for a linear or a logistic model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.core.tables.columns import factor, label_of, tally
from latentbold.mixed.formula import LABELLING, Variable
from latentbold.mixed.matrix import is_factor
from latentbold.mixed.options import Family

RARE, NEARLY_ALL = 0.01, 0.9  # shares of the rows
MAX_CODES = 5
FEW_TRIALS, MAX_TRIALS = 30, 100  # behind a proportion
AS_COUNTS = "write the outcome as counts, cbind(hits, misses) or cbind(hits, total - hits)"


@dataclass(frozen=True)
class Outcome:
    values: np.ndarray  # in a logistic model, each row's number of successes
    trials: np.ndarray  # how many trials each row stands for
    success: str | None  # what a logistic model counts; None for a linear model


def counted_outcome(successes: pd.Series, failures: pd.Series, name: str) -> Outcome:
    return Outcome(successes.to_numpy(), (successes + failures).to_numpy(), name)


def single_outcome(values: pd.Series, variable: Variable, family: Family, section: str) -> Outcome:
    """An outcome with one value a row. `section` is the part of the config that reads its table."""
    counts, ones = values.value_counts(), np.ones(len(values))
    if family == "gaussian" and is_factor(values):
        raise InputError(f"The outcome '{variable}' holds text. Use family: binomial, or code it as numbers.")
    if len(counts) == 2 and family != "gaussian":
        levels = factor(values)
        return Outcome(levels.codes.astype(float), ones, levels.categories[1])
    if family == "binomial" or is_factor(values) or (family == "auto" and _could_be_two_options(counts)):
        raise _not_two_options(values, variable, section)
    return Outcome(values.to_numpy(), ones, None)


def _could_be_two_options(counts: pd.Series) -> bool:
    """Whether numbers with these counts, largest first, could be two options with stray codes or typos."""
    shares = counts / counts.sum()
    common = shares[(shares >= RARE) & (counts > 1)]
    if len(counts) == 3:
        return True
    if len(common) < 2 or common.sum() < NEARLY_ALL:
        return False
    # Ratings and amounts come in four or more even steps; codes such as 99 do not.
    steps = np.diff(np.sort(common.index))
    is_scale = len(common) > MAX_CODES or (len(common) > 3 and np.allclose(steps, steps[0]))
    return not is_scale or common.iloc[:2].sum() >= NEARLY_ALL


def _not_two_options(values: pd.Series, variable: Variable, section: str) -> InputError:
    counts = values.value_counts()
    lines = [f"A logistic model needs exactly two outcomes, but '{variable}' holds {tally(values)}."]
    if not is_factor(values) and values.between(0, 1).all():
        lines.append(f"If it is a proportion, {AS_COUNTS}.")
    if counts.iloc[:2].sum() >= len(values) / 2:
        lines.append("Correct any typo, and declare the codes for no response")
        if variable.function in ("", *LABELLING):
            declared = listing(repr(label_of(code)) for code in counts.index[2:])
            lines.append(f"with a line such as `missing: {{{variable.columns[0]}: [{declared}]}}`")
        lines.append(f"under `{section}`.")
    if not is_factor(values):
        lines.append("For a linear model of these numbers, give the mixed model `family: gaussian`.")
    return InputError(" ".join(lines))


def proportion_note(name: str) -> str:
    return (
        f"The outcome {name} looks like a proportion, and gets a linear model, which ignores how many trials lie "
        f"behind each value. For a logistic model, {AS_COUNTS}."
    )


def looks_like_proportion(values: np.ndarray) -> bool:
    """Whether the values are shares of one number of trials, or each of its own few, as after missed trials."""
    distinct = np.unique(values)
    if not 3 <= len(distinct) <= FEW_TRIALS**2 or distinct[0] < 0 or distinct[-1] > 1:
        return False
    trials = np.arange(1, MAX_TRIALS + 1)[:, None]
    is_share = np.abs(np.round(distinct * trials) / trials - distinct) < 5.1e-4  # A table may hold 1/3 as 0.333.
    return bool(is_share.all(axis=1).any() or is_share[:FEW_TRIALS].any(axis=0).all())
