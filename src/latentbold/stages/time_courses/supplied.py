"""Runs for the time-course test from a table of samples that the user supplies."""

import numpy as np
import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError
from latentbold.core.expressions import numeric
from latentbold.core.tables.columns import find_column
from latentbold.core.tables.ids import id_key
from latentbold.stages.time_courses.settings import TimeCourse
from latentbold.timecourse.run import Run

RUN_COLUMNS = ("session", "run")


def trial_values(test: TimeCourse, trials: pd.DataFrame) -> pd.DataFrame:
    """The selected trials' participant and run, with `onset`, `observed` and `expected`."""
    if test.rows:
        trials = trials[expressions.select(test.rows, trials, "rows")]
    keys = ("onset", "observed", "expected")
    values = {key: numeric(getattr(test, key), trials, key) for key in keys}
    return trials.filter(["subject", *RUN_COLUMNS]).assign(**values)


def supplied_runs(test: TimeCourse, series: pd.DataFrame, trials: pd.DataFrame) -> list[Run]:
    """Pair each participant's series, per session and run if it has those columns, with its trials."""
    keys = ["subject", *(find_column(trials, name, "the trials") for name in RUN_COLUMNS if name in series)]
    values = {key: numeric(getattr(test, key), series, key) for key in ("time", "signal")}
    samples = series[keys].assign(**values).sort_values("time").groupby(keys, observed=True)
    by_run = {tuple(map(id_key, key)): own for key, own in samples}
    runs = []
    for key, events in trial_values(test, trials).groupby(keys, observed=True, sort=False):
        if (own := by_run.get(tuple(map(id_key, key)))) is not None:
            _require_one_clock(events)
            columns = [*own[["time", "signal"]].to_numpy().T, *events[["onset", "observed", "expected"]].to_numpy().T]
            times, signal, onsets, observed, expected = columns
            runs.append(Run(key[0], times, signal, onsets, observed, expected, " ".join(map(str, key[1:]))))
    if not runs:
        raise InputError(f"No series matches any trials on {', '.join(keys)}.")
    return runs


def _require_one_clock(events: pd.DataFrame) -> None:
    keys = [name for name in RUN_COLUMNS if name in events]
    if keys:
        spans = events.groupby(keys, observed=True)["onset"].agg(["min", "max"]).sort_values("min").to_numpy()
        if np.any(spans[1:, 0] < spans[:-1, 1]):
            raise InputError(
                f"Onsets of participant {events['subject'].iloc[0]} start again with each {' or '.join(keys)}, but "
                "the series does not say which one a sample belongs to. Add that column to the series."
            )
