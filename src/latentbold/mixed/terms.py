"""Test each fixed term, and decide once which p value counts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from latentbold.core.errors import InputError
from latentbold.mixed.few_groups import small_groups
from latentbold.mixed.fitting.bootstrap import bootstrap_p
from latentbold.mixed.fitting.linear import LinearModel
from latentbold.mixed.fitting.logistic import LogisticModel
from latentbold.mixed.fitting.optimum import AGREEMENT, Estimates, Optimum
from latentbold.mixed.formula import Term, term_label
from latentbold.mixed.model_data import ModelData
from latentbold.mixed.options import Test

Model = LinearModel | LogisticModel
Progress = Callable[[list[Term]], Iterable[Term]]
Method = Literal["satterthwaite", "likelihood_ratio", "bootstrap"]
ALPHA = 0.05
COLUMNS = ["term", "chisq", "df", "p", "p_chisq", "f", "df_denominator", "p_f", "samples"]


@dataclass(frozen=True)
class Fits:
    """Maximum-likelihood fits with all columns, and without each term's."""

    full: Optimum
    reduced: dict[Term, Optimum]
    columns: dict[Term, np.ndarray]  # whether each column is the term's


def deciding_test(data: ModelData, wanted: Test) -> Method:
    is_linear = data.success is None
    if is_linear and wanted == "bootstrap":
        raise InputError("`test: bootstrap` is for logistic models. Remove it: this one gets Satterthwaite's F test.")
    if wanted != "auto":
        return wanted
    if is_linear:
        return "satterthwaite"
    return "bootstrap" if small_groups(data) else "likelihood_ratio"


def fit_with_and_without(model: Model, owners: list[Term], progress: Progress) -> Fits:
    everything, k = np.arange(len(owners)), len(model.structure.identity)
    columns = {term: np.array([owner == term for owner in owners]) for term in owners if term}
    full = model.fit(everything)
    reduced = {term: model.fit(everything[~columns[term]], [full.point[:k]]) for term in progress(list(columns))}
    if better := [fit.point[:k] for fit in reduced.values() if fit.deviance < full.deviance - AGREEMENT]:
        full = model.fit(everything, better)
    return Fits(full, reduced, columns)


def satterthwaite_f(estimates: Estimates, contrasts: np.ndarray) -> tuple[float, float]:
    """F and its denominator's degrees of freedom, pooled over independent contrasts as lmerTest does."""
    variances, axes = np.linalg.eigh(contrasts @ estimates.covariance @ contrasts.T)
    independent = axes.T @ contrasts
    f = float(np.mean((independent @ estimates.beta) ** 2 / variances))
    df = estimates.degrees_of_freedom(independent)
    # F gets the mean that the squared t values have. Up to 2 degrees of freedom there is none, so the fewest count.
    if df.min() <= 2:
        return f, df.min()
    mean = np.mean(df / (df - 2))
    return f, 2 * mean / (mean - 1)


def term_tests(
    model: Model,
    fits: Fits,
    estimates: Estimates,
    hypotheses: dict[Term, np.ndarray],
    method: Method,
    samples: int,
    rng: np.random.Generator,
    progress: Progress,
) -> pd.DataFrame:
    """A row per term. `p` is that of `method`, and everything that is printed or drawn follows `significant`."""
    rows = []
    for term in progress(list(fits.reduced)):
        null, tested = fits.reduced[term], fits.columns[term]
        chisq, df = max(null.deviance - fits.full.deviance, 0), int(tested.sum())  # negative only by rounding
        p = special.chdtrc(df, chisq)
        row = {"term": term_label(term), "chisq": chisq, "df": df, "p_chisq": p}
        if isinstance(model, LinearModel):
            f, denominator = satterthwaite_f(estimates, hypotheses[term])
            row |= {"f": f, "df_denominator": denominator, "p_f": special.fdtrc(df, denominator, f)}
            p = row["p_f"] if method == "satterthwaite" else p
        elif method == "bootstrap":
            p, row["samples"] = bootstrap_p(model, tested, null, chisq, samples, ALPHA, rng.spawn(1)[0])
        rows.append(row | {"p": p})
    table = pd.DataFrame(rows, columns=COLUMNS)
    return table.assign(test=method, significant=table["p"] < ALPHA)
