"""What participants were offered, did and received, as numbers. This part is the same for every candidate model."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.core.tables.columns import bad_cell, column, factor, fold, label_of, lookup, numbers, tally
from latentbold.core.tables.options import not_options, options_line
from latentbold.core.tables.predictors import conditions, lies_far
from latentbold.models.spec.settings import Task

MAX_OPTIONS = 50


@dataclass(frozen=True)
class Responses:
    """Arrays with one row per trial and, where they have two axes, one column per option."""

    options: list[str]
    amounts: np.ndarray
    """What each option is worth to a utility: its number, or else its position from 0."""
    offered: np.ndarray
    choice: np.ndarray
    """The position of the option that was chosen or, in a task without choices, shown; -1 if there is none."""
    response: np.ndarray
    """The amount chosen, or the continuous response; NaN in a missed trial."""


def response_column(task: Task) -> str:
    """The column that the models explain."""
    return task.response or "choice"


def read_responses(table: pd.DataFrame, task: Task) -> Responses:
    """Code the trials by the task's options, refusing any that does not fit."""
    name = task.cue if task.response else "choice"
    picked = column(table, name, "task") if name else pd.Series("cue", index=table.index)
    if picked.isna().all():
        raise InputError(f"{table.attrs.get('file')}: the column '{name}' is blank in every row.")
    declared = task.options or _evident_options(table, task, picked)
    labels = list(map(label_of, declared))
    fewest = 1 if task.response else 2
    if len(set(map(fold, labels))) < len(labels) or not fewest <= len(labels) <= MAX_OPTIONS:
        raise InputError(f"task.options must be 2 to {MAX_OPTIONS} different values, not {listing(labels)}.")
    amounts = np.column_stack([_amounts(table, label, position) for position, label in enumerate(labels)])
    choice = _positions(picked, labels, amounts)
    if (bad := picked.notna() & (choice < 0)).any():
        remedy = f"If it means no response, declare it: `data: {{missing: {{{name}: [code]}}}}`."
        raise bad_cell(
            table,
            str(name),
            bad,
            f"is none of the options ({listing(labels)}). The column holds {tally(picked)}. {remedy}",
        )

    rows = np.arange(len(table))
    if task.response:
        response = numbers(table, task.response, "task.response").to_numpy()
        if (bad := ~np.isnan(response) & (choice < 0)).any():
            raise bad_cell(table, str(name), bad, "stands beside a response. Name the stimulus that was shown.")
        return Responses(labels, np.nan_to_num(amounts), choice[:, None] == np.arange(len(labels)), choice, response)
    offered = _offered(table, task, labels, amounts)
    if (bad := (choice >= 0) & ~offered[rows, choice]).any():
        raise bad_cell(table, "choice", bad, f"was not on offer in {listing(task.offered or labels)}.")
    response = np.where(choice >= 0, amounts[rows, choice], np.nan)
    return Responses(labels, np.nan_to_num(amounts), offered, choice, response)


def _evident_options(table: pd.DataFrame, task: Task, picked: pd.Series) -> list[str]:
    """The values that occur, where none of them can be a typo or a code for no response."""
    if task.response:
        return list(factor(conditions(table, task.cue, "task.cue") if task.cue else picked).categories)
    values = list(factor(picked).categories)
    shown = {fold(value) for name in task.offered for value in column(table, name, "task.offered").dropna().unique()}
    if len(values) <= 2 or set(map(fold, values)) <= shown:
        return values
    if task.schedule and len(values) == len(task.schedule.probabilities) and not not_options(picked):
        return values
    problem = (
        f"may be an option, a typo or a code for no response. The choices are {tally(picked)}. "
        f"Say which are options and which mean no response, as in {options_line(picked)}."
    )
    counts = picked.value_counts()
    suspect = next(iter(not_options(picked)), counts[counts > 0].idxmin())
    raise bad_cell(table, "choice", picked == suspect, problem)


def _amounts(table: pd.DataFrame, label: str, position: int) -> np.ndarray:
    if (name := lookup(label, table.columns)) and table[name].dtype.kind in "fiu":
        return numbers(table, name).to_numpy()
    number = pd.to_numeric(label, errors="coerce")
    return np.full(len(table), position if np.isnan(number) else number, dtype=float)


def _positions(values: pd.Series, labels: list[str], amounts: np.ndarray) -> np.ndarray:
    """Which option each value names, by its label or else by its amount in that trial."""
    known = {fold(label): position for position, label in enumerate(labels)}
    named = values.astype(object).map({x: known.get(fold(x), -1) for x in values.dropna().unique()})
    positions = named.astype(float).fillna(-1).to_numpy(int)
    if values.dtype.kind in "fiu":
        equal = np.isclose(values.to_numpy(float)[:, None], amounts)
        positions = np.where((positions < 0) & equal.any(axis=1), equal.argmax(axis=1), positions)
    return positions


def _offered(table: pd.DataFrame, task: Task, labels: list[str], amounts: np.ndarray) -> np.ndarray:
    offered = np.full(amounts.shape, not task.offered)
    for name in task.offered:
        values = column(table, name, "task.offered")
        positions = _positions(values, labels, amounts)
        if (bad := values.notna() & (positions < 0)).any():
            raise bad_cell(table, name, bad, f"is none of the options ({listing(labels)}).")
        offered |= positions[:, None] == np.arange(len(labels))
    return offered & ~np.isnan(amounts)


def outcome_range(table: pd.DataFrame, task: Task, counted: np.ndarray) -> tuple[float, float]:
    """The worst and best outcome, as declared or as found in the `counted` trials."""
    outcomes = numbers(table, "outcome").where(counted)
    if task.outcomes:
        if (bad := (outcomes < task.outcomes[0]) | (outcomes > task.outcomes[1])).any():
            raise bad_cell(table, "outcome", bad, f"lies outside task.outcomes, {list(task.outcomes)}.")
        return task.outcomes
    values = np.unique(outcomes.dropna())
    if len(values) < 2:
        raise InputError("The outcomes never vary, so their range is unknown. Give it as `task.outcomes`.")
    for extreme, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        if lies_far(extreme, rest):
            problem = "lies far from all other outcomes. Declare it under `data.missing`, or give `task.outcomes`."
            raise bad_cell(table, "outcome", outcomes == extreme, problem)
    return float(values[0]), float(values[-1])
