"""The order of each participant's trials. Numbers can give it, and so can the file, but the alphabet cannot."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.core.preparation.names import ORDER
from latentbold.core.preparation.settings import Data
from latentbold.core.tables.columns import SOURCE, bad_cell, column, factor, file_of, find_column, lookup, tally
from latentbold.core.tables.ids import natural_order, sorted_ids
from latentbold.core.tables.kinds import NUMBER
from latentbold.core.tables.predictors import predictor

NUMBERED = re.compile(r"\D*\d+\D*|(\D*[^\W\d]\D*\d+)+|\d{4}\D.*")
"""Labels that count: run2, block1_trial12, or a date that starts with its year."""


def ordered(trials: pd.DataFrame, data: Data, reset: Sequence[str] = ()) -> tuple[pd.DataFrame, str | None]:
    """The trials in order, and why that order is not to be relied on for learning, if it is not."""
    trials = trials.reset_index(drop=True)
    order = _Order(trials, data, reset)
    rows, doubt = order.resolve()
    return trials.iloc[rows].reset_index(drop=True), doubt


def _times(trials: pd.DataFrame, key: str, data: Data) -> np.ndarray | None:
    """Numbers that rise with a column's values, or None if these are only names."""
    values = trials[key]
    if values.dtype.kind in "fiub":
        return values.to_numpy(float)
    codes = data.levels.get(key, {})
    if codes and all(map(NUMBER.fullmatch, codes)):
        return values.astype(object).map({level: float(code) for code, level in codes.items()}).to_numpy(float)
    labels = [str(label) for label in values.dropna().unique()]
    stems = {re.sub(r"\d+", "0", label.casefold()) for label in labels}
    if codes and not all(map(NUMBER.fullmatch, labels)):
        return None
    if len(stems) > 1 or not all(map(NUMBERED.fullmatch, labels)):
        return None
    ranks = {label: rank for rank, label in enumerate(sorted(labels, key=natural_order))}
    return values.astype(object).map(ranks).to_numpy(float)


class _Order:
    """Arrays here have one entry per row of the table, which is in the file's order."""

    def __init__(self, trials: pd.DataFrame, data: Data, reset: Sequence[str]) -> None:
        self.trials, self.declared = trials, data.order is not None
        keys = [name for name in ORDER if name in trials]
        if data.order is not None:
            keys = list(dict.fromkeys(find_column(trials, name, "data.order") for name in data.order))
        self.keys = keys
        self.counter = keys[-1] if keys and (self.declared or "trial" in keys) else None
        """The column that tells trials apart within the stretches that the `outer` columns mark."""
        self.outer = [key for key in keys if key != self.counter]
        self.reset = [found for name in reset if (found := lookup(name, trials.columns))]
        self.extra = [name for name in self.reset if name not in keys and self.counter]
        self.times = {key: _times(trials, key, data) for key in keys}
        self.codes = {name: pd.factorize(trials[name])[0] for name in (*keys, *self.reset)}
        ranks = {label: rank for rank, label in enumerate(sorted_ids(trials["subject"].unique()))}
        self.subject = trials["subject"].map(ranks).to_numpy(int)
        self.files = pd.factorize(trials[SOURCE])[0] if "folder" in trials.attrs else np.zeros(len(trials), int)
        self.sequence = self.groups([self.codes[name] for name in self.reset])

    def groups(self, columns: Sequence[np.ndarray]) -> np.ndarray:
        """Each participant's combinations of these columns, numbered as they first appear."""
        groups = pd.factorize(self.subject)[0]
        for codes in columns:
            groups = pd.factorize(groups * (codes.max() + 2) + codes + 1)[0]
        return groups

    def whose(self, flags: np.ndarray) -> np.ndarray:
        """All rows of the participants who have a flagged row."""
        return np.isin(self.subject, self.subject[flags])

    def varies(self, codes: np.ndarray) -> np.ndarray:
        """The participants for whom these values change while learning goes on."""
        first = np.unique(self.sequence, return_index=True)[1]
        return self.whose(codes != codes[first][self.sequence])

    def departs(self, rows: np.ndarray, within: np.ndarray | None = None) -> np.ndarray:
        """The participants for whom an order differs from the file's, within a stretch of learning."""
        within = self.sequence if within is None else within
        steps = pd.Series(rows).groupby(within[rows]).diff().to_numpy()
        return np.isin(self.subject, self.subject[rows[steps < 0]])

    def sort(self, ranks: Sequence[np.ndarray]) -> np.ndarray:
        return np.lexsort([*ranks[::-1], self.subject])

    def needed(self) -> dict[str, np.ndarray]:
        """Per column, the participants whose trials it orders. Where the trial number counts on, a block does not."""
        everyone = np.ones(len(self.trials), bool)
        needed = dict.fromkeys([*self.outer, *self.extra], everyone)
        if not self.counter:
            if "block" in needed:
                # A block that comes back after another names a kind.
                blocks = self.groups([self.codes[key] for key in self.outer])
                returns = pd.Series(blocks).groupby(self.subject).diff().to_numpy() < 0
                needed["block"] = ~self.whose(returns)
            return needed
        self.require_distinct()
        for key in reversed(needed.copy()):
            if self.declared and self.times.get(key) is not None:
                continue
            others = [self.codes[name] * needed[name] for name in needed if name != key]
            needed[key] = self.whose(
                pd.Series(self.groups([*others, self.codes[self.counter]])).duplicated().to_numpy()
            )
        return needed | {self.counter: everyone}

    def require_distinct(self) -> None:
        trials, names = self.trials, [*self.extra, *self.keys]
        self.require_filled(str(self.counter), np.ones(len(trials), bool))
        if self.times[str(self.counter)] is None:
            predictor(trials.drop(columns="subject"), str(self.counter))  # refuses a word among trial numbers
        groups = self.groups([self.codes[name] for name in names])
        repeats = np.flatnonzero(pd.Series(groups).duplicated(keep=False))
        if not len(repeats):
            return
        same = np.flatnonzero(groups == groups[repeats[0]])
        first, files = trials.iloc[same[0]], dict.fromkeys(file_of(trials, row) for row in same.tolist())
        place = ", ".join(f"{name} {first[name]}" for name in names)
        raise InputError(
            f"{listing(files, 4)}, rows {listing(trials['row'].iloc[same], 4)}: participant {first['subject']} has "
            f"{place} more than once. IDs with repeats: {listing(trials['subject'].iloc[repeats].unique())}. If two "
            "people share an ID, correct it or list it under data.exclude. If trial numbers restart, add the block "
            "to data.order."
        )

    def require_filled(self, key: str, needed: np.ndarray) -> None:
        if (bad := needed & (self.codes[key] < 0)).any():
            problem = "cannot order the trials. Fill it in, leave the row out with `rows`, or change data.order."
            raise bad_cell(self.trials, key, bad, problem)

    def resolve(self) -> tuple[np.ndarray, str | None]:
        """The rows in order, and the doubt about it."""
        trials, needed = self.trials, self.needed()
        by_file, by_label, named = [], [], []
        for position, (key, whom) in enumerate(needed.items()):
            if key in self.keys and whom.any():
                self.require_filled(key, whom)
                column(trials, key)  # refuses a column that can be read in two ways
            times = self.times.get(key)
            labels = factor(trials[key]).codes if times is None else times
            by_label.append(np.where(whom, labels, 0))
            if times is not None or (self.declared and key in self.keys and self.has_levels(key)):
                by_file.append(by_label[-1])
            else:
                appearance = self.groups([self.codes[name] * needed[name] for name in list(needed)[: position + 1]])
                by_file.append(np.where(whom, appearance, 0))
                named.append(key)
        # Where only names tell stretches apart, the file's order stands if the trial numbers bear it out.
        uses_names = np.any([needed[key] for key in named] or [np.zeros(len(trials), bool)], axis=0)
        departs = self.departs(self.sort(by_file))
        unordered = departs | self.varies(self.files)
        kept = uses_names & ~unordered
        rows = self.sort([np.where(kept, 0, ranks) for ranks in by_label])
        doubts = [
            self.doubt_of_files(needed, named),
            *(self.doubt_of_names(key, needed[key], unordered, by_label) for key in named if key not in self.reset),
            self.doubt_of_numbers(needed, departs),
        ]
        return rows, next(filter(None, doubts), None)

    def has_levels(self, key: str) -> bool:
        return isinstance(self.trials[key].dtype, pd.CategoricalDtype)

    def doubt(self, whom: np.ndarray, problem: str) -> str | None:
        if not whom.any():
            return None
        first = int(np.argmax(whom))
        subject = self.trials["subject"].iloc[first]
        return f"{file_of(self.trials, first)}: the order of participant {subject}'s trials is unclear. {problem}"

    def doubt_of_names(
        self, key: str, needed: np.ndarray, departs: np.ndarray, by_label: list[np.ndarray]
    ) -> str | None:
        matters = needed & self.varies(self.codes[key])
        remedy = (
            f"List them in time order under data.levels and write `order: [{listing(self.keys)}]`, write `order: []` "
            f"if the rows are in time order, or add {key} to task.reset if learning starts afresh."
        )
        values = f"'{key}' holds {tally(self.trials[key])}"
        if not self.has_levels(key):
            return self.doubt(matters & departs, f"{values}, and the rows do not show which came first. {remedy}")
        in_file_order = matters & ~departs
        if not self.departs(self.sort(by_label))[in_file_order].all():
            return None
        return self.doubt(in_file_order, f"{values}, in one order in the file and another in `levels`. {remedy}")

    def doubt_of_numbers(self, needed: dict[str, np.ndarray], departs: np.ndarray) -> str | None:
        """Numbers and rows that each give a whole order, but not the same one."""
        numbered = {key: times for key, times in self.times.items() if times is not None}
        if self.declared or not departs.any():
            return None
        if "block" in numbered:
            blocks = self.groups([self.codes[key] for key in self.outer])
            within_blocks = [numbered["trial"]] if "trial" in numbered else []
            earlier = [numbered[key] for key in ("session", "run") if key in numbered]
            tidy = ~self.departs(self.sort([*earlier, blocks, *within_blocks]))
            keys = listing(self.keys if self.counter else [*self.keys, "row"])
            problem = (
                "The rows list whole blocks in another order than their numbers. If the numbers count time, write "
                f"`order: [{keys}]` under `data`; if they name kinds of block, write `order: []`."
            )
            if doubt := self.doubt(departs & tidy & needed["block"], problem):
                return doubt
        sittings = [key for key in ("session", "run") if key in numbered]
        if not sittings or "trial" not in numbered:
            return None
        by_sitting = ~self.departs(self.sort([numbered[key] for key in (*sittings, "trial")]))
        problem = (
            f"The trial numbers give one order, and {listing(sittings)} another. "
            f"Write `order: [trial]` or `order: [{listing(self.keys)}]` under `data`."
        )
        return self.doubt(departs & by_sitting, problem)

    def doubt_of_files(self, needed: dict[str, np.ndarray], named: list[str]) -> str | None:
        """Files are listed by name, which says nothing about time."""
        files = self.files
        by_names = [key for key in named if key not in self.reset and not self.has_levels(key)]
        if self.counter:
            unclear = np.zeros(len(files), bool)
            for key in by_names:
                unclear |= needed[key] & self.varies(self.codes[key]) & self.varies(files)
        else:
            stretch = self.groups([self.sequence, *(self.codes[key] for key in self.outer if key not in by_names)])
            unclear = files != files[np.unique(stretch, return_index=True)[1]][stretch]
        problem = (
            "They lie in several files, and no number says which came first. Take one from the files' names, as in "
            "`file_names: '{subject}_run{run}.csv'`, or list the sessions in time order under `levels` and `order`."
        )
        return self.doubt(unclear, problem)
