"""Leave-one-run-out cross-validation: what a machine is trained on, and what it is tested on."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

MIN_TO_CORRELATE = 4


@dataclass(frozen=True, eq=False)
class FoldSet:
    """Two classes as +1 and -1, or a continuous target, for some `trials`. Each row of `tests` marks a fold's run."""

    trials: np.ndarray
    truth: np.ndarray
    tests: np.ndarray
    regression: bool


def fold_sets_of(values: np.ndarray, runs: np.ndarray, regression: bool) -> list[FoldSet]:
    """One set for a target, or one per pair of classes. A run is a fold if it and the rest can both be used."""
    if regression:
        found = [(np.arange(len(values)), values.astype(float))]
    else:
        pairs = combinations(np.unique(values), 2)
        found = [(own := np.flatnonzero(np.isin(values, p)), np.where(values[own] == p[0], 1.0, -1.0)) for p in pairs]
    least, fold_sets = MIN_TO_CORRELATE if regression else 2, []
    for trials, truth in found:
        folds = (runs[trials] == run for run in np.unique(runs[trials]))
        tests = [test for test in folds if all(x.sum() >= least and np.ptp(truth[x]) > 0 for x in (test, ~test))]
        if tests:
            fold_sets.append(FoldSet(trials, truth, np.array(tests), regression))
    return fold_sets
