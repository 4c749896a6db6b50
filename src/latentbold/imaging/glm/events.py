"""From runs' events files, and the study's trial table, to the conditions of models.

A table operation costs about as much on a whole study as on one run, so runs are stacked and evaluated together.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, unknown
from latentbold.core.expressions import numeric
from latentbold.core.tables.columns import column, fold, lookup
from latentbold.imaging.glm.contrasts import with_levels
from latentbold.imaging.glm.event_times import Times, check_clock, check_durations, check_repeats, check_spread
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.runs.timing import RESPONSE_SECONDS, Condition, Timing
from latentbold.imaging.runs.trials import Stack, Trials

MISSED = "_missed"
NOT_SELECTED = "no event of the model selects them"
_LEFT_OUT = (
    None,
    "they have no onset",
    "they start after the scan's end",
    "they end long before the scan's start",
    "the scan shows too little of their response",
)
_OFTEN_LATE = 0.15
_MODELLED, _NO_ONSET, _LATE, _EARLY, _UNSEEN = range(len(_LEFT_OUT))


class Count(NamedTuple):
    """So many rows of one event and level. `missed` says why they are in its missed trials' regressor."""

    event: str
    events: int
    missed: str | None = None
    left_out: str | None = None


@dataclass(frozen=True, eq=False)
class Modelled:
    """One run under one model: its conditions, and what became of each row of its events."""

    conditions: list[Condition] = field(default_factory=list)
    counts: list[Count] = field(default_factory=list)


type ByModel = dict[str, Modelled]


@dataclass(frozen=True, eq=False)
class RunEvents:
    """A run's events. Its first kept volume starts `shift` seconds after the onsets' zero.

    `longest` is the length of the participant's longest run. See `Acquisition` for `renumbered`.
    """

    table: pd.DataFrame
    timing: Timing
    shift: float = 0
    subject: str | None = None
    longest: float = 0
    renumbered: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Event:
    """One kind of event in a stack of runs. Each row has a label with its `levels`, and maybe a cause to be missed."""

    name: str
    times: Times
    modulators: dict[str, np.ndarray]
    levels: list[tuple]
    labels: np.ndarray
    causes: np.ndarray


def _spans(keys: np.ndarray, rows: np.ndarray) -> Iterator[np.ndarray]:
    """The positions of the marked rows, key by key."""
    order = np.flatnonzero(rows)[np.argsort(keys[rows], kind="stable")]
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    return (order[start:stop] for start, stop in pairwise([*starts, len(order)]))


def _numbered(*columns: np.ndarray) -> np.ndarray:
    """A number for each combination of values, in their sorted order."""
    keys = np.zeros(len(columns[0]), int)
    for values in columns:
        codes, distinct = pd.factorize(values, sort=True)
        keys = keys * len(distinct) + codes
    return keys


def _is_quoted(value: object, text: str) -> bool:
    return isinstance(value, str) and any(f"{mark}{fold(value)}{mark}" in fold(text) for mark in "'\"")


def _require_one_spelling(values: pd.Series, runs: np.ndarray, where: str) -> None:
    """Letter case is ignored, so `R` and `r` in one file would silently become one condition."""
    if values.dtype.kind in "fiub":
        return
    spellings: dict[str, list[object]] = {}
    for value in values.dropna().unique():
        spellings.setdefault(fold(value), []).append(value)
    for one, other in (pair for own in spellings.values() for pair in combinations(own, 2)):
        if np.intersect1d(runs[(values == one).to_numpy()], runs[(values == other).to_numpy()]).size:
            raise InputError(
                f"{where}: '{values.name}' holds both '{one}' and '{other}', and letter case is ignored here. If they "
                "are one condition, spell them alike. If they are two, rename one or, if they are trial types, give "
                "the model an event of each name."
            )


class _Runs:
    """Runs whose events have the same columns. Messages name the first run's file."""

    def __init__(self, runs: Sequence[RunEvents], trials: Trials | None) -> None:
        table = pd.concat([run.table for run in runs], ignore_index=len(runs) > 1)
        table.attrs = runs[0].table.attrs | {"partial": True}  # these runs may lack a condition that others have
        self.runs, self.trials = runs, trials
        self.stack = Stack(table, np.repeat(np.arange(len(runs)), [len(run.table) for run in runs]))
        self.shifts = np.array([run.shift for run in runs])
        self.ends = self.shifts + [run.timing.seconds for run in runs]
        self.limits = np.maximum(self.ends, [run.longest for run in runs])
        self.without_trials: set[int] = set()

    def _join(self, stack: Stack) -> Stack:
        assert self.trials
        for run in self.runs:
            self.trials.require_one_numbering(run.table, run.renumbered)
        subjects, files = [run.subject for run in self.runs], [run.table.attrs["file"] for run in self.runs]
        joined, lacking = self.trials.joined(stack, subjects, files)
        self.without_trials |= lacking
        return joined

    @cached_property
    def _joined(self) -> Stack:
        return self._join(self.stack)

    def _with_trials(self, stack: Stack) -> Stack:
        return stack[~np.isin(stack.runs, list(self.without_trials))] if self.without_trials else stack

    def _selected(self, name: str, glm: Glm, stack: Stack, where: str) -> Stack:
        if text := glm.events[name].rows:
            stack = stack[expressions.select(text, stack.table, where).to_numpy()]
            for used in expressions.names(text):
                values = column(stack.table, used, where)
                named = values.isin([x for x in values.unique() if _is_quoted(x, text)]).to_numpy()
                _require_one_spelling(values[named], stack.runs[named], where)
            return stack
        kinds = column(stack.table, "trial_type", where)
        by_case = sum(fold(other) == fold(name) for other in glm.events) > 1
        spellings = [
            kind for kind in kinds.dropna().unique() if (kind == name if by_case else fold(kind) == fold(name))
        ]
        own = kinds.isin(spellings).to_numpy()
        _require_one_spelling(kinds[own], stack.runs[own], where)
        return stack[own]

    def _rows(self, name: str, glm: Glm, where: str) -> Stack:
        """The rows of one kind of event, joined with the trial table if the event uses any of its columns."""
        trials, events = self.trials, self.stack.table
        used = {x for text in glm.events[name].expressions for x in expressions.names(text)}
        needed = {x for x in used if trials and trials.supplies(x, events)}
        for absent in sorted(x for x in used - needed if not lookup(x, events)):
            raise unknown("column", absent, [*events, *(trials.table if trials else ())], where)
        for supplied in sorted(needed):
            assert trials
            column(trials.table, supplied, where)  # refuses a column that could be read in two ways
        by_order = trials and trials.by_order
        stack = self._with_trials(self._joined if needed and not by_order else self.stack)
        stack = self._selected(name, glm, stack, where)
        return self._with_trials(self._join(stack)) if needed and by_order and len(stack.runs) else stack

    def _evaluated(self, name: str, glm: Glm) -> _Event | None:
        event, where = glm.events[name], f"event '{name}' in {self.stack.table.attrs['file']}"
        stack = self._rows(name, glm, where)
        if (rows := stack.table).empty:
            return None
        onsets, durations = (numeric(text, rows, where).to_numpy() for text in (event.onset, event.duration))
        modulators = {key: numeric(text, rows, where).to_numpy() for key, text in event.modulators.items()}
        factors = [expressions.evaluate(text, rows, where) for text in event.by]
        for values in factors:
            _require_one_spelling(values, stack.runs, where)
        needed = dict(zip((*event.modulators.values(), *event.by), (*modulators.values(), *factors), strict=True))
        if event.duration != "duration":  # such as a response time, which a missed trial lacks
            needed[event.duration] = durations
        if rows.attrs.get("has_choices"):
            needed["choice"] = rows["choice"]
        causes = np.full(len(rows), "", object)
        for text, values in needed.items():
            causes[np.asarray(pd.isna(values))] = f"`{text}` is blank"
        if event.missed:
            causes[expressions.select(event.missed, rows, where).to_numpy()] = f"`{event.missed}` holds"
        levels = list(zip(*(values.tolist() for values in factors), strict=True)) or [()] * len(rows)
        names = {own: name if any(map(pd.isna, own)) else with_levels(name, own) for own in set(levels)}
        labels = np.array([names[own] for own in levels], object)
        return _Event(
            name, Times(stack, onsets, durations, self.limits[stack.runs]), modulators, levels, labels, causes
        )

    def _add(self, event: _Event, found: Sequence[Modelled]) -> None:
        """Add an event's conditions and counts to those of each run."""
        times, missed = event.times, event.causes != ""
        runs, durations = times.stack.runs, np.nan_to_num(times.durations)
        onsets = times.onsets - self.shifts[runs]
        early = (onsets + durations <= -RESPONSE_SECONDS) | (times.onsets <= -times.limits)
        fates = np.select([np.isnan(onsets), times.onsets >= self.ends[runs], early], [_NO_ONSET, _LATE, _EARLY])
        by_level, inside = _numbered(runs, event.labels), fates == _MODELLED
        check_durations(times, event.name, by_level, inside, missed)
        check_repeats(times, event.name, by_level, inside, missed)
        regressors = np.where(missed, event.name + MISSED, event.labels)
        for own in _spans(_numbered(runs, regressors), inside):
            first = own[0]
            # From so faint a regressor, an estimate would be noise, and would weigh as much as another run's.
            if not self.runs[runs[first]].timing.shows(onsets[own], durations[own]).any():
                fates[own] = _UNSEEN
                continue
            weights = {} if missed[first] else {key: values[own] for key, values in event.modulators.items()}
            condition = Condition(regressors[first], onsets[own], durations[own], weights, event.levels[first])
            found[runs[first]].conditions.append(condition)
        causes = np.where(fates == _MODELLED, event.causes, "")
        for own in _spans(_numbered(by_level, fates, causes), np.ones(len(runs), bool)):
            first = own[0]
            count = Count(event.labels[first], len(own), causes[first] or None, _LEFT_OUT[fates[first]])
            found[runs[first]].counts.append(count)

    def _count_unselected(self, events: Sequence[_Event], found: Sequence[Modelled]) -> None:
        table, runs = self.stack.table, self.stack.runs
        unselected = np.ones(len(table), bool)
        for event in events:
            unselected[table.index.get_indexer(event.times.stack.table.index)] = False
        name = lookup("trial_type", table)
        kinds = table[name].astype(object).fillna("").map(str).to_numpy() if name else np.full(len(table), "")
        for own in _spans(_numbered(runs, kinds), unselected):
            found[runs[own[0]]].counts.append(Count(kinds[own[0]] or "(no trial_type)", len(own), None, NOT_SELECTED))

    def conditions(self, glms: Mapping[str, Glm]) -> list[ByModel | None]:
        found = [{model: Modelled() for model in glms} for _ in self.runs]
        for model, glm in glms.items():
            events = [event for name in glm.events if (event := self._evaluated(name, glm))]
            times, own = [event.times for event in events], [run[model] for run in found]
            check_clock(times, [glm.events[event.name].onset != "onset" for event in events])
            check_spread(times)
            for event in events:
                self._add(event, own)
            self._count_unselected(events, own)
        return [None if run in self.without_trials else own for run, own in enumerate(found)]


def conditions_in(glms: Mapping[str, Glm], runs: Sequence[RunEvents], trials: Trials | None) -> list[ByModel | None]:
    """Each run's conditions; None where a model needs the trial table, and that has no row for the run."""
    alike: dict[tuple, list[RunEvents]] = {}
    for run in runs if glms else ():
        alike.setdefault(tuple(run.table.dtypes.items()), []).append(run)
    found: dict[RunEvents, ByModel | None] = {}
    for own in alike.values():
        found |= zip(own, _naming_the_file(glms, own, trials), strict=True)
    _require_long_enough({run: models for run, models in found.items() if models})
    return [found.get(run, {}) for run in runs]


def _late_share(models: ByModel) -> float:
    counts = [count for model in models.values() for count in model.counts if count.left_out != NOT_SELECTED]
    late = sum(count.events for count in counts if count.left_out == _LEFT_OUT[_LATE])
    return late / max(sum(count.events for count in counts), 1)


def _require_long_enough(found: Mapping[RunEvents, ByModel]) -> None:
    """A scan is stopped early now and then. If all runs of a participant or of the study are, the TR is too short."""
    by_subject: dict[str | None, list[RunEvents]] = {}
    for run in found:
        by_subject.setdefault(run.subject, []).append(run)
    for runs in (list(found), *by_subject.values()):
        shares = [_late_share(found[run]) for run in runs]
        if len(runs) > 1 and min(shares) > _OFTEN_LATE:
            raise InputError(
                f"{runs[0].table.attrs['file']}: {shares[0]:.0%} of the events start after the scan's end, and the "
                f"other runs lose as many. Check RepetitionTime, and that onsets count from the first volume. If all "
                f"{len(runs)} scans were stopped early, delete those rows."
            )


def _naming_the_file(glms: Mapping[str, Glm], runs: Sequence[RunEvents], trials: Trials | None) -> list[ByModel | None]:
    """Halve a stack that has a mistake until its run stands alone, so that the message gives its file and row."""
    try:
        return _Runs(runs, trials).conditions(glms)
    except InputError:
        if len(runs) == 1:
            raise
    half = len(runs) // 2
    return _naming_the_file(glms, runs[:half], trials) + _naming_the_file(glms, runs[half:], trials)


def conditions_of(glm: Glm, events: pd.DataFrame, trials: Trials | None, timing: Timing) -> list[Condition]:
    """One model's conditions in one run, given only that participant's trials."""
    (found,) = conditions_in({"": glm}, [RunEvents(events, timing)], trials)
    return found[""].conditions if found else []
