"""Find the terms that separate a logistic model's two outcomes, which makes their log odds infinite."""

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.mixed.fitting.plain_regression import plain_regression
from latentbold.mixed.fitting.random_structure import whitener
from latentbold.mixed.formula import Term, term_label
from latentbold.mixed.matrix import Matrix, is_factor
from latentbold.mixed.outcome import Outcome


def _separated_rows(fixed: Matrix, terms: list[Term], outcome: Outcome) -> np.ndarray:
    columns = fixed.values[:, [term in terms for term in fixed.terms]]
    return plain_regression(columns @ whitener(columns), outcome.values, outcome.trials)[1]


def require_overlap(fixed: Matrix, outcome: Outcome, frame: pd.DataFrame, name: str) -> None:
    """Refuse complete and quasi-complete separation, naming the simplest terms that cause it."""
    terms = list(dict.fromkeys(fixed.terms))
    rows = _separated_rows(fixed, terms, outcome)
    if not rows.any():
        return
    for term in reversed(terms.copy()):
        others = [other for other in terms if other != term]
        is_contained = any(set(term) < set(other) for other in others)
        if others and not is_contained and (remaining := _separated_rows(fixed, others, outcome)).any():
            terms, rows = others, remaining
    culprits = [term for term in terms if not any(set(term) < set(other) for other in terms)]

    variables = dict.fromkeys(str(variable) for term in culprits for variable in term)
    affected = frame.loc[rows]
    levels = [
        f"{variable} is {' or '.join(affected[variable].unique())}"
        for variable in variables
        if is_factor(frame[variable]) and affected[variable].nunique() < frame[variable].nunique()
    ]
    place = f", where {' and '.join(levels)}" if levels else ""
    subject = "The term {} separates" if len(culprits) == 1 else "Together the terms {} separate"
    raise InputError(
        f"{subject.format(listing(repr(term_label(term)) for term in culprits))} the two outcomes: '{name}' is "
        f"predicted without error in {rows.sum()} of {len(rows)} rows{place}, so the log odds there are infinite. "
        "Leave those rows out with `rows`, merge that condition with another, or drop the term."
    )
