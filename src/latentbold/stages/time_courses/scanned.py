"""Runs for the time-course test from a region of the study's own scans."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from latentbold.imaging.glm.contrasts import with_levels
from latentbold.imaging.glm.design import Decomposition, hrf, neural_inputs
from latentbold.imaging.glm.events import NOT_SELECTED
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.regions import Region
from latentbold.stages.time_courses.results import OWN_SERIES
from latentbold.stages.time_courses.settings import TimeCourse
from latentbold.timecourse.run import Run


def region_series(participant: Participant, regions: Mapping[str, Region]) -> pd.DataFrame:
    """Each region's mean in the unsmoothed runs, in the participant's `unit`. One without data has no rows."""
    masks = {name: region.on(participant.grid) for name, region in regions.items()}
    wanted = np.logical_or.reduce(list(masks.values()))
    tables, series = [], participant.read(0, wanted) if participant.used and wanted.any() else None
    for name, mask in masks.items():
        if series and (inside := mask[series.mask]).any():
            for own, run, scale in zip(participant.used, series.runs, series.scales, strict=True):
                values = (name, own.run.name, inside.sum(), own.timing.times, scale * run[:, inside].mean(1, float))
                tables.append(pd.DataFrame(dict(zip(OWN_SERIES.columns, values, strict=True))))
    return pd.concat(tables) if tables else pd.DataFrame(columns=OWN_SERIES.columns)


def _fitted_responses(condition: Condition, heights: np.ndarray, timing: Timing, lags: np.ndarray) -> np.ndarray:
    """Trials by lags: the canonical response to each trial alone, at its fitted height."""
    durations, which = np.unique(condition.durations, return_inverse=True)
    shapes, timing = [], replace(timing, scans=int(lags[-1] / timing.tr) + 2)
    for duration in durations:
        # A second event, long past, keeps the scale that the whole condition has in the design.
        alone = Condition("x", np.array([0, -1e6]), np.array([duration, durations[-1]]), impulses=condition.impulses)
        bold = np.convolve(neural_inputs(alone, timing)["x"].to_numpy()[timing.lead :], hrf(timing.dt))
        shapes.append(np.interp(lags, np.arange(len(bold)) * timing.dt, bold))
    return heights[:, None] * np.array(shapes)[which]


def _tested_label(test: TimeCourse) -> str:
    return with_levels(test.event, [1] * bool(test.rows))


def listed_trials(test: TimeCourse, participant: Participant) -> int:
    """How many trials of the used runs the test selects, whether or not it can use them."""
    (runs,) = participant.counts.values()
    counts = (count for run in runs for count in run if count.left_out != NOT_SELECTED)
    return sum(count.events for count in counts if count.event == _tested_label(test))


def scanned_runs(test: TimeCourse, participant: Participant, series: pd.DataFrame) -> list[Run]:
    """Each run's series as the residual of `test.model`, to which each trial's own fitted response is returned.

    V is a running mean of past outcomes. Filtering the series, or leaving in the undershoot after earlier trials,
    would therefore give a region that follows only the outcome a negative effect of V.
    """
    (model,), runs = participant.glms, []
    name = _tested_label(test)
    for own, conditions, design in zip(
        participant.used, participant.conditions[model], participant.designs(model), strict=True
    ):
        signal = series["signal"][series["run"] == own.run.name].to_numpy(float)
        if not len(signal) or not (condition := next((x for x in conditions if x.name == name), None)):
            continue
        parts, filtered = Decomposition.of(design), design.filtered(signal)
        coordinates = parts.basis.T @ filtered
        betas = dict(zip(design.matrix, parts.to_betas @ coordinates, strict=True))
        values = condition.modulators
        heights = betas.get(name, 0) + sum(betas.get(f"{name}:{key}", 0) * values[key] for key in values)
        residual, evoked = (
            filtered - parts.basis @ coordinates,
            partial(_fitted_responses, condition, heights, own.timing),
        )
        observed, expected, times = values["observed"], values["expected"], own.timing.times
        runs.append(
            Run(participant.subject, times, residual, condition.onsets, observed, expected, own.run.name, evoked)
        )
    return runs
