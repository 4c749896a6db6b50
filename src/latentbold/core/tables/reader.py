"""The one reader for tables as people save them: from a file's rows to cells under their header."""

from collections import Counter
from collections.abc import Collection
from pathlib import Path
from statistics import median_high, mode

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import copy_name
from latentbold.core.tables.delimited import SAMPLE, Rows
from latentbold.core.tables.formats import read_rows
from latentbold.core.tables.kinds import NUMBER, typed


class NoRowsError(InputError):
    """A file that is empty, or holds only a header."""


def read_table(path: Path | str, text: Collection[str] = (), *, bids: bool = False) -> pd.DataFrame:
    """A table indexed by the file's row numbers. Columns of numbers become numbers, unless named in `text`."""
    return typed(read_cells(path, bids=bids), text)


def read_cells(path: Path | str, *, bids: bool = False, encoding: str = "utf-8") -> pd.DataFrame:
    """A table's cells as trimmed text, NaN where empty, indexed by the file's row numbers.

    Whether a word such as NA is a blank is left to `typed`. A BIDS file says so itself, by n/a, and may have no rows.
    """
    path = Path(path).expanduser()
    rows, separator = read_rows(path, encoding)
    values = _trimmed(rows)
    filled = pd.notna(values)
    kept = np.flatnonzero(filled.any(axis=1))
    if len(kept) < (1 if bids else 2):
        raise NoRowsError(f"{path} holds no table: it needs a header and at least one row.")
    header = kept[_header_position(values[kept[:SAMPLE]])]
    body = kept[kept > header]
    named = filled[header]
    _require_named(values, header, body, path)
    _require_aligned(rows, header, body, separator, path)
    # Files joined end to end repeat their header.
    body = body[(values[np.ix_(body, named)] != values[header, named]).any(axis=1)]
    if not len(body) and not bids:
        raise NoRowsError(f"{path} has no rows below its header in row {header + 1}.")
    cells = values[np.ix_(body, named)]
    if bids:
        cells[cells == "n/a"] = np.nan
    table = pd.DataFrame(cells, body + 1, [" ".join(name.split()) for name in values[header, named]], dtype=object)
    table = _named_apart(table) if table.columns.has_duplicates else table
    table.attrs = {"file": str(path), "separator": separator, "bids": bids, "partial": bids}
    return table


def _trimmed(rows: Rows) -> np.ndarray:
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) if len(row) < width else row for row in rows]
    # Each distinct cell once: trial tables repeat few values many times.
    codes, distinct = pd.factorize(np.array(rows, dtype=object).ravel())
    trimmed = np.array([cell.strip() or np.nan for cell in distinct], dtype=object)
    return trimmed[codes].reshape(len(rows), width)


def _header_position(top: np.ndarray) -> int:
    """The first row that is as wide as the data, which skips titles."""
    filled = pd.notna(top)
    filled = filled[:, filled.any(axis=0)]
    usual = median_high(filled.sum(axis=1))
    # R and pandas leave the name of their row-label column blank.
    widths = filled[:, 1:].sum(axis=1) + 1
    position = int(np.argmax(widths >= max(usual, min(2, filled.shape[1]))))

    def count_numbers(row: np.ndarray) -> int:
        return sum(bool(NUMBER.fullmatch(cell)) for cell in row if isinstance(cell, str))

    # A header that lacks names is narrower than its data, whose first row must not take its place.
    is_data = count_numbers(top[position]) >= widths[position] / 2
    if position and is_data and widths[position - 1] > 1 and not count_numbers(top[position - 1]):
        return position - 1
    return position


def _require_named(values: np.ndarray, header: int, body: np.ndarray, path: Path) -> None:
    """Refuse a value under no name, except in the column of row labels."""
    filled = pd.notna(values[body])
    unnamed = pd.isna(values[header]) & filled.any(axis=0)
    first_used = np.argmax(pd.notna(values[header]) | unnamed)
    unnamed[first_used] = False
    if unnamed.any():
        position = np.argmax(unnamed)
        row = body[np.argmax(filled[:, position])]
        raise InputError(
            f"{path}, row {row + 1}: '{values[row, position]}' stands in a column with no name in row "
            f"{header + 1}. Name the column, or put quotation marks around values that hold the separator."
        )


def _require_aligned(rows: Rows, header: int, body: np.ndarray, separator: str, path: Path) -> None:
    """Refuse a row whose cells may have moved into other columns."""
    if not len(body):
        return
    lengths = np.array([len(rows[row]) for row in body])
    expected = len(rows[header])
    if separator == " ":
        odd, remedy = lengths != expected, "Between spaces, write a blank as NA and put quotation marks around text."
    else:
        odd = lengths > max(expected, mode(lengths.tolist()))
        remedy = "Delete the extra separator, or put quotation marks around the value that holds it."
    if odd.any():
        first = np.argmax(odd)
        raise InputError(f"{path}, row {body[first] + 1} has {lengths[first]} cells, not {expected}. {remedy}")


def _named_apart(table: pd.DataFrame) -> pd.DataFrame:
    """Number the columns that share a name, unless they are copies of each other."""
    columns = {}
    for name, count in Counter(table.columns).items():
        namesakes = [table.loc[:, table.columns == name].iloc[:, position] for position in range(count)]
        if all(other.equals(namesakes[0]) for other in namesakes):
            columns[name] = namesakes[0]
        else:
            columns |= {copy_name(name, number): values for number, values in enumerate(namesakes, 1)}
    return pd.DataFrame(columns)
