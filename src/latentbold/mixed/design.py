"""Turn a formula and a table into design matrices, coded as R codes them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold import expressions
from latentbold.config.mixed import Coding, Family
from latentbold.errors import InputError, listing
from latentbold.mixed.blocks import RandomBlock, choose_cluster
from latentbold.mixed.formula import Formula, Term, Variable, term_label
from latentbold.tables.columns import factor, find_column, numbers

MAX_FIXED = 200
MAX_RANDOM = 12


@dataclass(frozen=True)
class Matrix:
    values: np.ndarray
    names: list[str]
    terms: list[Term]  # of each column


@dataclass(frozen=True)
class Design:
    formula: Formula
    coding: Coding
    frame: pd.DataFrame  # the complete rows; a float or categorical column per variable
    outcome: np.ndarray
    success: str | None  # the outcome that a logistic model counts as 1; None for a linear model
    fixed: Matrix
    random: list[Matrix]
    blocks: list[RandomBlock]
    incomplete: int  # rows left out
    left_out: list[str]  # participants with no complete row
    centres: dict[str, float]  # what was subtracted from each numeric predictor


def is_factor(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def _as_factor(values: pd.Series) -> pd.Series:
    return pd.Series(factor(values), index=values.index, name=values.name)


def _variable(variable: Variable, table: pd.DataFrame, only_groups: bool) -> pd.Series:
    values = expressions.evaluate(variable.expression, table)
    if variable.function in ("factor", "as.factor") or only_groups:
        return _as_factor(values)
    if values.dtype.kind not in "fiub":
        # One stray word among numbers is a mistake in that cell, not a factor.
        stray = not is_factor(values) and pd.to_numeric(values, errors="coerce").notna().mean() > 0.5
        if variable.function in ("", "I") and (variable.argument == "subject" or not stray):
            return _as_factor(values)
        values = numbers(table.assign(**{variable.argument: values}), variable.argument)
    values = values.astype(float)
    with np.errstate(all="ignore"):
        if variable.function == "scale":
            values = (values - values.mean()) / values.std()
        elif variable.function in ("log", "sqrt"):
            values = (np.log if variable.function == "log" else np.sqrt)(values)
    if (bad := ~np.isfinite(values)).any():
        example = listing(f"{name} is {table.loc[bad, find_column(table, name)].iloc[0]}" for name in variable.columns)
        raise InputError(f"'{variable}' is not a finite number in {bad.sum()} rows, for example where {example}.")
    return values


def _factor_columns(values: pd.Series, coding: Coding | None) -> tuple[np.ndarray, list[str]]:
    """A factor's contrasts, or without a coding one indicator per level."""
    levels = list(values.cat.categories)
    columns = np.eye(len(levels))
    if coding == "treatment":
        columns, levels = columns[:, 1:], levels[1:]
    elif coding == "sum":
        columns, levels = columns[:, :-1] - columns[:, -1:], [f"{level} - mean" for level in levels[:-1]]
    return columns[values.cat.codes.to_numpy()], [f"{values.name}[{level}]" for level in levels]


def model_matrix(terms: Sequence[Term], frame: pd.DataFrame, coding: Coding, limit: int = MAX_FIXED) -> Matrix:
    """R's rule: a factor gets contrasts if the rest of its term lies within an earlier term, otherwise indicators."""
    names: list[str] = []
    parts, owners = [], []
    has_constant = () in terms
    for position, term in enumerate(terms):
        values, labels = np.ones((len(frame), 1)), [""]
        for variable in term:
            column = frame[str(variable)]
            width = len(column.cat.categories) - 1 if is_factor(column) else 1
            if len(names) + len(labels) * width > limit:
                raise InputError(
                    f"With '{term_label(term)}' this part of the formula has more than {limit} columns. If "
                    f"'{variable}' should be a number, declare its text codes under data.missing; else drop terms."
                )
            new, new_labels = column.to_numpy()[:, None], [str(variable)]
            if is_factor(column):
                rest = set(term) - {variable}
                covered = has_constant and (not rest or any(rest <= set(earlier) for earlier in terms[:position]))
                new, new_labels = _factor_columns(column, coding if covered else None)
                has_constant = True
            values = (new[:, :, None] * values[:, None, :]).reshape(len(frame), -1)
            labels = [f"{old}:{label}" if old else label for label in new_labels for old in labels]
        parts.append(values)
        names += labels if term else [term_label(term)]
        owners += [term] * len(labels)
    return Matrix(np.hstack(parts), names, owners)


def _first_redundant(values: np.ndarray) -> int | None:
    """The first column that the earlier ones determine."""
    own = np.zeros(values.shape[1])
    own[: len(values)] = np.abs(np.linalg.qr(values, mode="r").diagonal())
    redundant = np.flatnonzero(own <= 1e-9 * np.linalg.norm(values, axis=0))
    return int(redundant[0]) if len(redundant) else None


def _independent(matrix: Matrix, kind: str) -> Matrix:
    if (column := _first_redundant(matrix.values)) is not None:
        raise InputError(
            f"The {kind} effect '{matrix.names[column]}' cannot be estimated: the terms before it determine it, or "
            "that combination of levels never occurs. Drop a term, or write '0 +' before a term with a column per cell."
        )
    return matrix


def _outcome(values: pd.Series, family: Family) -> tuple[np.ndarray, str | None]:
    count = values.nunique()
    if count == 2 and (family != "gaussian" or is_factor(values)):
        if family == "gaussian":
            raise InputError(f"The outcome '{values.name}' holds text. Use family: binomial, or code it as numbers.")
        levels = factor(values)
        return levels.codes.astype(float), levels.categories[1]
    if family == "binomial" or is_factor(values):
        shown = listing(factor(values).categories, 5)
        raise InputError(
            f"The outcome '{values.name}' has {count} distinct values ({shown}). A logistic model "
            "needs exactly two, and a linear model needs numbers. Declare codes for no response under data.missing."
        )
    return values.to_numpy(), None


def build_design(
    formula: Formula, table: pd.DataFrame, coding: Coding = "treatment", center: bool = False, family: Family = "auto"
) -> Design:
    """Code the complete rows of the table. Raises InputError for a model that these data cannot estimate."""
    complete = table.dropna(subset=[find_column(table, name) for name in formula.columns])
    if complete.empty:
        raise InputError(f"No row has a value in all of {', '.join(formula.columns)}.")
    measured = [formula.response, *formula.predictors]
    frame = pd.DataFrame({str(v): _variable(v, complete, only_groups=v not in measured) for v in formula.variables})
    for name in frame:
        if frame[name].nunique() < 2:
            raise InputError(f"'{name}' has only one value, '{frame[name].iloc[0]}'. Drop it from the formula.")
    numeric = [name for name in map(str, formula.predictors) if not is_factor(frame[name])]
    centres = {name: float(frame[name].mean()) for name in numeric if center}
    frame = frame.assign(**{name: frame[name] - centre for name, centre in centres.items()})

    outcome, success = _outcome(frame[str(formula.response)], family)
    fixed = _independent(model_matrix(formula.fixed, frame, coding), "fixed")
    if _first_redundant(np.column_stack([fixed.values, outcome])) is not None:
        raise InputError(f"The fixed effects determine '{formula.response}' exactly, so nothing is left to model.")
    random = [_independent(model_matrix(part.terms, frame, coding, MAX_RANDOM), "random") for part in formula.random]
    blocks = []
    for part, matrix in zip(formula.random, random, strict=True):
        groups = frame.groupby(list(map(str, part.group)), observed=True).ngroup().to_numpy()
        effects = (groups.max() + 1) * len(matrix.names)
        if effects > len(frame) - (success is None):
            raise InputError(
                f"The {effects} random effects of '{term_label(part.group)}' need more than these {len(frame)} rows. "
                "Drop a random slope, or group by a column with more rows per level."
            )
        blocks.append(RandomBlock(matrix.values, groups))
    choose_cluster(blocks)
    kept = set(complete["subject"].unique())
    left_out = [str(subject) for subject in table["subject"].unique() if subject not in kept]
    incomplete = len(table) - len(frame)
    return Design(formula, coding, frame, outcome, success, fixed, random, blocks, incomplete, left_out, centres)
