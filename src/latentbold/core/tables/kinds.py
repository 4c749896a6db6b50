"""What a column holds: numbers or text, and which words mean no value. Only its own cells decide."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from latentbold.core.tables.columns import BLANKS, LEVEL_OR_BLANK, Doubt, fold

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
TRUTHS = {"true": "1", "false": "0"}
ONE_GROUP = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
"""1,234 and 1.234 are each about one in some countries, and over a thousand in others."""
WRITTEN_WITH = {
    ".": re.compile(r"[-+]?([1-9]\d{0,2}(,\d{3})+(\.\d*)?|\d+\.?\d*|\.\d+)([eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?([1-9]\d{0,2}(\.\d{3})+(,\d*)?|\d+(,\d+)?|,\d+)([eE][-+]?\d+)?"),
}
"""Numbers by their decimal mark; the other mark may group thousands."""
OTHER_MARK = {".": ",", ",": "."}


def typed(cells: pd.DataFrame, text: Collection[str] = (), decimal: str | None = None) -> pd.DataFrame:
    """Turn columns of numbers into numbers, and give each text level one spelling. Those in `text` stay as they are.

    A column that can be read in two ways stays text and is listed in `attrs["doubts"]`, to be refused if it is used.
    """
    keep = {fold(name) for name in text}
    bids, separator = cells.attrs.get("bids", False), cells.attrs.get("separator", "")
    columns, doubts, logical = {}, {}, []
    for name in cells:
        if fold(name) in keep:
            columns[name] = cells[name]
            continue
        codes, distinct = pd.factorize(cells[name].to_numpy())
        lowered = [cell.casefold() for cell in distinct]
        blanks = _blank_words(lowered, name, bids)
        valued = np.array([cell not in blanks for cell in lowered], dtype=bool)
        values = distinct[valued].tolist()
        plain = [TRUTHS.get(cell, cell).replace("−", "-") for cell in lowered if cell not in blanks]
        marks = _decimal_marks(plain, None if bids else separator)
        if (parsed := _parsed(plain, marks, decimal)) is not None:
            columns[name] = _narrowed(_spread(parsed, valued, codes, float))
            if values and TRUTHS.keys() >= set(lowered) - blanks:
                logical.append(name)
        elif len(marks) == 2:
            columns[name] = _spread(values, valued, codes, object)
            doubts[name] = Doubt.DECIMAL.value
        else:
            # One run's events cannot show whether R and r are one level, so its first-level model decides.
            spelt = values if cells.attrs.get("partial") else _respelt(values)
            columns[name] = _spread(spelt, valued, codes, object)
            if not bids and LEVEL_OR_BLANK & (set(lowered) - blanks):
                doubts[name] = Doubt.BLANK.value
    table = pd.DataFrame({name: pd.Series(x, cells.index, dtype=x.dtype) for name, x in columns.items()}, cells.index)
    table.attrs = cells.attrs | {"doubts": doubts, "logical": logical}
    return table


def _blank_words(lowered: list[str], name: str, bids: bool) -> frozenset[str]:
    """The words that mean no value in this column. Among text, NA and null may be levels."""
    words = [cell for cell in lowered if cell not in BLANKS]
    if len(words) == len(lowered):
        return BLANKS
    numeric = bool(words) and all(cell in TRUTHS or _is_number(cell) for cell in words)
    if bids:
        return BLANKS - {"null"} if numeric and name != "trial_type" else frozenset()
    return BLANKS if numeric or not words else BLANKS - LEVEL_OR_BLANK


def _is_number(cell: str) -> bool:
    return any(pattern.fullmatch(cell.replace("−", "-")) for pattern in WRITTEN_WITH.values())


def _decimal_marks(values: list[str], separator: str | None) -> list[str]:
    """The decimal marks with which these cells may have been written. Without a separator, points need no proof."""
    if not any("," in cell for cell in values) and all(cell.count(".") < 2 for cell in values):
        pointed = [cell for cell in values if "." in cell]
        if separator is None or not pointed or not all(map(ONE_GROUP.fullmatch, pointed)):
            return ["."]
        if not all(map(NUMBER.fullmatch, values)):
            return []
        # A program that writes 1.250 for one and a quarter would write 987 as 987.000; but a code for no value
        # may stand among them.
        uneven = any(cell.endswith("0") for cell in pointed) and len(values) - len(pointed) > 1
        return [".", ","] if separator == ";" or uneven else ["."]
    marks = [mark for mark, pattern in WRITTEN_WITH.items() if all(map(pattern.fullmatch, values))]
    if len(marks) == 2:
        # Semicolons separate cells where the comma is the decimal mark.
        return [","] if separator == ";" and not any("." in cell for cell in values) else marks
    grouped = [cell for cell in values if marks and OTHER_MARK[marks[0]] in cell]
    # One stray 1,2 must not turn 3.125 into thousands; 2.000,5 shows that points do group them.
    return [".", ","] if grouped and all(map(ONE_GROUP.fullmatch, grouped)) else marks


def _parsed(values: list[str], marks: list[str], declared: str | None) -> list[float] | None:
    """Each cell's number, or None if any cell is not clearly one."""
    decimal = marks[0] if len(marks) == 1 else declared
    if declared and all(map(WRITTEN_WITH[declared].fullmatch, values)):
        decimal = declared
    if decimal and all(map(WRITTEN_WITH[decimal].fullmatch, values)):
        return [float(cell.replace(OTHER_MARK[decimal], "").replace(decimal, ".")) for cell in values]
    # Computers set to different countries wrote 0.5 and 0,5 into one column, and neither groups thousands.
    pointed = [cell.replace(",", ".") for cell in values]
    return list(map(float, pointed)) if (declared or not marks) and all(map(NUMBER.fullmatch, pointed)) else None


def _respelt(values: list[str]) -> list[str]:
    """Sorted, so that the lower-case spelling wins whatever the order of the rows."""
    folded = {value: fold(value) for value in values}
    spelling = {folded[value]: " ".join(value.split()) for value in sorted(values)}
    return [spelling[folded[value]] for value in values]


def _spread(values: Sequence[object], valued: np.ndarray, codes: np.ndarray, kind: type) -> np.ndarray:
    """From the distinct cells that hold a value back to every row. An empty cell has the code -1."""
    distinct: np.ndarray = np.full(len(valued) + 1, np.nan, dtype=kind)
    distinct[np.flatnonzero(valued)] = values
    return distinct[codes]


def _narrowed(values: np.ndarray) -> np.ndarray:
    whole = np.all(np.abs(values) < 2**53) and np.all(values % 1 == 0)
    return values.astype(int) if whole else values
