"""Regress a series on the observed and the expected value together, at each lag after the outcome."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from latentbold.core.errors import InputError
from latentbold.timecourse.run import Run

UPSAMPLING = 10
MIN_TRIALS = 5


@dataclass(frozen=True)
class Effects:
    lags: np.ndarray
    betas: np.ndarray  # included participants x (observed, expected) x lags
    subjects: pd.DataFrame  # everyone: trials, collinearity, and why someone is left out
    trials: pd.DataFrame  # the trials that were used


def _epochs(run: Run, lags: np.ndarray) -> np.ndarray:
    """A row per complete trial whose epoch lies inside the series: observed, expected, and the signal at each lag."""
    keep = np.isfinite(run.observed - run.expected)
    keep &= (run.onsets + lags[0] >= run.times[0]) & (run.onsets + lags[-1] <= run.times[-1])
    keep &= np.ptp(run.signal) > 0
    # A run's baseline must not pass for an effect of whatever differs between runs.
    spline = CubicSpline(run.times, run.signal - run.signal.mean())
    epochs = spline(run.onsets[keep, None] + lags) + (run.evoked(lags)[keep] if run.evoked else 0)
    return np.column_stack([run.observed[keep], run.expected[keep], epochs])


def _obstacle(epochs: np.ndarray) -> str | None:
    if len(epochs) < MIN_TRIALS:
        return f"fewer than {MIN_TRIALS} complete trials inside a varying series"
    for name, values in zip(("observed", "expected"), epochs.T, strict=False):
        if np.ptp(values) <= 1e-9 * np.abs(values).max():
            return f"the {name} value never varies"
    if abs(np.corrcoef(epochs[:, :2].T)[0, 1]) > 0.999:
        return "the observed and expected values are collinear"
    return None


def lag_effects(runs: Sequence[Run], duration: float, everyone: Sequence[str] = ()) -> Effects:
    """Each participant's standardised coefficients from 0 to `duration` seconds after the onsets."""
    by_subject: dict[str, list[Run]] = {}
    for run in runs:
        by_subject.setdefault(run.subject, []).append(run)
    if not runs:
        raise InputError("No participant has both a series and trials.")
    step = min(np.median(np.diff(run.times)) for run in runs) / UPSAMPLING
    lags = np.arange(np.ceil(duration / step) + 1) * step
    betas, subjects, trials = [], [], []
    for subject, own in by_subject.items():
        epochs = np.vstack([_epochs(run, lags) for run in own])
        row = {"subject": subject, "trials": len(epochs), "left_out": _obstacle(epochs)}
        if row["left_out"] is None:
            scores = (epochs - epochs.mean(axis=0)) / epochs.std(axis=0)
            betas.append(np.linalg.lstsq(scores[:, :2], scores[:, 2:])[0])
            observed, expected = epochs[:, :2].T
            values = {"observed": observed, "expected": expected, "error": observed - expected}
            with np.errstate(invalid="ignore"):
                r = np.corrcoef(list(values.values()))
            row |= {"r_observed_expected": r[0, 1], "r_observed_error": r[0, 2], "r_expected_error": r[1, 2]}
            row |= {"sd_ratio": expected.std() / observed.std()}
            trials.append(pd.DataFrame({"subject": subject} | values))
        subjects.append(row)
    subjects += [{"subject": x, "trials": 0, "left_out": "no series"} for x in everyone if x not in by_subject]
    if len(betas) < 2:
        reasons = "; ".join(sorted({str(row["left_out"]) for row in subjects if row["left_out"]}))
        raise InputError(f"The time-course test needs at least 2 participants, but has {len(betas)}. {reasons}")
    return Effects(lags, np.array(betas), pd.DataFrame(subjects), pd.concat(trials, ignore_index=True))
