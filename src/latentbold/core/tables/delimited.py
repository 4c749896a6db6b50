"""Splitting text into rows and cells, so that no cell can swallow or shift another."""

import csv
import io
from itertools import islice
from pathlib import Path
from statistics import mode

from latentbold.core.errors import InputError

Rows = list[list[str]]
SEPARATORS = "\t;|,"
"""Commas come last: on a tie they are decimal commas."""
SAMPLE = 200

csv.field_size_limit(2**31 - 1)


def split_rows(text: str, path: Path) -> tuple[Rows, str]:
    """The rows of cells, and their separator."""
    separator = _separator(text)
    if separator == " ":
        # R's write.table puts a backslash before a quotation mark within a cell.
        text = text.replace('\\"', '""')
    lines = io.StringIO(text).readlines()
    if separator == " ":
        lines = [line.strip() + "\n" for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    rows, ends = [], [0]
    try:
        for row in reader:
            rows.append(row)
            ends.append(reader.line_num)
    except csv.Error:
        raise InputError(
            f"{path}, line {ends[-1] + 1}: a cell starts with a quotation mark but does not end with one. "
            "Delete the mark, or save the table from a spreadsheet program."
        ) from None
    if '"' in text:
        _require_paired_quotes(rows, lines, ends, separator, path)
    if _has_row_names(rows, lines, separator):
        rows[0].insert(0, "")
    return rows, separator


def _widths(text: str, separator: str) -> list[int]:
    rows = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    return [len(row) for row in islice(filter(None, rows), SAMPLE)]


def _fit(text: str, separator: str) -> tuple[float, float]:
    """The shares of the first rows that a separator splits, from the header on, and that it splits alike."""
    widths = _widths(text, separator) if separator in text else []
    split = [width for width in widths if width > 1]
    if not split:
        return 0, 0
    usual = mode(split)
    header = next(position for position, width in enumerate(split) if width >= usual)
    return len(split[header:]) / len(widths), split.count(usual) / len(widths)


def _splits_a_header(text: str, separator: str) -> bool:
    """Whether the first row that this separator splits is the file's first, or holds names and not halves of values."""
    rows = filter(None, csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True))
    position, row = next((position, row) for position, row in enumerate(rows) if len(row) > 1)
    return position == 0 or not any('"' in cell or cell[:1].isdigit() for cell in row[1:])


def _separator(text: str) -> str:
    fits = {separator: _fit(text, separator) for separator in SEPARATORS}
    best = max(fits, key=fits.__getitem__)
    first_line = text.lstrip().partition("\n")[0].strip()
    if " " not in first_line or (fits[best][0] >= 0.5 and _splits_a_header(text, best)):
        return best
    # Spaces also stand within titles and cells, so they must do better than every other separator.
    spaced = _widths("\n".join(line.strip() for line in text.split("\n", SAMPLE)[:SAMPLE]), " ")
    usual = mode(spaced)
    alike = spaced[1:].count(usual) + (spaced[0] in (usual, usual - 1))
    return " " if usual > 1 and alike / len(spaced) > max(fits[best][0], 0.5) else best


def _require_paired_quotes(rows: Rows, lines: list[str], ends: list[int], separator: str, path: Path) -> None:
    """Refuse two lone quotation marks that make one cell of all that lies between them."""
    widths = [len(row) for row in rows if len(row) > 1]
    # Once rows are swallowed the header may be the only whole one, so it wins a tie.
    width = mode(widths) if widths else 1
    for row, start, end in zip(rows, ends, ends[1:], strict=False):
        if end - start > 1:
            spanned = [line for line in lines[start:end] if line.strip()]
            whole_rows = sum(line.count(separator) >= width - 1 for line in spanned)
            swallows = whole_rows >= 2 and whole_rows > len(spanned) / 2
            # Prose is full of spaces, so there a line must have exactly a row's cells.
            swallows &= separator != " " or any(len(line.split()) == width for line in spanned)
        else:
            swallows = 1 < len(row) < width == lines[start].count(separator) + 1
        if swallows:
            place = f"lines {start + 1} to {end}" if end - start > 1 else f"line {end}"
            raise InputError(
                f"{path}, {place}: two quotation marks join what look like separate cells into one. "
                'Delete them, or write a cell that is one quotation mark as """".'
            )


def _has_row_names(rows: Rows, lines: list[str], separator: str) -> bool:
    """R's write.table starts each row with its name, and leaves that column out of the header."""
    body = [row for row in rows[1:] if row]
    if not body or any(len(row) != len(rows[0]) + 1 for row in body) or not any(row[-1].strip() for row in body):
        return False
    names = [row[0] for row in body]
    quoted = lines[0].startswith('"') and lines[1].startswith('"')
    # With commas, a decimal comma in every row would look the same.
    counted = separator != "," and all(name.isdecimal() for name in names)
    return len(set(names)) == len(names) and (quoted or counted)
