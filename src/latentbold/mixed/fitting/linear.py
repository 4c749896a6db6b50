"""The profiled deviance of a linear mixed model and its gradient, from cross-products within each cluster.

The rows are read once. After that a step of the optimiser costs the same whatever the number of trials.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from latentbold.mixed.fitting.blocks import RandomBlock
from latentbold.mixed.fitting.optimum import Estimates, Optimum, jacobian, minimise, sampling_covariance
from latentbold.mixed.fitting.random_structure import RandomStructure


@dataclass(frozen=True)
class _Moments:
    """Cross-products of Z, the local effects' columns, and W = [shared effects, X, y], with [X, y] orthonormal."""

    zz: np.ndarray  # clusters x local x local
    zw: np.ndarray  # clusters x local x W
    ww: np.ndarray
    triangle: np.ndarray  # carries the orthonormal columns back to [X, y]


class LinearModel:
    log_constant = 0.0  # The deviance is minus twice the whole log-likelihood.

    def __init__(self, fixed: np.ndarray, outcome: np.ndarray, blocks: Sequence[RandomBlock]) -> None:
        self.structure = structure = RandomStructure(blocks)
        self.n = len(outcome)
        basis, self._triangle = np.linalg.qr(np.column_stack([fixed, outcome]))
        self._random = structure.cross_products()
        self._mixed = structure.matrix(structure.values).T @ basis

    def _moments(self, columns: np.ndarray) -> _Moments:
        structure = self.structure
        rotation, triangle = np.linalg.qr(self._triangle[:, [*columns, -1]])
        local, shared = structure.split(np.hstack([self._random, self._mixed @ rotation]))
        ww = np.eye(structure.shared + len(triangle))
        ww[: structure.shared] = shared[:, structure.local :]
        ww[:, : structure.shared] = shared[:, structure.local :].T
        return _Moments(local[..., : structure.local].copy(), local[..., structure.local :].copy(), ww, triangle)

    def _evaluate(self, moments: _Moments, reml: bool, theta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        """The deviance, its gradient, and the Cholesky factor of [X, y]' V^-1 [X, y]."""
        q, r = self.structure.local, self.structure.shared
        width = len(moments.ww)
        factor = self.structure.expand(theta)
        local = factor[:q, :q]

        # Eliminate each cluster's effects.
        zz_factor = moments.zz @ local
        precision = local.T @ zz_factor + np.eye(q)
        # Solved for directly: through an inverse, large variances would leave only rounding error in `reduced`.
        solved = np.linalg.solve(precision, local.T @ np.concatenate([moments.zz, moments.zw], axis=2))
        modes = solved[..., q:]
        reduced = moments.ww - moments.zw.reshape(-1, width).T @ (local @ modes).reshape(-1, width)

        # What is left is one penalised least-squares problem in the shared and the fixed effects.
        scaling = np.eye(width)
        scaling[:r, :r] = factor[q:, q:]
        half = reduced @ scaling
        system = scaling.T @ half
        system[range(r), range(r)] += 1
        root = np.linalg.cholesky(system)
        weights = np.zeros(width)
        weights[: width - 1 if reml else r] = 1
        weights[-1] = dof = self.n - reml * (width - r - 1)
        deviance = np.linalg.slogdet(precision)[1].sum() + 2 * weights @ np.log(root.diagonal())
        deviance += dof * (1 + np.log(2 * np.pi / dof))
        deviance += 2 * weights[r:] @ np.log(np.abs(moments.triangle.diagonal()))

        inverse = np.linalg.inv(root)
        by_system = (inverse.T * weights) @ inverse
        residual = moments.zw - zz_factor @ modes
        pulled = residual.reshape(-1, width) @ (scaling @ by_system)
        gradient = np.zeros_like(factor)
        gradient[:q, :q] = (solved[..., :q].mT - (pulled @ scaling.T).reshape(modes.shape) @ modes.mT).sum(axis=0)
        gradient[q:, q:] = half[:r] @ by_system[:, :r]
        return float(deviance), 2 * self.structure.contract(gradient), root[r:, r:]

    def _objective(self, moments: _Moments, reml: bool, theta: np.ndarray) -> tuple[float, np.ndarray]:
        try:
            return self._evaluate(moments, reml, theta)[:2]
        except np.linalg.LinAlgError:  # The residual has vanished in rounding; the other starts decide.
            return np.nan, np.zeros_like(theta)

    def fit(self, columns: np.ndarray, thetas: Sequence[np.ndarray] = (), reml: bool = False) -> Optimum:
        """Fit with these columns of the fixed effects, starting also from `thetas`."""
        objective = partial(self._objective, self._moments(columns), reml)
        return minimise(objective, [0.5 * self.structure.identity, *thetas], self.structure.clusters)

    def estimates(self, full: Optimum) -> Estimates:
        """REML estimates, with Satterthwaite's degrees of freedom."""
        columns = np.arange(len(self._triangle) - 1)
        moments, dof = self._moments(columns), self.n - len(columns)
        theta = self.fit(columns, [full.point], reml=True).point

        def solve(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
            upper = self._evaluate(moments, True, theta)[2].T @ moments.triangle
            inverse, variance = np.linalg.inv(upper[:-1, :-1]), upper[-1, -1] ** 2 / dof
            return inverse @ upper[:-1, -1], variance * inverse @ inverse.T, variance

        beta, covariance, variance = solve(theta)
        sensitivity = jacobian(lambda point: solve(point)[1], theta)
        uncertainty = sampling_covariance(partial(self._objective, moments, True), theta)

        def satterthwaite(contrasts: np.ndarray) -> np.ndarray:
            slopes = ((contrasts @ sensitivity) * contrasts).sum(-1) / ((contrasts @ covariance) * contrasts).sum(-1)
            # The residual variance is profiled out; given theta, its logarithm has variance 2 / dof.
            return 2 / (((uncertainty @ slopes) * slopes).sum(0) + 2 / dof)

        return Estimates(beta, covariance, satterthwaite, theta, variance)
