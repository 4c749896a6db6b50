"""From a file's names for its columns to ours."""

import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.preparation.settings import Reading
from latentbold.core.tables.columns import lookup
from latentbold.core.tables.ids import id_key

ORDER = ("session", "run", "block", "trial")
OUR_NAMES = ("subject", "choice", "outcome", *ORDER)


def renamed(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """The cells under our names. A column that another displaces is kept as `<name>_in_file`."""
    wanted = {name: [name] for name in (*OUR_NAMES, *reading.levels, *reading.missing)}
    wanted["subject"].append("participant_id")
    renames: dict[str, str] = {}
    # Declared names come first, so that they can swap or displace a file's own.
    for position, (ours, spellings) in enumerate([*reading.columns.items(), *wanted.items()]):
        if ours in renames.values():
            continue
        try:
            present = dict.fromkeys(lookup(spelling, cells.columns) for spelling in spellings)
        except InputError as error:
            raise InputError(f"{cells.attrs['file']}: {error}") from None
        found = [name for name in present if name and name not in renames]
        if position < len(reading.columns):
            _require_one(cells, ours, found)
        if found:
            renames[found[0]] = ours
    taken = {*renames.values(), "row"}
    displaced = {name: f"{name}_in_file" for name in cells if name in taken and name not in renames}
    return cells.rename(columns=renames | displaced)


def _require_one(cells: pd.DataFrame, ours: str, found: list[str]) -> None:
    """Two spellings of a name are for two files. In one file, they must hold the same."""
    for other in found[1:]:
        pairs = cells[[found[0], other]].drop_duplicates()
        if len(differing := pairs[pairs[found[0]].map(id_key) != pairs[other].map(id_key)]):
            first, second = differing.fillna("").iloc[0]
            raise InputError(
                f"{cells.attrs['file']} has both '{found[0]}' and '{other}', which `columns` maps to '{ours}'. "
                f"They differ, as in row {differing.index[0]}: '{first}' and '{second}'. List only one of them."
            )


def require_declared(reading: Reading, tables: list[pd.DataFrame], where: str) -> None:
    """Refuse a column that the config names and no table has."""
    present = [name for table in tables for name in table]
    for ours, spellings in reading.columns.items() if tables else ():
        if ours not in present:
            raise unknown("column", spellings[0], present, f"{where}.columns.{ours}")
    for key, names in {"levels": list(reading.levels), "missing": list(reading.missing)}.items():
        for name in names:
            if name not in present and not (key == "levels" and name in reading.derived):
                raise unknown("column", name, present, f"{where}.{key}")


def require_in_all(parts: list[pd.DataFrame], reading: Reading) -> None:
    """Refuse a file that lacks a column which identifies or scores a trial in the others."""
    for name in (*OUR_NAMES, *reading.levels):
        lacking = [part for part in parts if name not in part]
        if 0 < len(lacking) < len(parts):
            raise InputError(
                f"{lacking[0].attrs['file']} has no column for '{name}', which other files have. Its columns are: "
                f"{listing(lacking[0].columns, 20)}. List each spelling under `columns`, or use data.exclude."
            )
