"""The Laplace deviance of a logistic mixed model, as in lme4's glmer, and its exact gradient."""

from collections.abc import Sequence
from itertools import combinations_with_replacement

import numpy as np
import pandas as pd
from scipy.special import expit

from latentbold.errors import InputError
from latentbold.mixed.blocks import RandomBlock
from latentbold.mixed.layout import Layout, whitener
from latentbold.mixed.optimum import Estimates, Optimum, minimise, sampling_covariance


class _Curvature:
    """H = I + U' W U, the curvature in the random effects, with the local blocks eliminated first."""

    def __init__(self, layout: Layout, values: np.ndarray, weights: np.ndarray) -> None:
        self.layout, q = layout, layout.local
        local, shared = layout.split(layout.cross_products(values, values * weights[:, None]))
        self._blocks = local[..., :q] + np.eye(q)
        self._local_inverse = np.linalg.inv(self._blocks)
        self._coupling = self._local_inverse @ local[..., q:]
        self._schur = shared[:, q:] + np.eye(layout.shared)
        self._schur -= np.tensordot(local[..., q:], self._coupling, axes=([0, 1], [0, 1]))

    def log_determinant(self) -> float:
        return np.linalg.slogdet(self._blocks)[1].sum() + np.linalg.slogdet(self._schur)[1]

    def solve(self, vector: np.ndarray) -> np.ndarray:
        local, shared = self.layout.split(vector[:, None])
        shared = np.linalg.solve(self._schur, shared - (self._coupling.mT @ local).sum(axis=0))
        return np.concatenate([(self._local_inverse @ local - self._coupling @ shared).ravel(), shared.ravel()])

    def solve_rows(self, values: np.ndarray) -> np.ndarray:
        """H^-1 times each row of U, at that row's own effects."""
        layout = self.layout
        shared = np.linalg.inv(self._schur)
        between = -self._coupling @ shared
        local = np.concatenate([self._local_inverse - between @ self._coupling.mT, between], axis=2)
        inverse = np.vstack([local.reshape(-1, local.shape[2]), np.pad(shared, [(0, 0), (layout.local, 0)])])
        result = np.zeros_like(values)
        for a, b in combinations_with_replacement(np.argsort(~layout.is_local), 2):
            entry = inverse[layout.index[:, a], layout.position[:, b]]
            result[:, a] += entry * values[:, b]
            if a != b:
                result[:, b] += entry * values[:, a]
        return result


class LogisticModel:
    def __init__(self, fixed: np.ndarray, outcome: np.ndarray, blocks: Sequence[RandomBlock]) -> None:
        # Rows that share all predictors and groups merge into one binomial count.
        keys = pd.DataFrame(np.column_stack([fixed, *(b.values for b in blocks), *(b.groups for b in blocks)]))
        cell = keys.groupby(list(keys.columns), sort=False).ngroup().to_numpy()
        first = np.unique(cell, return_index=True)[1]
        self._trials, self._successes = np.bincount(cell), np.bincount(cell, outcome)
        self._fixed = fixed[first]
        self.layout = Layout([RandomBlock(block.values[first], block.groups[first]) for block in blocks])
        self._modes = np.zeros(self.layout.size)

    def _misfit(self, eta: np.ndarray, modes: np.ndarray) -> float:
        softplus = np.maximum(eta, 0) + np.log1p(np.exp(-np.abs(eta)))
        return 2 * (self._trials * softplus - self._successes * eta).sum() + modes @ modes

    def _objective(self, fixed: np.ndarray, point: np.ndarray) -> tuple[float, np.ndarray]:
        layout = self.layout
        theta, beta = np.split(point, [len(layout.identity)])
        values = layout.values @ layout.factor(theta)
        random, offset = layout.matrix(values), fixed @ beta

        # Newton's method for the conditional modes, from those of the last call unless zero is better.
        modes = min(self._modes, np.zeros(layout.size), key=lambda u: self._misfit(offset + random @ u, u))
        eta = offset + random @ modes
        misfit = self._misfit(eta, modes)
        for _ in range(100):
            mean = expit(eta)
            residual, weights = self._successes - self._trials * mean, self._trials * mean * (1 - mean)
            curvature = _Curvature(layout, values, weights)
            step = curvature.solve(residual @ random - modes)
            if np.abs(step).max() < 1e-9:
                break
            change = random @ step
            while (lower := self._misfit(eta + change, modes + step)) > misfit * (1 + 1e-12) + 1e-9:
                step, change = step / 2, change / 2
            modes, eta, misfit = modes + step, eta + change, lower
        else:
            return np.nan, np.zeros_like(point)
        self._modes = modes

        # The determinant depends on the parameters through the weights too, and so through the modes.
        solved = curvature.solve_rows(values)
        by_weights = np.einsum("ij,ij->i", solved, values) * weights * (1 - 2 * mean)
        adjoint = curvature.solve(by_weights @ random)
        by_eta = by_weights - weights * (random @ adjoint) - 2 * residual
        by_values = by_eta[:, None] * modes[layout.index] + residual[:, None] * adjoint[layout.index]
        by_factor = layout.values.T @ (by_values + 2 * weights[:, None] * solved)
        gradient = np.concatenate([by_factor[layout.rows, layout.columns], by_eta @ fixed])
        return misfit + curvature.log_determinant(), gradient

    def _plain_regression(self, fixed: np.ndarray) -> np.ndarray:
        """Coefficients without random effects. They diverge exactly when the predictors separate the outcomes."""
        beta = np.zeros(fixed.shape[1])
        for _ in range(25):
            mean = expit(fixed @ beta)
            information = (fixed.T * (self._trials * mean * (1 - mean))) @ fixed
            step = np.linalg.solve(
                information + 1e-12 * np.eye(len(beta)), (self._successes - self._trials * mean) @ fixed
            )
            beta += step
            if np.abs(step).max(initial=0) < 1e-6:
                return beta
        raise InputError(
            "The predictors separate the two outcomes: in some condition or range only one outcome occurs, so its "
            "log odds are infinite. Merge that condition with another, or drop the term."
        )

    def fit(self, columns: np.ndarray, thetas: Sequence[np.ndarray] = ()) -> Optimum:
        """Fit with these columns of the fixed effects, starting also from `thetas`."""
        fixed = self._fixed[:, columns] @ whitener(self._fixed[:, columns])
        beta = self._plain_regression(fixed)
        starts = [np.concatenate([theta, beta]) for theta in (0.5 * self.layout.identity, *thetas)]
        return minimise(lambda point: self._objective(fixed, point), starts, self.layout.clusters)

    def estimates(self, full: Optimum) -> Estimates:
        """Maximum-likelihood estimates, with standard errors from the Hessian in all parameters."""
        back, k = whitener(self._fixed), len(self.layout.identity)
        fixed = self._fixed @ back
        covariance = sampling_covariance(lambda point: self._objective(fixed, point), full.point)[k:, k:]
        return Estimates(
            back @ full.point[k:], back @ covariance @ back.T, lambda c: np.full(len(c), np.inf), full.point[:k], None
        )
