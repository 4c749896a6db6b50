"""Joining the rows of a run's events to those of the study's trial table."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.core.tables.columns import column, lookup, numbers
from latentbold.core.tables.ids import id_key

BY_ORDER = "onset_order"
_OF_THE_RUN = ("session", "task", "run")
_NEVER_REPLACED = ("onset", "duration", "trial_type", *_OF_THE_RUN)


def _keys_of(values: pd.Series) -> np.ndarray:
    """Each value in the form in which it is joined."""
    codes, distinct = pd.factorize(values, use_na_sentinel=False)
    return np.array([f"{x:.9g}" if isinstance(x, float) else id_key(x) for x in distinct], object)[codes]


@dataclass(frozen=True, eq=False)
class Stack:
    """The events of some runs that have the same columns, end to end. `runs` numbers each row's run, in order."""

    table: pd.DataFrame
    runs: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Stack":
        return Stack(self.table[rows], self.runs[rows])

    def spans(self) -> dict[int, slice]:
        runs, starts, counts = np.unique(self.runs, return_index=True, return_counts=True)
        return {int(run): slice(start, start + count) for run, start, count in zip(runs, starts, counts, strict=True)}


@dataclass(frozen=True, eq=False)
class Trials:
    """The trial table. Its `recoded` columns replace those of the same name in events."""

    table: pd.DataFrame
    join: dict[str, str] | None = None
    recoded: tuple[str, ...] = ()
    _scanned_in: dict[int, str] = field(default_factory=dict)
    _keys: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def by_order(self) -> bool:
        return BY_ORDER in (self.join or {}).values()

    def supplies(self, name: str, events: pd.DataFrame) -> bool:
        replaces = lookup(name, self.recoded) and name not in _NEVER_REPLACED
        return bool(lookup(name, self.table) and (replaces or not lookup(name, events)))

    def _key(self, name: str) -> np.ndarray:
        if name not in self._keys:
            self._keys[name] = _keys_of(column(self.table, name, "imaging.join"))
        return self._keys[name]

    @cached_property
    def _of_subject(self) -> dict[str, np.ndarray]:
        return self.table.groupby(self._key("subject")).indices

    def _pairs(self, events: pd.DataFrame) -> dict[str, str]:
        """Per column of the trials, the column of the events that it equals."""
        shared = [name for name in ("session", "run", "trial", "onset") if name in self.table and lookup(name, events)]
        pairs = self.join or {name: name for name in shared if name != "onset" or "trial" not in shared}
        if set(pairs.values()) <= set(_OF_THE_RUN):
            raise InputError(
                f"{events.attrs['file']} and the trial table share no `trial` column, so their rows cannot be joined. "
                f"Set imaging.join, such as {{run: run, trial: <events column>}} or {{run: run, trial: {BY_ORDER}}}."
            )
        return pairs

    def require_one_numbering(self, events: pd.DataFrame, renumbered: Mapping[str, str]) -> None:
        """`renumbered` has the file name's run or session, where the events' own column of that name differs."""
        for name, label in renumbered.items():
            if not self.join and name in self.table:
                raise InputError(
                    f"{events.attrs['file']}: its column '{name}' holds {listing(events[name].dropna().unique(), 4)}, "
                    f"but the file's name says {label}, and either could be the trial table's. To join by the column, "
                    f"set imaging.join, as in {{{name}: {name}, trial: trial}}. To join by the name, rename the column."
                )

    def _claim(self, rows: np.ndarray, run: str, file: str) -> None:
        run = f"{run}{PurePath(file).name}"
        if (other := self._scanned_in.setdefault(rows[0], run)) != run:
            raise InputError(
                f"{file}: the same trials would be joined to ({other}) and to ({run}). Each run needs its own `run` or "
                "`session` in its file name, and the trial table a column that matches it, as under data.derived."
            )

    def _matched(self, rows: np.ndarray, keys: dict[str, np.ndarray], file: str) -> list[int]:
        """For events with these values of the trials' columns, their trials among `rows`, or -1."""
        where = dict(zip(zip(*(self._key(name)[rows] for name in keys), strict=True), rows, strict=True))
        wanted = list(zip(*keys.values(), strict=True))
        if len(where) < len(rows):
            raise InputError(
                f"{file}: {listing(keys)} does not identify one row of the trial table. Add to imaging.join "
                "the columns that do, such as the run or the block."
            )
        if strays := sorted(where.keys() - set(wanted), key=where.__getitem__):
            raise InputError(
                f"{file} has no row for {listing(keys)} {listing((' '.join(key) for key in strays), 4)} of the "
                "trial table. Give that table a `run` column if it has none. If the two number their trials "
                f"differently, set imaging.join: {{run: run, trial: {BY_ORDER}}}."
            )
        return [where.get(key, -1) for key in wanted]

    def joined(self, stack: Stack, subjects: list[str | None], files: list[str]) -> tuple[Stack, set[int]]:
        """The events with their trials' columns, blank where a row has no trial; and the runs that have no trials.

        The lists have an entry per run. A run with no subject may take any row of the table.
        """
        events, pairs = stack.table, self._pairs(stack.table)
        keys = {ours: _keys_of(column(events, x, "imaging.join")) for ours, x in pairs.items() if x != BY_ORDER}
        of_run = {ours: events[lookup(x, events)].notna().to_numpy() for ours, x in pairs.items() if x in _OF_THE_RUN}
        labels = {name: events[name].to_numpy() for name in _OF_THE_RUN if name in events}
        onsets = numbers(events, "onset").to_numpy() if self.by_order else np.empty(0)
        positions, lacking = np.full(len(events), -1), set()
        for run, own in stack.spans().items():
            subject, file = subjects[run], files[run]
            rows = self._of_subject.get(id_key(subject), np.arange(0)) if subject else np.arange(len(self.table))
            varying = {name: values[own] for name, values in keys.items()}
            for name, filled in of_run.items():
                # An events file's own column of that name may vary, and then helps to identify a trial.
                present = set(keys[name][own][filled[own]])
                rows = rows[np.isin(self._key(name)[rows], list(present))]
                if len(present) < 2:
                    del varying[name]
            if not len(rows):
                lacking.add(run)
                continue
            self._claim(rows, "".join(f"{name} {values[own.start]}, " for name, values in labels.items()), file)
            if not self.by_order:
                positions[own] = self._matched(rows, varying, file)
            elif len(rows) == len(onsets[own]):
                positions[own] = rows[onsets[own].argsort(kind="stable").argsort()]
            else:
                raise InputError(
                    f"{file}: {len(onsets[own])} selected rows cannot be joined in order to {len(rows)} trials. "
                    "Keep missed trials as rows of both tables, or join by a trial number."
                )
        supplied = [name for name in self.table if name != "row" and self.supplies(name, events)]
        values = self.table[supplied].reset_index(drop=True).reindex(positions).set_axis(events.index)
        table = pd.concat([events[[name for name in events if not lookup(name, supplied)]], values], axis=1)
        table.attrs = events.attrs | {"has_choices": "choice" in supplied}
        return Stack(table, stack.runs), lacking
