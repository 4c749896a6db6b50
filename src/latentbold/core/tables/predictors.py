"""A column that sorts trials or people into conditions, in which a slip must not pass for a level."""

import re
from difflib import get_close_matches

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import bad_cell, column, find_column, label_of, levels_line, numbers, tally

MOST_LEVELS = 12
"""A column with more values names items or holds amounts."""
RARE = 0.05
NO_VALUE = re.compile(r"-9|-?(9+[789]|77+|88+)(\.9+)?")
"""Numbers that programs and coders write for no value."""


def _declared(values: pd.Series) -> bool:
    return isinstance(values.dtype, pd.CategoricalDtype)


def predictor(table: pd.DataFrame, name: str, where: str = "") -> pd.Series:
    """A column as numbers or as levels, but never as numbers that one word has turned into levels."""
    name = find_column(table, name, where)
    values = table[name]
    if values.dtype.kind != "O" or _declared(values) or name == "subject" or table.attrs.get("partial"):
        return column(table, name)
    distinct = pd.Series(values.dropna().unique(), dtype=object)
    is_number = pd.to_numeric(distinct.astype(str).str.replace(",", "."), errors="coerce").notna()
    if is_number.any():
        try:
            return numbers(table, name)
        except InputError as error:
            few = len(distinct) <= MOST_LEVELS
            remedy = f" The column holds {tally(values)}. If these are levels, write {levels_line(name, values)}."
            raise InputError(f"{error}{remedy if few else ''}") from None
    values = column(table, name)
    if len(distinct) <= MOST_LEVELS:
        _require_common(table, name)
    return values


def conditions(table: pd.DataFrame, name: str, where: str = "") -> pd.Series:
    """A column whose every value is to have a parameter of its own."""
    name = find_column(table, name, where)
    values = predictor(table, name)
    if not _declared(values) and values.dtype.kind != "O" and values.nunique() > MOST_LEVELS:
        raise InputError(
            f"{where}: '{name}' holds {values.nunique()} different numbers, and each would get its own parameter: "
            f"{tally(values)}. Group them, as in `derived: {{high: {name} > {values.median():g}}}`, or list them "
            "under `levels` if they are conditions."
        )
    _require_common(table, name)
    return values


def lies_far(value: float, rest: np.ndarray) -> bool:
    """Whether one number stretches the range of the other distinct ones more than fivefold."""
    return bool(len(rest) > 1 and np.ptp(np.append(rest, value)) > 5 * np.ptp(rest))


def stray_codes(values: pd.Series) -> list[float]:
    """Numbers such as -999 that stand apart. Other extremes, such as a slow response, may well be real."""
    distinct = np.unique(values.dropna()).astype(float)
    round_ones = distinct[np.round(distinct, 3) == distinct]
    codes = [code for code in round_ones[np.abs(round_ones) >= 9].tolist() if NO_VALUE.fullmatch(label_of(code))]
    rest = np.setdiff1d(distinct, codes)
    # Among milliseconds -999 is not far, but it is the only negative number.
    unsigned = len(rest) > 1 and rest.min() >= 0
    return [code for code in codes if lies_far(code, rest) or (unsigned and code <= -99)]


def _require_common(table: pd.DataFrame, name: str) -> None:
    """Refuse a level that hardly occurs."""
    if "subject" not in table:
        return
    values = table[name]
    by_level = table["subject"].groupby(values, observed=True)
    rows, people = by_level.size(), by_level.nunique()
    everyone = table["subject"][values.notna()].nunique()
    of_trials = everyone > 1 and len(table) >= 4 * everyone
    rare = (rows == 1) & of_trials
    if not _declared(values):
        half_a_record = len(table) / max(everyone, 1) / 2
        rare |= (rows < min(everyone / 2, RARE * rows.max(), half_a_record)) & of_trials
        # One person's own level is a slip if most people share several others, or if it is nearly a common one.
        common = [level for level in people.index[people >= 3] if isinstance(level, str)]
        nearly = [bool(get_close_matches(str(level), common, cutoff=0.8)) for level in people.index]
        rare |= (people == 1) & (np.array(nearly, bool) | (everyone >= 4 and (people > everyone / 2).sum() >= 2))
    if rare.any():
        remedy = "" if _declared(values) else f", or confirm the levels with {levels_line(name, values)}"
        problem = f"hardly occurs: the column holds {tally(values)}. Correct it, leave it out{remedy}."
        raise bad_cell(table, name, values.isin(rare.index[rare]), problem)
