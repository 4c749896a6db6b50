"""The one reader for tables as people save them: any common separator or a spreadsheet."""

import csv
import gzip
import io
import re
from collections import Counter
from collections.abc import Callable, Collection
from pathlib import Path
from statistics import median_high

import numpy as np
import pandas as pd

from latentbold.errors import InputError, listing
from latentbold.tables.columns import fold

MAX_BYTES = 500_000_000
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
BLANKS = {"", "na", "n/a", "nan", "#n/a", "null", "<na>"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?")
COMMA_FOR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
POINTS_FOR_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d+)?")
SAMPLE = 200


def read_table(path: Path | str, text: Collection[str] = (), *, bids: bool = False) -> pd.DataFrame:
    """A table indexed by the file's row numbers. Columns of numbers become numbers, unless named in `text`."""
    return typed(read_cells(path, bids=bids), text)


def read_cells(path: Path | str, *, bids: bool = False) -> pd.DataFrame:
    """A table's cells as trimmed text, NaN where blank, indexed by the file's row numbers."""
    path = Path(path)
    if not path.is_file():
        windows = " Write the path with /, as this machine knows it." * ("\\" in str(path))
        raise InputError(
            f"{path} does not exist.{windows} Relative paths start at the working directory, {Path.cwd()}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Drop the unused columns.")
    rows, separator = (_sheet(path), "") if path.suffix.lower() in SPREADSHEETS else _delimited(path)
    width = max(map(len, rows), default=0)
    rows = [row + [""] * (width - len(row)) if len(row) < width else row for row in rows]
    values = _each(np.array(rows, dtype=object).reshape(len(rows), width), lambda cell: cell.strip() or np.nan)
    filled = pd.notna(values)
    kept = np.flatnonzero(filled.any(axis=1))
    cells = pd.DataFrame(values[np.ix_(kept, filled.any(axis=0))], index=kept + 1, dtype=object)
    if len(cells) < 2:
        raise InputError(f"{path} holds no table: it needs a header and at least one row.")
    table = _under_header(cells, path)
    blanks = {"n/a"} if bids else BLANKS
    values = _each(table.to_numpy(), lambda cell: np.nan if cell.casefold() in blanks else cell)
    table = pd.DataFrame(values, table.index, table.columns, dtype=object)
    table.attrs = {"file": str(path), "separator": separator, "bids": bids, "partial": bids}
    return table


def _each(values: np.ndarray, change: Callable[[str], object]) -> np.ndarray:
    """Change every distinct cell once: trial tables repeat few values many times."""
    codes, distinct = pd.factorize(values.ravel())
    changed = np.array([*map(change, distinct), np.nan], dtype=object)
    return changed[codes].reshape(values.shape)


def _sheet(path: Path) -> list[list[str]]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{path} is not a readable spreadsheet ({error}). Save it again as .xlsx or CSV.") from None
    filled = {name: rows for name, rows in sheets.items() if rows}
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets with data ({listing(filled)}). Save the one you mean on its own.")
    rows = next(iter(filled.values()), [])
    return [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def _delimited(path: Path) -> tuple[list[list[str]], str]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as stream:
            text = stream.read(MAX_BYTES + 1)
    except (UnicodeDecodeError, OSError, EOFError) as error:
        raise InputError(f"{path} is not UTF-8 text ({error}). Save it as 'CSV UTF-8' or .xlsx.") from None
    if "\0" in text or len(text) > MAX_BYTES:
        raise InputError(f"{path} is not UTF-8 text of at most {MAX_BYTES // 10**6} MB. Save it as 'CSV UTF-8'.")
    lines = [line for line in text.split("\n", SAMPLE)[:SAMPLE] if line.strip()]

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in csv.reader(lines, delimiter=separator) if len(row) > 1)
        return max(widths.values(), default=0)

    reader = None
    try:
        # Commas come last: on a tie they are decimal commas.
        separator = max("\t;|,", key=agreement)
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        return list(reader), separator
    except csv.Error as error:
        line = f", line {reader.line_num}" if reader else ""
        raise InputError(f"{path}{line}: {error}. Look for a quotation mark that is not closed.") from None


def _under_header(cells: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Name the columns from the first row that is as wide as the data, which skips titles."""
    top = pd.notna(cells.to_numpy()[:SAMPLE])
    usual = median_high(top.sum(axis=1))
    # R and pandas leave the name of their row-label column blank.
    widths = top[:, 1:].sum(axis=1) + 1
    start = int(np.argmax(widths >= max(usual, min(2, top.shape[1]))))
    header, body = cells.iloc[start], cells.iloc[start + 1 :]
    for position in np.flatnonzero(header.isna()):
        stray = body.iloc[:, position].dropna()
        if position > 0 and len(stray):
            raise InputError(
                f"{path}, row {stray.index[0]}: '{stray.iloc[0]}' stands in a column with no name in row "
                f"{header.name}. Name the column, or put quotation marks around values that hold the separator."
            )
    named = header.notna().to_numpy()
    body, names = body.loc[:, named], [" ".join(name.split()) for name in header[named]]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path}, row {header.name}: two columns are named '{repeated[0]}'. Rename one.")
    # Files joined end to end repeat their header.
    body = body[(body.to_numpy() != header.to_numpy()[named]).any(axis=1)]
    if body.empty:
        raise InputError(f"{path} has no rows below its header in row {header.name}.")
    return body.set_axis(names, axis="columns")


def typed(cells: pd.DataFrame, text: Collection[str] = ()) -> pd.DataFrame:
    """Turn columns of numbers into numbers, and give each text level one spelling."""
    keep = {fold(name) for name in text}
    distinct = {name: cells[name].dropna().unique() for name in cells if fold(name) not in keep}
    commas = [cell for values in distinct.values() for cell in values if DECIMAL_COMMA.fullmatch(cell)]
    # Without such evidence 1,234 could be a thousand, so it stays text and is refused where it is used.
    decimal_comma = bool(commas) and (
        cells.attrs.get("separator") == ";" or not all(map(COMMA_FOR_THOUSANDS.fullmatch, commas))
    )
    table = cells.copy()
    for name, values in distinct.items():
        parsed = _parsed(values, decimal_comma)
        if parsed is not None:
            found = cells[name].map(parsed).astype(float)
            whole = found.notna().all() and (found % 1 == 0).all() and found.abs().max() < 2**53
            table[name] = found.astype(int) if whole else found
        else:
            # Sorted, so that the lower-case spelling wins whatever the order of the rows.
            spelling = {fold(value): " ".join(value.split()) for value in sorted(values)}
            table[name] = cells[name].map({value: spelling[fold(value)] for value in values}).astype(object)
    return table


def _parsed(values: Collection[str], decimal_comma: bool) -> dict[str, float] | None:
    """Each cell's number, or None if any cell is not clearly one."""
    grouped = decimal_comma and all(POINTS_FOR_THOUSANDS.fullmatch(value) for value in values if "." in value)
    parsed = {}
    for value in values:
        plain = value.replace("−", "-").replace(".", "" if grouped else ".")
        plain = plain.replace(",", ".") if decimal_comma else plain
        plain = {"true": "1", "false": "0"}.get(plain.casefold(), plain)
        if not NUMBER.fullmatch(plain):
            return None
        parsed[value] = float(plain)
    return parsed
