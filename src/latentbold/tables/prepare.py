"""The study's tables under our names: recoded, checked, ordered and joined by participant."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold import expressions
from latentbold.config.data import Data, Reading
from latentbold.errors import InputError, listing, unknown
from latentbold.tables.columns import bad_cell, find_column, fold, lookup
from latentbold.tables.ids import id_key, keyed, match_ids, sorted_ids
from latentbold.tables.reader import read_cells, typed

ORDER = ("session", "run", "block", "trial")
OUR_NAMES = ("subject", "choice", "outcome", *ORDER)


@dataclass(frozen=True)
class Tables:
    """A study's prepared tables. Each has `subject`, spelt as in the trials; all but `participants` have `row`."""

    trials: pd.DataFrame | None
    participants: pd.DataFrame
    others: dict[str, pd.DataFrame]
    unmatched: pd.DataFrame
    """IDs that one table has and another lacks: subject, only_in, missing_from."""

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table, under the name of its file in `data/`."""
        trials = {} if self.trials is None else {"trials": self.trials}
        return trials | {"participants": self.participants} | {f"tables/{k}": v for k, v in self.others.items()}


def prepare(data: Data, sources: Mapping[str, Path | pd.DataFrame]) -> Tables:
    """Prepare `trials`, `participants` and `tables/<name>`, each given as a file or as its cells."""
    cells = {k: v if isinstance(v, pd.DataFrame) else read_cells(v) for k, v in sources.items()}
    main = {name: _renamed(cells[name], data) for name in ("trials", "participants") if name in cells}
    _require_declared(data, list(main.values()), "data")
    others = {name: _renamed(cells[f"tables/{name}"], table) for name, table in data.tables.items()}
    for name, table in others.items():
        _require_declared(data.tables[name], [table], f"data.tables.{name}")
    everyone = {id_key(x): x for table in (*main.values(), *others.values()) for x in table["subject"].unique()}
    # Without trials, the excluded may be known only from their images.
    for label in data.exclude if "trials" in main else ():
        if id_key(label) not in everyone:
            raise unknown("participant", label, everyone.values(), "data.exclude")

    main = {name: _recoded(table, data, data.exclude) for name, table in main.items()}
    trials, people = main.get("trials"), main.get("participants")
    if trials is not None:
        trials = _ordered(_derived(trials, data, "data", people), data.order)
    if people is not None:
        people = _one_row_each(people if trials is not None else _derived(people, data, "data"))
    for name, table in data.tables.items():
        others[name] = _derived(_recoded(others[name], table, data.exclude), table, f"data.tables.{name}")
    return _joined(trials, people, others)


def _renamed(cells: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    wanted = {name: [name] for name in (*OUR_NAMES, *reading.levels, *reading.missing)}
    wanted["subject"].append("participant_id")
    renames: dict[str, str] = {}
    # Declared names come first, so that they can swap or displace a file's own.
    for ours, spellings in (*reading.columns.items(), *wanted.items()):
        found = [name for spelling in spellings if (name := lookup(spelling, cells.columns)) and name not in renames]
        if found and ours not in renames.values():
            renames[found[0]] = ours
    taken = {*renames.values(), "row"}
    displaced = {name: f"{name}_in_file" for name in cells if name in taken and name not in renames}
    table = cells.rename(columns=renames | displaced)
    if "subject" not in table:
        raise InputError(
            f"{cells.attrs['file']} has no column for the participant. Name it under `columns`, such as "
            f"`columns: {{subject: {cells.columns[0]}}}`. Its columns are: {listing(cells.columns, 20)}."
        )
    if table["subject"].isna().any():
        raise bad_cell(table, "subject", table["subject"].isna(), "is no ID. Fill it in, or delete the row.")
    return table


def _require_declared(reading: Reading, tables: list[pd.DataFrame], where: str) -> None:
    present = [name for table in tables for name in table]
    for ours, spellings in reading.columns.items() if tables else ():
        if ours not in present:
            raise unknown("column", spellings[0], present, f"{where}.columns.{ours}")
    for key, names in {"levels": list(reading.levels), "missing": list(reading.missing)}.items():
        for name in names:
            if name not in present and not (key == "levels" and name in reading.derived):
                raise unknown("column", name, present, f"{where}.{key}")


def _recoded(cells: pd.DataFrame, reading: Reading, exclude: list[str]) -> pd.DataFrame:
    labels = keyed(cells["subject"].unique(), cells.attrs["file"])
    cells = cells[~cells["subject"].isin([labels.get(id_key(label)) for label in exclude])].copy()
    for name, codes in reading.missing.items():
        if name in cells:
            folded = set(map(fold, codes))
            cells[name] = cells[name].mask(cells[name].isin([x for x in cells[name].unique() if fold(x) in folded]))
    table = typed(cells, text=["subject", *reading.levels])
    table.insert(0, "row", cells.index)
    for name in reading.levels.keys() & set(table):
        table[name] = _levelled(table, name, reading.levels[name])
    return table.reset_index(drop=True)


def _levelled(table: pd.DataFrame, name: str, levels: dict[str, str]) -> pd.Categorical:
    known = {fold(level): level for level in levels.values()} | {fold(code): x for code, x in levels.items()}
    values = table[name].map({value: known.get(fold(value)) for value in table[name].dropna().unique()})
    if (bad := table[name].notna() & values.isna()).any():
        raise bad_cell(table, name, bad, f"is none of {listing(levels)}. Add it under `levels` or `missing`.")
    return pd.Categorical(values, categories=list(dict.fromkeys(levels.values())))


def _derived(table: pd.DataFrame, reading: Reading, where: str, people: pd.DataFrame | None = None) -> pd.DataFrame:
    """Add the derived columns and keep the selected rows. One made of participant columns goes to `people`."""
    for name, text in reading.derived.items():
        used = expressions.names(text)
        target = table
        if people is not None and not all(lookup(x, table) for x in used) and all(lookup(x, people) for x in used):
            target = people
        target[name] = expressions.evaluate(text, target, f"{where}.derived.{name}")
        if name in reading.levels:
            target[name] = _levelled(target, name, reading.levels[name])
    if reading.rows:
        table = table[expressions.select(reading.rows, table, f"{where}.rows")]
    if table.empty:
        raise InputError(f"{table.attrs['file']}: no row is left after `exclude` and `rows`.")
    return table


def _ordered(trials: pd.DataFrame, order: list[str] | None) -> pd.DataFrame:
    declared = order is not None
    keys = [find_column(trials, name, "data.order") for name in order or ()]
    keys = keys if declared else [name for name in ORDER if name in trials]
    for key in keys:
        if trials[key].isna().any():
            raise bad_cell(
                trials, key, trials[key].isna(), "cannot order the trials. Fill it in, or change data.order."
            )
    repeats = trials[trials.duplicated(["subject", *keys], keep=False)]
    if ((keys and declared) or "trial" in keys) and len(repeats):
        first = repeats[(repeats[["subject", *keys]] == repeats[["subject", *keys]].iloc[0]).all(axis="columns")]
        place = ", ".join(f"{key} {first[key].iloc[0]}" for key in keys)
        raise InputError(
            f"{trials.attrs['file']}, rows {listing(first['row'], 4)}: participant {first['subject'].iloc[0]} has "
            f"{place} more than once. IDs with repeats: {listing(repeats['subject'].unique())}. If two people share "
            "an ID, correct it or list it under data.exclude. If trial numbers restart, add the block to data.order."
        )

    def rank(values: pd.Series) -> pd.Series:
        if values.dtype != object and not isinstance(values.dtype, pd.StringDtype):
            return values
        return values.map({label: position for position, label in enumerate(sorted_ids(values.unique()))})

    return trials.sort_values(["subject", *keys], key=rank, kind="stable").reset_index(drop=True)


def _one_row_each(people: pd.DataFrame) -> pd.DataFrame:
    if (repeated := people["subject"].duplicated()).any():
        raise bad_cell(people, "subject", repeated, "has a second row. Keep one row per participant.")
    return people.drop(columns="row")


def _joined(trials: pd.DataFrame | None, people: pd.DataFrame | None, others: dict[str, pd.DataFrame]) -> Tables:
    """Spell every ID as the first table does, and give each participant a row."""
    tables = {"trials": trials, "participants": people} | others
    labels = {name: sorted_ids(table["subject"].unique()) for name, table in tables.items() if table is not None}
    first, subjects = next(iter(labels.items()), ("", []))
    unmatched = []
    for name, table in tables.items():
        if table is not None and name != first:
            matched = match_ids(labels[name], subjects, table.attrs["file"])
            if not matched:
                raise InputError(
                    f"{table.attrs['file']}: none of its IDs ({listing(labels[name], 3)}) is among those of the "
                    f"{first} ({listing(subjects, 3)}). Spell them alike."
                )
            unmatched += [(label, name, first) for label in labels[name] if label not in matched]
            unmatched += [(label, first, name) for label in sorted_ids(set(subjects) - set(matched.values()))]
            table["subject"] = table["subject"].map(lambda label, matched=matched: matched.get(label, label))
    everyone = pd.DataFrame({"subject": sorted_ids([*subjects, *([] if people is None else people["subject"])])})
    if people is not None:
        everyone = everyone.merge(people.astype({"subject": str}), how="left", on="subject")
    if trials is not None:
        # A column that never changes within a person, such as an age group, also describes the participant.
        by_person = trials.drop(columns="row").groupby("subject")
        steady = [x for x, most in by_person.nunique().max().items() if most == 1 and not lookup(str(x), everyone)]
        everyone = everyone.join(by_person[steady].first(), on="subject") if steady else everyone
    return Tables(trials, everyone, others, pd.DataFrame(unmatched, columns=["subject", "only_in", "missing_from"]))


def response_counts(trials: pd.DataFrame, response: str) -> pd.DataFrame:
    """Answered and missed trials per participant. Absent rows count as missed, against the fullest record."""
    counts = trials.groupby("subject", sort=False)[response].agg(rows="size", answered="count").reset_index()
    return counts.assign(missed=np.max(counts["rows"]) - counts["answered"])
