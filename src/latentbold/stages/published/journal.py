"""The table that sets this study's values beside a paper's."""

import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.results import LABELS, read_result
from latentbold.core.tables.columns import fold, lookup
from latentbold.render.table import Numbers, Table
from latentbold.render.wording import MINUS, decimals_for, fixed
from latentbold.stages.models.results import winner_in
from latentbold.stages.published.config import Config, PublishedValue

NO_ROW, DOUBTFUL = "no such row", " (not reliable)"
DOUBTS = {"converged": "its fit did not converge", "reliable": "too many of its Pareto k exceed 0.7"}
"""The columns by which a table marks a row that cannot be trusted."""
CERTAIN = ("observations", "bad_k", *DOUBTS)
NAMES = ("variable", "trait", "influential", "most_influential", "left_out", "success", "options", "seed", "contrast")
TEXT = (*LABELS, *NAMES)
"""The columns that are quoted as they stand, in whichever stage's table, even when they look like numbers."""


def _column(name: str, table: pd.DataFrame, where: str) -> pd.Series:
    if not (found := lookup(name, table.columns)):
        raise unknown("column", name, table.columns, where)
    return table[found]


def find(study: Config, label: str, entry: PublishedValue) -> tuple[object, str]:
    """Our value, and why it is missing or doubtful. Results can lack a row, as with another winner."""
    name = entry.table_under(winner_in(study.results)) if entry.is_of_winner else entry.table
    table = read_result(study.results / f"{name}.tsv", TEXT)
    where = f"published.values.{label}, in {name}.tsv"
    if "not_tested" in table:
        return None, f"{where}: not tested, since {table['not_tested'][0]}."
    values, keys = _column(entry.column, table, where), {key: _column(key, table, where) for key in entry.row}
    for key, wanted in entry.row.items():
        cells = keys[key][values.index]
        values = values[[fold(cell) == fold(wanted) if pd.notna(cell) else wanted is None for cell in cells]]
        if values.empty:
            return None, str(unknown(key, wanted, cells.dropna().unique(), where))
    if len(values) > 1:
        telling = [
            name for name, own in table.loc[values.index].select_dtypes(exclude=float).items() if own.nunique() > 1
        ]
        raise InputError(f"{where}: {len(values)} rows match. Under `row`, tell them apart by {listing(telling)}.")
    if values.empty:
        return None, f"{where}: the table is empty."
    row = table.loc[values.index[0]]
    doubts = [text for mark, text in DOUBTS.items() if not row.get(mark, True) and entry.column not in CERTAIN]
    return values.iloc[0], f"{where}: {doubts[0]}." if doubts else ""


def _like(ours: object, published: str) -> str:
    """Our value with the published one's decimals, unless that would hide it."""
    if not isinstance(ours, float) or pd.isna(ours):
        return "" if pd.isna(ours) else str(ours)
    whole, _, decimals = published.partition(".")
    places = len(decimals)
    if not decimals.isdecimal() or abs(round(ours, places)) in (0, 1):
        places = 0 if ours.is_integer() else decimals_for([ours], 4 if abs(ours) > 0.99 else 2)
    return fixed(ours, places, leading_zero=whole not in ("", "-", MINUS))


def comparison(study: Config) -> tuple[Table, list[str]]:
    """The table, and what could not be found or trusted."""
    assert study.published
    entries = study.published.values
    found = [find(study, label, entry) for label, entry in entries.items()]
    columns = {
        "Quantity": entries,
        "Here": Numbers(
            NO_ROW if ours is None else _like(ours, entry.value) + (DOUBTFUL if why else "")
            for (ours, why), entry in zip(found, entries.values(), strict=True)
        ),
        "Published": Numbers(MINUS + x.value[1:] if x.value.startswith("-") else x.value for x in entries.values()),
        "Source": [entry.source for entry in entries.values()],
    }
    note = study.published.note
    return Table(f"This analysis beside {study.published.paper}", columns, note), [why for _, why in found if why]
