"""The study's tables under our names: recoded, checked, ordered and joined by participant."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.preparation.identity import SUMMARY, require_participants
from latentbold.core.preparation.names import renamed, require_declared, require_in_all
from latentbold.core.preparation.order import ordered
from latentbold.core.preparation.settings import Data, Reading
from latentbold.core.tables.columns import (
    BLANKS,
    SOURCE,
    bad_cell,
    column_notes,
    find_column,
    fold,
    levels_line,
    lookup,
    spelt_as,
    tally,
)
from latentbold.core.tables.files import (
    excluded_owner,
    files_of,
    is_collection,
    names_as_ids,
    read_files,
    require_no_copies,
    shared_separator,
    with_fields,
)
from latentbold.core.tables.ids import id_key, keyed, match_ids, sorted_ids
from latentbold.core.tables.kinds import typed
from latentbold.core.tables.options import no_response_words
from latentbold.core.tables.reader import read_cells


@dataclass(frozen=True)
class TaskColumns:
    """What the config's `task` says about the trial table."""

    options: list[float | str] | None = None
    offered: Sequence[str] = ()
    reset: Sequence[str] = ()


@dataclass(frozen=True)
class Tables:
    """A study's prepared tables. Each has `subject`, spelt as in the trials; all but `participants` have `row`."""

    trials: pd.DataFrame | None
    participants: pd.DataFrame
    others: dict[str, pd.DataFrame]
    unmatched: pd.DataFrame
    """IDs that one table has and another lacks: subject, only_in, missing_from.

    For those of whom `rows` kept nothing, `missing_from` is that setting, such as `data.rows`.
    """
    order_doubt: str | None = None
    """Why the order of the trials is unclear, which matters only to a model that learns."""

    def named(self) -> dict[str, pd.DataFrame]:
        """Every table, under the name of its file in `data/`."""
        trials = {} if self.trials is None else {"trials": self.trials}
        return trials | {"participants": self.participants} | {f"tables/{k}": v for k, v in self.others.items()}


def prepare(data: Data, sources: Mapping[str, Path | pd.DataFrame], task: TaskColumns | None = None) -> Tables:
    """Prepare `trials`, `participants` and `tables/<name>`, each a file, folder or pattern, or its cells."""
    task = task or TaskColumns()
    # The participant table seldom comes from the program that logged the trials.
    plain = data.model_copy(update={"file_names": None, "encoding": "utf-8"})
    readings = {"trials": data, "participants": plain}
    main = {name: _parts(sources[name], reading, data.exclude) for name, reading in readings.items() if name in sources}
    require_declared(data, [part for parts in main.values() for part in parts], "data")
    further = {name: _parts(sources[f"tables/{name}"], table, data.exclude) for name, table in data.tables.items()}
    for name, parts in further.items():
        require_declared(data.tables[name], parts, f"data.tables.{name}")
    everything = [part for parts in (*main.values(), *further.values()) for part in parts]
    everyone = {id_key(label): label for part in everything for label in part["subject"].dropna().unique()}
    everyone |= {id_key(label): label for part in everything for label in part.attrs.pop("without_rows", ())}
    # Without trials, the excluded may be known only from their images.
    for label in data.exclude if "trials" in main else ():
        if id_key(label) not in everyone:
            raise unknown("participant", label, everyone.values(), "data.exclude")

    trials = people = doubt = None
    known: set[str] = set()
    if "trials" in main:
        trial_cells = _stacked(main["trials"], data, data.exclude)
        trials = _recoded(_selected(trial_cells, data, "data", task), data, task)
        known = set(map(id_key, trials["subject"].dropna().unique()))
    if "participants" in main:
        cells = _stacked(main["participants"], data, data.exclude)
        people = _recoded(cells if trials is not None else _selected(cells, data, "data", task), data, task)
    if trials is not None:
        trials, doubt = ordered(_derived(trials, data, "data", people), data, task.reset)
        require_no_copies(trial_cells)
    if people is not None:
        people = people if trials is not None else _derived(people, data, "data")
        require_participants(people, known)
        people = _one_row_each(people)
    others = {}
    for name, table in data.tables.items():
        where = f"data.tables.{name}"
        cells = _stacked(further[name], table, data.exclude)
        require_no_copies(cells)
        cells = _selected(cells, table, where, task)
        others[name] = _derived(_recoded(cells, table, task), table, where, known=known)
    emptied = {
        name: (f"data.tables.{name}.rows", _emptied(further[name], others[name], table, data.exclude))
        for name, table in data.tables.items()
    }
    first, kept = ("participants", people) if trials is None else ("trials", trials)
    if kept is not None:
        emptied[first] = "data.rows", _emptied(main[first], kept, data, data.exclude)
    return replace(_joined(trials, people, others, emptied), order_doubt=doubt)


def _emptied(parts: list[pd.DataFrame], kept: pd.DataFrame, reading: Reading, exclude: list[str]) -> list[str]:
    """The participants of whom `rows` kept nothing."""
    if not reading.rows:
        return []
    others = set(map(id_key, (*kept["subject"].unique(), *exclude, *BLANKS, *reading.missing.get("subject", ()))))
    labels = sorted_ids(label for part in parts for label in part["subject"].dropna().unique())
    return [label for label in labels if id_key(label) not in others and not SUMMARY.search(fold(label))]


def _parts(source: Path | pd.DataFrame, reading: Reading, exclude: list[str]) -> list[pd.DataFrame]:
    """A table's cells under our names, in parts that have the same columns."""
    several = isinstance(source, Path) and is_collection(source)
    if isinstance(source, pd.DataFrame):
        parts = [source]
    elif several or reading.file_names:
        parts = _of_files(files_of(source), reading, exclude)
    else:
        parts = [read_cells(source, encoding=reading.encoding)]
    parts = [renamed(part, reading) for part in parts]
    if lacking := [part for part in parts if "subject" not in part]:
        names = lacking[0].columns.drop(SOURCE, errors="ignore")
        or_names = ", or take it from the files' names, as in `file_names: '{subject}_*.csv'`" if several else ""
        raise InputError(
            f"{lacking[0].attrs['file']} has no column for the participant. Name it under `columns`, such as "
            f"`columns: {{subject: {names[0]}}}`{or_names}. Its columns are: {listing(names, 20)}."
        )
    for part in parts if several else ():
        part.attrs["source"] = str(source)
    return parts


def _of_files(files: list[Path], reading: Reading, exclude: list[str]) -> list[pd.DataFrame]:
    empty: list[Path] = []
    parts = read_files(files, reading.encoding, empty)
    if not parts:
        raise InputError(f"{empty[0]} holds no table: it needs a header and at least one row.")
    has_ids = any("subject" in renamed(part.iloc[:0], reading) for part in parts)
    file_names = reading.file_names or (None if has_ids else names_as_ids(files))
    parts[0].attrs["without_rows"] = [excluded_owner(path, file_names, exclude) for path in empty]
    return [with_fields(part, file_names) for part in parts] if file_names else parts


def _stacked(parts: list[pd.DataFrame], reading: Reading, exclude: list[str]) -> pd.DataFrame:
    """One table of cells, without the excluded participants."""
    attrs = parts[0].attrs | {"separator": shared_separator(parts)}
    attrs["file"] = attrs.pop("source", attrs["file"])
    labels = keyed((label for part in parts for label in part["subject"].dropna().unique()), attrs["file"])
    excluded = [labels[id_key(label)] for label in exclude if id_key(label) in labels]
    parts = [part for whole in parts if len(part := whole[~whole["subject"].isin(excluded)])]
    if not parts:
        raise InputError(f"{attrs['file']}: no row is left after `exclude`.")
    require_in_all(parts, reading)
    cells = pd.concat(parts).astype(object)
    cells.attrs = attrs
    return cells


def _selects_first(reading: Reading) -> bool:
    """Whether `rows` can be applied before the columns are read, so that instructions and practice do not count."""
    return bool(reading.rows) and not any(
        lookup(name, reading.derived) for name in expressions.names(reading.rows or "")
    )


def _selected(cells: pd.DataFrame, reading: Reading, where: str, task: TaskColumns) -> pd.DataFrame:
    if not reading.rows or not _selects_first(reading):
        return cells
    used = [find_column(cells, name, f"{where}.rows") for name in expressions.names(reading.rows) if name != "row"]
    needed = [name for name in cells if name in (*used, "subject", "file", SOURCE)]
    return cells[expressions.select(reading.rows, _recoded(cells[needed], reading, task), f"{where}.rows").to_numpy()]


def _recoded(cells: pd.DataFrame, reading: Reading, task: TaskColumns) -> pd.DataFrame:
    """The cells as numbers, levels and blanks, with the file's row numbers in `row`."""
    cells = cells.copy()
    for name, codes in reading.missing.items():
        if name in cells:
            is_level = cells[name].isin(reading.levels.get(name, {}).keys() - set(codes))
            cells[name] = cells[name].mask(spelt_as(cells[name], codes) & ~is_level)
    text = ["subject", SOURCE, *reading.levels]
    # Among choices, a word such as NA is no response unless it is declared as an option.
    options = set(map(fold, task.options or ()))
    for name in filter(None, (lookup(name, cells.columns) for name in ("choice", *task.offered))):
        if name not in reading.levels:
            cells[name] = cells[name].mask(spelt_as(cells[name], BLANKS - options))
            text += [name] if BLANKS & options else []
    table = typed(cells, text, reading.decimal)
    table.insert(0, "row", cells.index)
    table = table.reset_index(drop=True)
    for name in (name for name in table if name in reading.levels):
        table[name] = _levelled(table, name, reading.levels[name])
    return table


def _levelled(table: pd.DataFrame, name: str, levels: dict[str, str]) -> pd.Categorical:
    _require_distinct(name, levels)
    known = {fold(level): level for level in levels.values()} | {fold(code): x for code, x in levels.items()}
    # Codes of different levels that differ only in case must be spelt exactly.
    exact = _told_by_case(levels)
    known = {key: level for key, level in known.items() if key not in exact}
    given = table[name].astype(object)
    values = given.map({value: levels.get(value, known.get(fold(value))) for value in given.dropna().unique()})
    blank = given.isna() if table.attrs.get("bids") else given.isna() | spelt_as(given, BLANKS)
    if (bad := ~blank & values.isna()).any():
        problem = f"is none of {listing(levels)}. The column holds {tally(given)}. Add it under `levels` or `missing`."
        raise bad_cell(table, name, bad, problem)
    return pd.Categorical(values, categories=list(dict.fromkeys(levels.values())))


def _told_by_case(levels: dict[str, str]) -> set[str]:
    """The folded codes that stand for more than one level."""
    meanings = Counter(key for key, _ in {(fold(code), level) for code, level in levels.items()})
    return {key for key, count in meanings.items() if count > 1}


def _require_distinct(name: str, levels: dict[str, str]) -> None:
    """Expressions, options and contrasts ignore letter case, so the levels' names must differ in more."""
    names = list(dict.fromkeys(levels.values()))
    counts = Counter(map(fold, names))
    if apart := {level: f"{level}_{number}" for number, level in enumerate(names, 1) if counts[fold(level)] > 1}:
        pairs = ", ".join(f"{code!r}: {apart.get(level, level)!r}" for code, level in levels.items())
        raise InputError(
            f"The levels {listing(apart)} of '{name}' differ only in letter case, which expressions and contrasts "
            f"ignore. Give each code a name of its own, as in `levels: {{{name}: {{{pairs}}}}}`."
        )


def _derived(
    table: pd.DataFrame, reading: Reading, where: str, people: pd.DataFrame | None = None, known: Collection[str] = ()
) -> pd.DataFrame:
    """Add the derived columns and keep the selected rows. One made of participant columns goes to `people`."""
    for name, text in reading.derived.items():
        used = expressions.names(text)
        target = table
        if people is not None and not all(lookup(x, table) for x in used) and all(lookup(x, people) for x in used):
            target = people
        target[name] = expressions.evaluate(text, target, f"{where}.derived.{name}")
        target.attrs["doubts"].pop(name, None)
        target.attrs["logical"] = [other for other in target.attrs["logical"] if other != name]
        if name in reading.levels:
            if _told_by_case(reading.levels[name]) and [text.strip("` ")] == used:
                raise InputError(
                    f"{where}.derived.{name}: a copy of a column loses the letter case that tells its codes apart. "
                    f"Write `columns: {{{name}: {used[0]}}}` instead."
                )
            target[name] = _levelled(target, name, reading.levels[name])
    if reading.rows and not _selects_first(reading):
        table = table[expressions.select(reading.rows, table, f"{where}.rows")]
    if table.empty:
        raise InputError(f"{table.attrs['file']}: no row is left after `exclude` and `rows`.")
    require_participants(table, known)
    if "choice" in reading.derived and "choice" in table:
        _require_answers(table, reading.derived["choice"])
    return table


def _require_answers(table: pd.DataFrame, text: str) -> None:
    """Refuse a word for no response that `choice: key == 'f'` would count as the other option."""
    for name in filter(None, (lookup(name, table.columns) for name in expressions.names(text))):
        words = [word for word in no_response_words(table[name]) if fold(word) not in expressions.quoted(text)]
        declared = isinstance(table[name].dtype, pd.CategoricalDtype)
        if not declared and (bad := table[name].isin(words) & table["choice"].notna()).any():
            problem = (
                f"would count as a choice. The column holds {tally(table[name])}. For no response, write "
                f"`missing: {{{name}: {words}}}`; for an answer, {levels_line(name, table[name])}."
            )
            raise bad_cell(table, name, bad, problem)


def _one_row_each(people: pd.DataFrame) -> pd.DataFrame:
    if (repeated := people["subject"].duplicated()).any():
        raise bad_cell(people, "subject", repeated, "has a second row. Keep one row per participant.")
    return people.drop(columns=["row", SOURCE], errors="ignore")


def _joined(
    trials: pd.DataFrame | None,
    people: pd.DataFrame | None,
    others: dict[str, pd.DataFrame],
    emptied: dict[str, tuple[str, list[str]]],
) -> Tables:
    """Spell every ID as the first table does, and give each participant a row.

    `emptied` has, per table, the name of its `rows` setting and the participants of whom that kept nothing.
    """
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
    for name, (setting, lost) in emptied.items():
        keys = set(map(id_key, lost))
        unmatched = [
            (label, has, lacks) for label, has, lacks in unmatched if lacks != name or id_key(label) not in keys
        ]
        unmatched += [(label, name, setting) for label in lost]
    everyone = pd.DataFrame({"subject": sorted_ids([*subjects, *([] if people is None else people["subject"])])})
    if people is not None:
        everyone = everyone.merge(people.astype({"subject": str}), how="left", on="subject")
    if trials is not None:
        # A column that never changes within a person, such as an age group, also describes the participant.
        by_person = trials.drop(columns=["row", SOURCE], errors="ignore").groupby("subject")
        steady = [x for x, most in by_person.nunique().max().items() if most == 1 and not lookup(str(x), everyone)]
        everyone = everyone.join(by_person[steady].first(), on="subject") if steady else everyone
    everyone.attrs = {"per_participant": True} | ({} if people is None else {"file": people.attrs["file"]})
    everyone.attrs |= column_notes(everyone, [table for table in (people, trials) if table is not None])
    return Tables(trials, everyone, others, pd.DataFrame(unmatched, columns=["subject", "only_in", "missing_from"]))


def response_counts(trials: pd.DataFrame, response: str) -> pd.DataFrame:
    """Answered and missed trials per participant. Absent rows count as missed, against the fullest record."""
    counts = trials.groupby("subject", sort=False)[response].agg(rows="size", answered="count").reset_index()
    return counts.assign(missed=counts["rows"].max() - counts["answered"])
