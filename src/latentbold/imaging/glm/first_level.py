"""The first-level model: generalised least squares with one noise model for all voxels, as in SPM12."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import linalg, special

from latentbold.core.errors import InputError
from latentbold.imaging.glm.design import Decomposition, Design, residual_df
from latentbold.imaging.glm.drift import WhitenedDrift, drifts_of
from latentbold.imaging.glm.noise import reml, whitening_matrices
from latentbold.imaging.runs.series import VOXELS_AT_ONCE, Series, sums_of_squares, voxel_blocks
from latentbold.imaging.space.banded import Banded
from latentbold.imaging.space.random_field import estimate_fwhm, sampled_images

_POOLING_P = 0.001
POOLED_VALUES = 10**8
"""Of one run. More would cost time with the square of its length, and hardly change two hyperparameters."""


@dataclass(frozen=True, eq=False)
class Fit:
    """A fitted model. Lists have one entry per run; `betas` are columns by voxels, in the units of the scaled runs."""

    designs: Sequence[Design]
    betas: list[np.ndarray]
    covariances: list[np.ndarray]
    residual_variance: np.ndarray
    df: int
    whitening: list[np.ndarray]
    hyperparameters: list[np.ndarray]
    pooled_voxels: int

    def effect(self, weights: Sequence[np.ndarray]) -> np.ndarray:
        return np.sum([w[w != 0] @ betas[w != 0] for w, betas in zip(weights, self.betas, strict=True)], axis=0)

    def _unscaled(self, a: Sequence[np.ndarray], b: Sequence[np.ndarray]) -> float:
        return sum(left @ covariance @ right for left, covariance, right in zip(a, self.covariances, b, strict=True))

    def variance(self, weights: Sequence[np.ndarray]) -> np.ndarray:
        return self.residual_variance * self._unscaled(weights, weights)

    def t(self, weights: Sequence[np.ndarray]) -> np.ndarray:
        return self.effect(weights) / np.sqrt(self.variance(weights))

    def f(self, rows: Sequence[Sequence[np.ndarray]]) -> tuple[np.ndarray, int]:
        """F for several contrasts at once, and its numerator's degrees of freedom."""
        covariance = np.array([[self._unscaled(a, b) for a in rows] for b in rows])
        spread = np.sqrt(np.diag(covariance))
        inverse, rank = linalg.pinvh(covariance / np.outer(spread, spread), rtol=1e-10, return_rank=True)
        effects = np.array([self.effect(row) for row in rows]) / spread[:, None]
        return (effects * (inverse @ effects)).sum(axis=0) / rank / self.residual_variance, rank


def _pooled_covariances(series: Series, designs: Sequence[Design]) -> tuple[list[np.ndarray], list[np.ndarray], int]:
    """Per run the scans' covariance over the voxels that respond, and a basis of its effects; then their count."""
    drifts = drifts_of(series, [design.drift for design in designs])
    spans = [Decomposition.of(design).basis for design in designs]
    bases = [np.hstack([design.drift, span]) for design, span in zip(designs, spans, strict=True)]
    rank = sum(span.shape[1] for span in spans)
    df, tested = sum(map(len, bases)) - rank, max(rank - len(designs), 1)
    explained = np.zeros(series.runs[0].shape[1])
    for voxels, runs in voxel_blocks(series):
        for run, span, drift in zip(runs, spans, drifts, strict=True):
            explained[voxels] += sums_of_squares(span.T @ run - np.outer(span.sum(axis=0), drift.mean[voxels]))
    residual = np.sum([drift.rest for drift in drifts], axis=0) - explained
    responds = (residual > 0) & (explained / tested > special.fdtri(tested, df, 1 - _POOLING_P) * residual / df)
    # Where nothing responds SPM stops with an error; all voxels then stand in.
    pooled = np.flatnonzero(responds if responds.any() else residual > 0)
    if not len(pooled):
        raise InputError("The model explains the data perfectly, so their noise cannot be estimated.")
    used = pooled[:: math.ceil(len(pooled) * max(map(len, bases)) / POOLED_VALUES)]
    spreads = np.sqrt(residual[used] / df)
    samples = [_covariance(run, used, spreads / scale) for run, scale in zip(series.runs, series.scales, strict=True)]
    return samples, bases, len(pooled)


def _covariance(run: np.ndarray, voxels: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Between scans, over these voxels in units of their `spreads`."""
    total, step = np.zeros((len(run), len(run))), 4 * VOXELS_AT_ONCE
    for start in range(0, len(voxels), step):
        block = np.array([scan.take(voxels[start : start + step]) for scan in run])
        block -= block.mean(axis=0)
        block /= spreads[start : start + step].astype(np.float32)
        total += block @ block.T
    return total / len(voxels)


def estimate_noise(
    series: Series, designs: Sequence[Design], *, ar1: bool = True
) -> tuple[list[np.ndarray], list[np.ndarray], int]:
    """Per run the whitening matrix and the noise model's hyperparameters; then the number of voxels behind them."""
    scans = [len(run) for run in series.runs]
    if not ar1:
        return [np.eye(n) for n in scans], [], 0
    samples, bases, pooled = _pooled_covariances(series, designs)
    hyperparameters = [reml(sample, basis) for sample, basis in zip(samples, bases, strict=True)]
    return whitening_matrices(hyperparameters, scans), hyperparameters, pooled


def fit_glm(series: Series, designs: Sequence[Design], *, ar1: bool = True) -> Fit:
    """Fit one design per run. The series is left as it is, so call this once for each model."""
    whitening, hyperparameters, pooled = estimate_noise(series, designs, ar1=ar1)
    parts = [Decomposition.of(design, matrix) for design, matrix in zip(designs, whitening, strict=True)]
    drifts = list(map(WhitenedDrift, drifts_of(series, [design.drift for design in designs]), whitening))
    bands = [Banded(matrix) for matrix in whitening]
    solvers = [part.to_betas for part in parts]
    count = series.runs[0].shape[1]
    betas, squares = [np.empty((len(solver), count), np.float32) for solver in solvers], np.zeros(count)
    for voxels, runs in voxel_blocks(series):
        for index, run in enumerate(runs):
            whitened = bands[index] @ run
            coordinates, slow = parts[index].basis.T @ whitened, drifts[index].coordinates(run, voxels)
            betas[index][:, voxels] = solvers[index] @ coordinates
            squares[voxels] += sums_of_squares(whitened) - sums_of_squares(coordinates) - sums_of_squares(slow)
    df = residual_df(designs)
    return Fit(designs, betas, [s @ s.T for s in solvers], squares / df, df, whitening, hyperparameters, pooled)


def residual_fwhm(fit: Fit, series: Series) -> np.ndarray:
    """The smoothness of the residuals along each axis, in voxels."""
    scans = [len(run) for run in series.runs]
    chosen = np.zeros(sum(scans), bool)
    chosen[sampled_images(sum(scans))] = True
    operators = []
    for design, whitening, rows in zip(fit.designs, fit.whitening, np.split(chosen, np.cumsum(scans)), strict=False):
        basis, filtered = Decomposition.of(design, whitening).basis, design.filtered(whitening)
        operators.append(filtered[rows] - basis[rows] @ (basis.T @ filtered))
    residuals = np.empty((chosen.sum(), len(fit.residual_variance)), np.float32)
    for voxels, runs in voxel_blocks(series):
        block = np.vstack([operator @ run for operator, run in zip(operators, runs, strict=True)])
        residuals[:, voxels] = block / np.sqrt(fit.residual_variance[voxels])
    return estimate_fwhm(residuals, series.mask, sum(scans) / fit.df)
