"""Whether events' times can be those of their run: in seconds, on its clock, and each listed once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import bad_cell
from latentbold.imaging.runs.trials import Stack

_SECONDS = "Times must be in seconds, not milliseconds, from the start of the first volume."
_FAR = 10
"""Run lengths. No scan that was stopped early leaves its events so far behind."""
_SEVERAL = 4
_LONG_SECONDS = 10
_SAME_SECONDS = 0.01
_CROWDED = 1 / 50
"""Of a run. Times in minutes, or divided by 1000 once too often, all lie in its first sixtieth."""


@dataclass(frozen=True, eq=False)
class Times:
    """One kind of event in a stack of runs. `limits` has, per row, the length of its participant's longest run."""

    stack: Stack
    onsets: np.ndarray
    durations: np.ndarray
    limits: np.ndarray

    def error(self, key: str, bad: np.ndarray, problem: str) -> InputError:
        return bad_cell(self.stack.table.assign(onset=self.onsets, duration=self.durations), key, bad, problem)

    def beyond(self, lengths: float) -> np.ndarray:
        return np.abs(self.onsets) >= lengths * self.limits


def _per_run(kinds: Sequence[Times], marks: Sequence[np.ndarray]) -> np.ndarray:
    """How many rows are marked in each run."""
    runs = np.concatenate([kind.stack.runs for kind in kinds])
    return np.bincount(runs, np.concatenate(marks))


def _refuse_outside(kinds: Sequence[Times], wrong: np.ndarray) -> None:
    for kind in kinds:
        if (bad := wrong[kind.stack.runs] & kind.beyond(1)).any():
            raise kind.error(
                "onset",
                bad,
                f"lies outside this run of {kind.limits[bad][0]:g} s, as do too many others. {_SECONDS} Check "
                "RepetitionTime too. If the scan was stopped early, delete those rows, or name the run under "
                "imaging.exclude_runs.",
            )


def check_clock(kinds: Sequence[Times], computed: Sequence[bool]) -> None:
    """A few of a model's events may miss the scan; most may not. `computed` marks kinds with an onset of their own."""
    # A block at the end can be missed whole. One kind alone is suspect only if its onsets are computed, or far off.
    groups = [(kinds, True, 1), *(([kind], own, _SEVERAL) for kind, own in zip(kinds, computed, strict=True))]
    for group, strict, least in groups if kinds else ():
        timed = _per_run(group, [~np.isnan(kind.onsets) for kind in group])
        outside, far = (_per_run(group, [kind.beyond(lengths) for kind in group]) for lengths in (1, _FAR))
        wrong = (strict & (outside > timed / 2)) | (far >= timed / 2)
        _refuse_outside(group, wrong & (timed >= least))


def check_spread(kinds: Sequence[Times]) -> None:
    """Many events cannot all lie in a run's first moments."""
    if not kinds:
        return
    later = _per_run(kinds, [kind.beyond(_CROWDED) for kind in kinds])
    early = _per_run(kinds, [kind.onsets > 0 for kind in kinds])
    crowded = (later == 0) & (early >= 2 * _SEVERAL)
    for kind in kinds:
        if (bad := crowded[kind.stack.runs] & (kind.onsets > 0)).any():
            length = kind.limits[bad][0]
            problem = f"lies, like every onset, in the first {_CROWDED * length:g} s of a run of {length:g} s."
            raise kind.error("onset", bad, f"{problem} Times must be in seconds, not minutes.")


def _on_one_axis(groups: np.ndarray, times: Times, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The marked rows in order of group and onset, and their onsets with each group moved far past the last."""
    positions = np.flatnonzero(rows)
    moved = times.onsets[positions] + groups[positions] * 4 * times.limits.max()
    order = np.argsort(moved, kind="stable")
    return positions[order], moved[order]


def check_durations(times: Times, name: str, regressors: np.ndarray, modelled: np.ndarray, missed: np.ndarray) -> None:
    """`regressors` numbers each row's regressor and run. Durations in milliseconds run over the following events."""
    durations, runs = times.durations, times.stack.runs
    if (blank := modelled & ~missed & np.isnan(durations)).any():
        raise times.error("duration", blank, f"is no duration. Give '{name}' one, as in `duration: 0`.")
    if (bad := modelled & ((durations > times.limits) | (durations < 0))).any():
        raise times.error("duration", bad, f"does not fit this run of {times.limits[bad][0]:g} s. {_SECONDS}")
    if not (long := modelled & (durations > _LONG_SECONDS)).any():
        return

    def covered(groups: np.ndarray) -> np.ndarray:
        """How many later onsets of its group each row lasts over."""
        positions, onsets = _on_one_axis(groups, times, modelled)
        distinct, counts = np.unique(onsets), np.zeros(len(runs), int)
        ends = onsets + np.nan_to_num(durations[positions])
        counts[positions] = np.searchsorted(distinct, ends) - np.searchsorted(distinct, onsets, "right")
        return counts

    over_two = long & (covered(runs) >= 2)
    usual = np.bincount(runs, over_two) >= np.bincount(runs, modelled & ~np.isnan(durations)) / 2
    if (bad := (over_two & usual[runs]) | (long & (covered(regressors) >= 3))).any():
        raise times.error("duration", bad, f"would last over several of the following '{name}' events. {_SECONDS}")


def check_repeats(times: Times, name: str, regressors: np.ndarray, modelled: np.ndarray, missed: np.ndarray) -> None:
    """An event that is listed twice would get half its effect. Missed trials may share a placeholder for an onset."""
    positions, onsets = _on_one_axis(regressors, times, modelled)
    earlier, later = positions[:-1], positions[1:]
    repeated = (np.diff(onsets) < _SAME_SECONDS) & ~(missed[earlier] & missed[later])
    if repeated.any():
        table, first = times.stack.table, np.argmax(repeated)
        one, other = sorted(table.index[[earlier[first], later[first]]])
        more = f" ({repeated.sum() - 1} more rows repeat another.)" if repeated.sum() > 1 else ""
        raise InputError(
            f"{table.attrs['file']}, rows {one} and {other}: the event '{name}' is listed twice, at "
            f"{times.onsets[earlier[first]]:g} s, which would halve its effect. Delete one row, or select one row "
            f"per trial with `rows`.{more}"
        )
