"""Turn a formula and a table into the outcome and the matrices of a model that can be estimated."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, listing
from latentbold.core.tables.columns import bad_cell, factor, find_column, label_of, lookup, numbers
from latentbold.core.tables.predictors import stray_codes
from latentbold.mixed.fitting.blocks import RandomBlock, choose_cluster
from latentbold.mixed.formula import LABELLING, Formula, RandomTerm, Variable, term_label
from latentbold.mixed.matrix import Matrix, is_factor, model_matrix
from latentbold.mixed.options import Coding, Family
from latentbold.mixed.outcome import Outcome, counted_outcome, looks_like_proportion, single_outcome
from latentbold.mixed.separation import require_overlap

MAX_RANDOM = 12


@dataclass(frozen=True)
class ModelData:
    """What a formula makes of a table: the outcome, and the columns of the fixed and random terms."""

    formula: Formula
    coding: Coding
    frame: pd.DataFrame  # the complete rows; a float or categorical column per variable
    outcome: np.ndarray  # in a logistic model, each row's number of successes
    trials: np.ndarray  # how many trials each row stands for
    success: str | None  # what a logistic model counts; None for a linear model
    fixed: Matrix
    random: list[Matrix]
    blocks: list[RandomBlock]
    incomplete: int  # rows left out
    left_out: list[str]  # participants with no complete row
    centres: dict[str, float]  # what was subtracted from each numeric predictor
    averaged: list[str]  # the predictors over which the other terms' effects are averaged, whatever their columns
    is_proportion: bool  # whether a linear model was chosen for what looks like a proportion


def _as_factor(values: pd.Series) -> pd.Series:
    return pd.Series(factor(values), index=values.index, name=values.name)


def _numeric(variable: Variable, values: pd.Series, table: pd.DataFrame, complete: np.ndarray) -> pd.Series:
    """A variable's numbers in the complete rows, from its argument's values in all rows."""
    if values.dtype.kind not in "fiub":
        values = numbers(table.assign(**{variable.argument: values}), variable.argument)
    values = values.astype(float)
    with np.errstate(all="ignore"):
        if variable.function == "scale":  # As in R, rows that lack another variable count too.
            values = (values - values.mean()) / values.std()
        elif variable.function in ("log", "sqrt"):
            values = (np.log if variable.function == "log" else np.sqrt)(values)
    if (bad := complete & ~np.isfinite(values)).any():
        example = listing(f"{name} is {table.loc[bad, find_column(table, name)].iloc[0]}" for name in variable.columns)
        raise InputError(f"'{variable}' is not a finite number in {bad.sum()} rows, for example where {example}.")
    return values[complete]


def _variable(variable: Variable, formula: Formula, table: pd.DataFrame, complete: np.ndarray) -> pd.Series:
    """A variable in the complete rows, as floats or as a factor."""
    is_outcome = variable in formula.outcomes
    is_label = variable.function in LABELLING or not (is_outcome or variable in formula.predictors)
    bare = lookup(variable.argument.strip("`"), table.columns) if variable.function in ("", *LABELLING) else None
    # Among labels, 12 beside 12b is no mistake.
    everywhere = table[bare] if bare and is_label else expressions.evaluate(variable.expression, table)
    values = everywhere[complete]
    if is_label:
        return _as_factor(values)
    if variable.function not in ("", "I") or (is_outcome and formula.failures):
        return _numeric(variable, everywhere, table, complete)
    is_logical = values.dtype.kind == "b" or bare in table.attrs.get("logical", ())
    if not is_outcome and (is_logical or expressions.is_condition(variable.expression)):
        return _as_factor(values.astype(float).map({0: "FALSE", 1: "TRUE"}))
    return _numeric(variable, everywhere, table, complete) if values.dtype.kind in "fiub" else _as_factor(values)


def _complete_rows(formula: Formula, table: pd.DataFrame) -> np.ndarray:
    complete = table[[find_column(table, name) for name in formula.columns]].notna().all(axis="columns").to_numpy()
    if formula.failures:
        counts = [expressions.numeric(variable.expression, table) for variable in formula.outcomes]
        for variable, count in zip(formula.outcomes, counts, strict=True):
            bad = complete & ((count < 0) | ((count - count.round()).abs() > 1e-6))
            if bad.any():
                problem = "is not a count. cbind() takes the whole numbers of successes and of failures."
                raise bad_cell(table.assign(**{str(variable): count}), str(variable), bad, problem)
        complete = complete & (counts[0] + counts[1] > 0).to_numpy()
    if not complete.any():
        raise InputError(f"No row has a value in all of {', '.join(formula.columns)}.")
    return complete


def _require_no_codes(variable: Variable, table: pd.DataFrame, complete: np.ndarray, section: str) -> None:
    """Refuse a code for no value among a variable's numbers. `I(x)` takes a column as it is."""
    if variable.function == "I" and list(variable.columns) == [variable.argument.strip("`")]:
        return
    for name in (find_column(table, name) for name in variable.columns):
        if table[name].dtype.kind in "fi" and (codes := stray_codes(table[name][complete])):
            problem = (
                f"lies far from the other values, like a code for no value. If it is one, write `missing: {{{name}: "
                f"[{listing(map(label_of, codes))}]}}` under `{section}`. If it is real, use I({name}) in the formula."
            )
            raise bad_cell(table, name, complete & table[name].isin(codes), problem)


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


def is_constant_within(values: np.ndarray, groups: np.ndarray) -> bool:
    of_group = np.empty(groups.max() + 1, dtype=values.dtype)
    of_group[groups] = values
    return bool((of_group[groups] == values).all())


def _block(part: RandomTerm, matrix: Matrix, frame: pd.DataFrame, outcome: Outcome) -> RandomBlock:
    groups = frame.groupby(list(map(str, part.group)), observed=True).ngroup().to_numpy()
    group, levels = term_label(part.group), groups.max() + 1
    effects = levels * len(matrix.names)
    if effects > len(frame) - (outcome.success is None):
        raise InputError(
            f"The {effects} random effects of '{group}' need more than these {len(frame)} rows. "
            "Drop a random slope, or group by a column with more rows per level."
        )
    shares = outcome.values / outcome.trials
    if is_constant_within(shares, groups) and (outcome.success is None or np.isin(shares, (0, 1)).all()):
        raise InputError(
            f"The outcome never varies within a level of '{group}', so that random term separates its values "
            "exactly. Drop the term, or analyse one row per level without a mixed model."
        )
    return RandomBlock(matrix.values, groups)


def _averaged(formula: Formula, frame: pd.DataFrame, coding: Coding | None, center: bool | None) -> list[str]:
    """The predictors in interactions, unless a setting says where they are held. Treatment coding is R's model."""
    over_factors, over_numbers = coding is None, center is None and coding != "treatment"
    return [name for name in formula.interacting if (over_factors if is_factor(frame[name]) else over_numbers)]


def build_model_data(
    formula: Formula,
    table: pd.DataFrame,
    coding: Coding | None = None,
    center: bool | None = None,
    family: Family = "auto",
    section: str = "data",
) -> ModelData:
    """Code the complete rows of the table. Raises InputError for a model that these data cannot estimate.

    `section` is the part of the config that reads the table, for the messages.
    """
    complete = _complete_rows(formula, table)
    frame = pd.DataFrame({str(v): _variable(v, formula, table, complete) for v in formula.variables})
    for variable in formula.variables:
        values = frame[str(variable)]
        if values.nunique() < 2 and not (formula.failures and variable in formula.outcomes):
            raise InputError(f"'{variable}' has only one value, '{values.iloc[0]}'. Drop it from the formula.")
    if formula.failures:
        successes, failures = (frame[str(variable)].round() for variable in formula.outcomes)
        outcome = counted_outcome(successes, failures, formula.response.argument)
    else:
        outcome = single_outcome(frame[str(formula.response)], formula.response, family, section)
    numeric = [name for name in map(str, formula.predictors) if not is_factor(frame[name])]
    for variable in formula.variables:
        if str(variable) in numeric or (variable == formula.response and outcome.success is None):
            _require_no_codes(variable, table, complete, section)
    centres = {name: float(np.average(frame[name], weights=outcome.trials)) for name in numeric if center}
    frame = frame.assign(**{name: frame[name] - centre for name, centre in centres.items()})

    contrasts = coding or "treatment"
    fixed = _independent(model_matrix(formula.fixed, frame, contrasts), "fixed")
    if outcome.success is not None:
        require_overlap(fixed, outcome, frame, formula.outcome_label)
    elif _first_redundant(np.column_stack([fixed.values, outcome.values])) is not None:
        raise InputError(f"The fixed effects determine '{formula.response}' exactly, so nothing is left to model.")
    random = [_independent(model_matrix(part.terms, frame, contrasts, MAX_RANDOM), "random") for part in formula.random]
    blocks = [_block(part, matrix, frame, outcome) for part, matrix in zip(formula.random, random, strict=True)]
    choose_cluster(blocks)
    kept = set(table["subject"][complete].unique())
    return ModelData(
        formula=formula,
        coding=contrasts,
        frame=frame,
        outcome=outcome.values,
        trials=outcome.trials,
        success=outcome.success,
        fixed=fixed,
        random=random,
        blocks=blocks,
        incomplete=len(table) - len(frame),
        left_out=[str(subject) for subject in table["subject"].unique() if subject not in kept],
        centres=centres,
        averaged=_averaged(formula, frame, coding, center),
        is_proportion=family == "auto" and outcome.success is None and looks_like_proportion(outcome.values),
    )
