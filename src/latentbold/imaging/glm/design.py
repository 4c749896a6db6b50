"""Design matrices by SPM12's conventions: microtime, the canonical response, modulators and the cosine filter."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.imaging.glm.contrasts import BASIS_SUFFIXES
from latentbold.imaging.runs.timing import MICROTIME, RESPONSE_SECONDS, Condition, Timing, cosines

CONSTANT = "constant"
RANK_TOLERANCE = 1e-8
IMPRECISE = 10
"""Runs weigh alike in a contrast, so one whose standard error is this many times another's would swamp it."""
_ROUNDING = 4 * float(np.finfo(np.float32).eps)


@dataclass(frozen=True, eq=False)
class Design:
    """One run's model. The matrix holds `task` columns, then confounds, then the constant; `drift` is filtered out."""

    matrix: pd.DataFrame
    task: tuple[str, ...]
    drift: np.ndarray

    def filtered(self, values: np.ndarray) -> np.ndarray:
        return values - self.drift @ (self.drift.T @ values)

    @property
    def nuisance(self) -> "Design":
        return replace(self, matrix=self.matrix.drop(columns=list(self.task)), task=())

    def hides(self, columns: pd.DataFrame) -> pd.Series:
        """Whether the confounds leave next to nothing of each column, as of an event in scrubbed volumes."""
        filtered = self.filtered((columns - columns.mean()).to_numpy(float))
        basis = Decomposition.of(self.nuisance).basis
        left = np.linalg.norm(filtered - basis @ (basis.T @ filtered), axis=0)
        return pd.Series(IMPRECISE * left < np.linalg.norm(filtered, axis=0), columns.columns)


def hrf(dt: float, delay: float = 0, dispersion: float = 1) -> np.ndarray:
    times = (np.arange(math.floor(RESPONSE_SECONDS / dt) + 1) * dt - delay).clip(0)

    def gamma(shape: float, scale: float) -> np.ndarray:
        return (times / scale) ** (shape - 1) * np.exp(-times / scale) / (scale * math.gamma(shape))

    response = gamma(6 / dispersion, dispersion) - gamma(16, 1) / 6
    return response / response.sum()


def basis_functions(dt: float, derivatives: int = 0) -> np.ndarray:
    """The canonical response, then its time and dispersion derivatives, as columns."""
    canonical = hrf(dt)
    columns = [canonical, canonical - hrf(dt, delay=1), (canonical - hrf(dt, dispersion=1.01)) / 0.01]
    return orthogonalized(np.column_stack(columns[: derivatives + 1]))


def orthogonalized(columns: np.ndarray) -> np.ndarray:
    """Each column's residual on the earlier ones; exactly zero where nothing is left."""
    result = columns.astype(float)
    for index in range(1, result.shape[1]):
        earlier, column = result[:, :index], result[:, index]
        residual = column - earlier @ np.linalg.lstsq(earlier, column)[0]
        result[:, index] = residual * (np.linalg.norm(residual) > RANK_TOLERANCE * np.linalg.norm(column))
    return result


def neural_inputs(
    condition: Condition, timing: Timing, *, orthogonalize: bool = False, center: bool = True
) -> pd.DataFrame:
    """The boxcar and each modulator in microtime, starting `timing.lead` bins before the first scan."""
    weights = np.column_stack([np.ones(len(condition.onsets)), *condition.modulators.values()])
    # Many programs log in single precision, whose rounding must not pass for a modulator's variation.
    constant = np.ptp(weights, axis=0) <= _ROUNDING * np.abs(weights[0])
    weights[:, constant] = weights[0, constant]
    if orthogonalize:
        weights = orthogonalized(weights)
    elif center:
        for index in range(1, weights.shape[1]):
            weights[:, index] = orthogonalized(weights[:, [0, index]])[:, 1]
    # SPM rounds halves up, and fills both end bins.
    starts = np.floor(condition.onsets / timing.dt + 0.5).astype(int) + timing.lead
    stops = starts + np.floor(condition.durations / timing.dt + 0.5).astype(int) + 1
    if condition.impulses or not condition.durations.any():
        seconds = (stops - starts) * timing.dt
        weights /= np.where(condition.durations == 0, timing.dt, np.minimum(seconds, 1))[:, None]
    inputs = np.zeros((timing.bins, weights.shape[1]))
    for start, stop, weight in zip(starts.clip(0), stops.clip(0), weights, strict=True):
        inputs[start:stop] += weight
    return pd.DataFrame(inputs, columns=[condition.name, *(f"{condition.name}:{m}" for m in condition.modulators)])


def convolved(neural: np.ndarray, response: np.ndarray, timing: Timing) -> np.ndarray:
    """A microtime series convolved with a response function and read at the scans' times."""
    bold = np.convolve(neural, response)
    positions = timing.lead + np.arange(timing.scans) * MICROTIME + timing.sampled_at / timing.dt
    return np.interp(positions, np.arange(len(bold)), bold)


def task_regressors(
    conditions: Iterable[Condition],
    timing: Timing,
    *,
    derivatives: int = 0,
    orthogonalize: bool = False,
    center: bool = True,
) -> pd.DataFrame:
    """Columns named `condition`, `condition:modulator` and the like. Those that are zero throughout are left out."""
    basis = basis_functions(timing.dt, derivatives)
    columns: dict[str, np.ndarray] = {}
    for condition in conditions:
        inputs = neural_inputs(condition, timing, orthogonalize=orthogonalize, center=center)
        blocks = [np.column_stack([convolved(u, b, timing) for b in basis.T]) for u in inputs.to_numpy().T]
        values = orthogonalized(np.hstack(blocks)) if orthogonalize else np.hstack([orthogonalized(b) for b in blocks])
        names = [name + suffix for name in inputs for suffix in BASIS_SUFFIXES[: derivatives + 1]]
        columns |= {name: column for name, column in zip(names, values.T, strict=True) if column.any()}
    return pd.DataFrame(columns, index=range(timing.scans))


def run_design(task: pd.DataFrame, confounds: pd.DataFrame | None, timing: Timing, high_pass: float | None) -> Design:
    """Complete any task columns with centred confounds, the constant and a high-pass filter of that many seconds."""
    parts = [task] if confounds is None else [task, (confounds - confounds.mean()).reset_index(drop=True)]
    matrix = pd.concat([*parts, pd.DataFrame({CONSTANT: np.ones(timing.scans)})], axis=1)
    for name in matrix.columns[matrix.columns.duplicated()]:
        raise InputError(
            f"Two columns of the design would be named '{name}'. Rename that event, and select its `rows`."
        )
    return Design(matrix, tuple(task.columns), cosines(timing.scans, range(1, timing.drifts(high_pass) + 1)))


@dataclass(frozen=True, eq=False)
class Decomposition:
    """A filtered design's SVD. Columns are scaled first, so that their units do not decide the rank."""

    basis: np.ndarray
    singular: np.ndarray
    rows: np.ndarray
    norms: np.ndarray

    @classmethod
    def of(cls, design: Design, whitening: np.ndarray | None = None) -> "Decomposition":
        values = design.matrix.to_numpy(float)
        norms = np.linalg.norm(values, axis=0)
        norms[norms == 0] = 1
        whitened = values if whitening is None else whitening @ values
        u, s, vt = np.linalg.svd(design.filtered(whitened) / norms, full_matrices=False)
        kept = s > RANK_TOLERANCE * s[0]
        return cls(u[:, kept], s[kept], vt[kept], norms)

    @property
    def to_betas(self) -> np.ndarray:
        """Turns coordinates on `basis` into coefficients; times its transpose it is their unscaled covariance."""
        return self.rows.T / self.singular / self.norms[:, None]

    def can_estimate(self, weights: np.ndarray) -> bool:
        scaled = weights / self.norms
        return bool(np.linalg.norm(scaled - self.rows.T @ (self.rows @ scaled)) <= 1e-6 * np.linalg.norm(scaled))

    def standard_error(self, weights: np.ndarray) -> float:
        """Of a contrast under white noise of unit variance; infinite if it cannot be estimated."""
        return float(np.linalg.norm(weights @ self.to_betas)) if self.can_estimate(weights) else math.inf


def residual_df(designs: Sequence[Design]) -> int:
    return sum(len(d.matrix) - d.drift.shape[1] - len(Decomposition.of(d).singular) for d in designs)


def variance_inflation(design: Design) -> pd.Series:
    """For each task column, how many times the other columns multiply its variance; infinite if they explain it."""
    parts = Decomposition.of(design)
    filtered = design.filtered(design.matrix.to_numpy(float))
    inflation = (parts.to_betas**2).sum(axis=1) * filtered.var(axis=0) * len(filtered)
    estimable = [parts.can_estimate(unit) for unit in np.eye(len(inflation))]
    return pd.Series(np.where(estimable, inflation, np.inf), design.matrix.columns)[list(design.task)]


def contrast_weights(designs: Sequence[Design], terms: dict[str, float]) -> list[np.ndarray] | None:
    """Each run's weights for a contrast averaged over the runs that can estimate it, or None if it cannot be had.

    Where no one run holds all terms, as when conditions differ between runs, each term is averaged over its own runs.
    """
    parts = [Decomposition.of(design) for design in designs]
    hidden = [design.hides(design.matrix[list(design.task)]) for design in designs]
    visible = [set(design.matrix) - set(own.index[own]) for design, own in zip(designs, hidden, strict=True)]

    def averaged(wanted: dict[str, float]) -> list[np.ndarray] | None:
        vectors = [np.array([wanted.get(name, 0.0) for name in design.matrix]) for design in designs]
        errors = [
            part.standard_error(vector) if wanted.keys() <= names else math.inf
            for names, part, vector in zip(visible, parts, vectors, strict=True)
        ]
        able = [error < IMPRECISE * min(errors) for error in errors]
        return [vector * ok / sum(able) for vector, ok in zip(vectors, able, strict=True)] if any(able) else None

    if together := averaged(terms):
        return together
    apart = [weights for name, weight in terms.items() if (weights := averaged({name: weight}))]
    return [np.sum(run, axis=0) for run in zip(*apart, strict=True)] if len(apart) == len(terms) else None
