"""Finding a column or level by name, whatever its letter case, and pointing at a bad cell."""

import re
from collections.abc import Iterable
from enum import Enum
from pathlib import Path
from typing import Any
from unicodedata import combining, normalize

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing, unknown

SCIENTIFIC = re.compile(r"-?\d[.,]\d+e[-+]\d\d")
"""A number as a spreadsheet's scientific format saves it."""
BLANKS = frozenset({"na", "n/a", "nan", "#n/a", "null", "<na>"})
"""Words for no value, in lower case."""
LEVEL_OR_BLANK = frozenset({"na", "null"})
"""Those that also name conditions, such as negative affect and null events."""
SOURCE = "source_file"
"""In a table made of several files, the column that names each row's file."""


class Doubt(Enum):
    """Why a column can be read in two ways; `attrs["doubts"]` has one per such column."""

    BLANK = "level or blank"
    DECIMAL = "decimal mark"


def fold(value: object) -> str:
    """The form in which names and codes are compared: no case, no stray spaces, and 1.0 or 1.00E+00 as 1."""
    text = " ".join(normalize("NFKC", str(value)).split()).casefold()
    if SCIENTIFIC.fullmatch(text):
        return f"{float(text.replace(',', '.')):.15g}"
    whole, _, fraction = text.replace(",", ".").partition(".")
    return whole if fraction and not fraction.strip("0") and whole.lstrip("-").isdigit() else text


def copy_name(name: str, number: int) -> str:
    """The name of one of several columns that a file names alike."""
    return f"{name} ({number})"


def lookup(name: str, names: Iterable[str]) -> str | None:
    """The spelling that `names` has for `name`, if it has one."""
    names = list(names)
    if name in names:
        return name
    wanted, folded = fold(name), list(map(fold, names))
    matches = [other for other, key in zip(names, folded, strict=True) if key == wanted]
    if not matches and {copy_name(wanted, 1), copy_name(wanted, 2)} <= set(folded):
        raise InputError(
            f"two columns are named '{name}'. Rename one, or choose: `columns: {{{name}: {copy_name(name, 1)}}}`."
        )
    if len(matches) > 1:
        raise InputError(f"'{name}' could mean '{matches[0]}' or '{matches[1]}'. Spell it exactly as one of them.")
    return matches[0] if matches else None


def find_column(table: pd.DataFrame, name: str, where: str = "") -> str:
    """The table's spelling of a column that must exist."""
    found = lookup(name, table.columns)
    if found is None:
        raise unknown("column", name, table.columns, where or table.attrs.get("file", ""))
    return found


def column(table: pd.DataFrame, name: str, where: str = "") -> pd.Series:
    """A column that must exist, and that can be read in only one way."""
    name = find_column(table, name, where)
    values, doubt = table[name], table.attrs.get("doubts", {}).get(name)
    if doubt == Doubt.DECIMAL.value and (marked := values.astype(str).str.contains(r"\d[.,]\d{3}$", na=False)).any():
        problem = (
            "may have decimals or thousands. Beside the table in the config, give its decimal mark: "
            "`decimal: '.'` or `decimal: ','`."
        )
        if table.attrs.get("bids"):
            problem = "has a comma. BIDS asks for a decimal point, and no mark between thousands."
        raise bad_cell(table, name, marked, problem)
    if doubt == Doubt.BLANK.value and (unsure := spelt_as(values, LEVEL_OR_BLANK)).any():
        word = values[unsure].iloc[0]
        problem = (
            f"may be a level or mean no value. The column holds {tally(values)}. For a level, write "
            f"{levels_line(name, values)}; for no value, `missing: {{{name}: ['{word}']}}`."
        )
        raise bad_cell(table, name, unsure, problem)
    return values


def column_notes(joined: pd.DataFrame, tables: Iterable[pd.DataFrame]) -> dict[str, Any]:
    """What `typed` noted about a joined table's columns, each in the first of `tables` that has it."""
    doubts: dict[str, str] = {}
    logical: list[str] = []
    seen: set[str] = set()
    for table in tables:
        own = [name for name in table if name in joined and name not in seen]
        doubts |= {name: doubt for name, doubt in table.attrs.get("doubts", {}).items() if name in own}
        logical += [name for name in table.attrs.get("logical", ()) if name in own]
        seen.update(own)
    return {"doubts": doubts, "logical": logical}


def cut_to(table: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """These columns alone. Nothing remains of the others, nor of the name of the user's file."""
    wanted = set(names)
    cut = table[[name for name in table if name in wanted]]
    cut.attrs = column_notes(cut, [table])
    return cut


def spelt_as(values: pd.Series, words: Iterable[object]) -> pd.Series:
    """Which cells are one of these words or codes, however they are typed."""
    folded = set(map(fold, words))
    return values.isin([value for value in values.dropna().unique() if fold(value) in folded])


def label_of(value: object) -> str:
    """A cell as a level's name."""
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def tally(values: pd.Series) -> str:
    """A column's values with their counts, for a message."""
    counts = values.value_counts()
    counts = counts[counts > 0]
    labels = [" ".join(label_of(value)[:40].split()) for value in counts.index]
    return listing(f"{label} ({n} row{'' if n == 1 else 's'})" for label, n in zip(labels, counts, strict=True))


def levels_line(name: str, values: pd.Series) -> str:
    """The line of config that declares a column's values as its levels."""
    return f"`levels: {{{name}: [{listing(map(repr, factor(values).categories))}]}}`"


def file_of(table: pd.DataFrame, position: int) -> str:
    """The file that a row came from."""
    if "file" in table.attrs.get("added", ()) and "file" in table:
        return table["file"].iloc[position]
    if "folder" in table.attrs and SOURCE in table:
        return str(Path(table.attrs["folder"], table[SOURCE].iloc[position]))
    return table.attrs.get("file", "table")


def bad_cell(table: pd.DataFrame, name: str, bad: Iterable[bool], problem: str) -> InputError:
    """An error that names the file, row, column and value of the first bad cell."""
    positions = np.flatnonzero(np.asarray(bad))
    first = positions[0]
    place = f"row {table['row'].iloc[first] if 'row' in table else table.index[first]}"
    if table.attrs.get("per_participant") and "subject" in table:
        place = f"participant {table['subject'].iloc[first]}"
    value = table[find_column(table, name)].iloc[first]
    shown = "a blank" if pd.isna(value) else f"'{label_of(value)[:80]}'"
    others = f" ({len(positions) - 1} more rows are affected.)" if len(positions) > 1 else ""
    return InputError(f"{file_of(table, first)}, {place}, column '{name}': {shown} {problem}{others}")


def numbers(table: pd.DataFrame, name: str, where: str = "") -> pd.Series:
    """A column as floats, with NaN where it is blank; text in it is an error."""
    found = find_column(table, name, where)
    in_doubt = table.attrs.get("doubts", {}).get(found) == Doubt.DECIMAL.value
    values = parsed = column(table, found) if in_doubt else table[found]
    if values.dtype.kind not in "fiub":
        values = values.astype(object).mask(spelt_as(values, BLANKS))
        parsed = pd.to_numeric(values, errors="coerce")
    bad = values.notna() & ~np.isfinite(parsed.astype(float))
    if bad.any():
        # Decimal commas stay unparsed beside real text, and are not the cell to blame.
        text = bad & ~values.astype(str).str.fullmatch(r"-?\d*,\d+")
        problem = "is not a plain number. Correct it or, if it means no value, declare it under `missing`."
        raise bad_cell(table, name, text if text.any() else bad, problem)
    return parsed.astype(float)


def _dictionary_order(level: str) -> tuple[list[tuple[int, str]], str]:
    """R's order in an English locale: signs, digits, then letters. Accents and case only break ties."""
    letters = [sign for sign in normalize("NFKD", level.casefold()) if not combining(sign)]
    punctuation = " _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$"
    ranks = [punctuation.index(sign) if sign in punctuation else len(punctuation) for sign in letters]
    return list(zip(ranks, letters, strict=True)), level.swapcase()


def factor(values: pd.Series) -> pd.Categorical:
    """A column as a factor with text levels: in their declared order, or else sorted as R sorts them."""
    levels = pd.Categorical(values).remove_unused_categories()
    declared = isinstance(values.dtype, pd.CategoricalDtype)
    if not declared and all(isinstance(level, str) for level in levels.categories):
        levels = levels.reorder_categories(sorted(levels.categories, key=_dictionary_order))
    return levels.rename_categories(list(map(label_of, levels.categories)))
