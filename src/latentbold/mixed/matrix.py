"""The columns of a list of terms, coded as R codes them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.mixed.formula import Term, term_label
from latentbold.mixed.options import Coding

MAX_FIXED = 200


@dataclass(frozen=True)
class Part:
    """One variable's share in a column, which is the product of its parts.

    The vectors have an entry per level of a factor. For a number x they have two, for the constant and for x.
    """

    label: str
    values: np.ndarray  # what the column holds at each level
    weights: np.ndarray  # the comparison of levels that the column's coefficient stands for


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray
    names: list[str]
    terms: list[Term]  # of each column
    parts: list[dict[str, Part]]  # of each column, by variable


def is_factor(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _parts(values: pd.Series, coding: Coding | None) -> list[Part]:
    """A number; or a factor's contrasts, or without a coding one indicator per level."""
    if not is_factor(values):
        slope = np.array([0.0, 1.0])
        return [Part(str(values.name), slope, slope)]
    levels = list(values.cat.categories)
    indicators = np.eye(len(levels))
    first, last, mean = indicators[0], indicators[-1], 1 / len(levels)
    pairs = list(zip(levels, indicators, strict=True))
    if coding == "treatment":
        return [Part(f"{values.name}[{level}]", own, own - first) for level, own in pairs[1:]]
    if coding == "sum":
        return [Part(f"{values.name}[{level} - mean]", own - last, own - mean) for level, own in pairs[:-1]]
    return [Part(f"{values.name}[{level}]", own, own) for level, own in pairs]


def _column(parts: Mapping[str, Part], frame: pd.DataFrame) -> np.ndarray:
    column = np.ones(len(frame))
    for name, part in parts.items():
        variable = frame[name]
        column *= part.values[variable.array.codes] if is_factor(variable) else variable.to_numpy()
    return column


def indicator_factors(terms: Sequence[Term], factors: Collection[str]) -> dict[Term, list[str]]:
    """R's rule: a factor gets contrasts if the rest of its term lies within an earlier term, otherwise indicators."""
    found: dict[Term, list[str]] = {term: [] for term in terms}
    has_constant = () in terms
    for position, term in enumerate(terms):
        for variable in (variable for variable in term if str(variable) in factors):
            rest = set(term) - {variable}
            if not has_constant or (rest and not any(rest <= set(earlier) for earlier in terms[:position])):
                found[term].append(str(variable))
            has_constant = True
    return found


def coded_columns(
    terms: Sequence[Term], frame: pd.DataFrame, coding: Coding, limit: int = MAX_FIXED
) -> list[dict[str, Part]]:
    """Each column's parts, by variable."""
    columns: list[dict[str, Part]] = []
    indicators = indicator_factors(terms, [name for name in frame.columns if is_factor(frame[name])])
    for term in terms:
        own: list[dict[str, Part]] = [{}]
        for variable in term:
            values = frame[str(variable)]
            width = len(values.cat.categories) - 1 if is_factor(values) else 1
            if len(columns) + len(own) * width > limit:
                raise InputError(
                    f"With '{term_label(term)}' this part of the formula has more than {limit} columns. If "
                    f"'{variable}' should be a number, declare its text codes under data.missing; else drop terms."
                )
            parts = _parts(values, None if str(variable) in indicators[term] else coding)
            own = [earlier | {str(variable): part} for part, earlier in product(parts, own)]
        columns += own
    return columns


def model_matrix(terms: Sequence[Term], frame: pd.DataFrame, coding: Coding, limit: int = MAX_FIXED) -> Matrix:
    columns = coded_columns(terms, frame, coding, limit)
    term_of = {tuple(map(str, term)): term for term in terms}
    return Matrix(
        values=np.column_stack([_column(parts, frame) for parts in columns]),
        names=[":".join(part.label for part in parts.values()) or term_label(()) for parts in columns],
        terms=[term_of[tuple(parts)] for parts in columns],
        parts=columns,
    )
