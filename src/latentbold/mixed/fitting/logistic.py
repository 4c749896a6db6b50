"""Fit a logistic mixed model by maximum likelihood."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import gammaln

from latentbold.mixed.fitting.blocks import RandomBlock
from latentbold.mixed.fitting.laplace import Laplace
from latentbold.mixed.fitting.optimum import Estimates, Optimum, minimise, sampling_covariance
from latentbold.mixed.fitting.plain_regression import plain_regression
from latentbold.mixed.fitting.random_structure import RandomStructure, whitener


class LogisticModel:
    def __init__(
        self, fixed: np.ndarray, successes: np.ndarray, blocks: Sequence[RandomBlock], trials: np.ndarray
    ) -> None:
        # Rows that share all groups and predictors merge into one binomial count. The counts are sorted, so that
        # the order of the rows does not change what a bootstrap draws.
        keys = pd.DataFrame(np.column_stack([*(b.groups for b in blocks), fixed, *(b.values for b in blocks)]))
        cell = keys.groupby(list(keys.columns)).ngroup().to_numpy()
        first = np.unique(cell, return_index=True)[1]
        self.trials, self._successes = np.bincount(cell, trials), np.bincount(cell, successes)
        self.fixed = fixed[first]
        self.structure = RandomStructure([RandomBlock(block.values[first], block.groups[first]) for block in blocks])
        self.laplace = Laplace(self.structure, self.trials)
        self._modes = np.zeros((1, self.structure.size))
        # The deviance leaves out the binomial coefficients, which no parameter changes.
        self.log_constant = (gammaln(trials + 1) - gammaln(successes + 1) - gammaln(trials - successes + 1)).sum()

    def _objective(self, fixed: np.ndarray, point: np.ndarray) -> tuple[float, np.ndarray]:
        deviance, gradient, self._modes = self.laplace.evaluate(
            fixed, self._successes[:, None], point[None], self._modes, tolerance=1e-9
        )
        return deviance[0], gradient[0]

    def whitened(self, columns: np.ndarray) -> np.ndarray:
        """These columns of the fixed effects, in the form to which a fit's coefficients belong."""
        return self.fixed[:, columns] @ whitener(self.fixed[:, columns])

    def fit(self, columns: np.ndarray, thetas: Sequence[np.ndarray] = ()) -> Optimum:
        """Fit with these columns of the fixed effects, starting also from `thetas`."""
        fixed = self.whitened(columns)
        beta, _ = plain_regression(fixed, self._successes, self.trials)
        starts = [np.concatenate([theta, beta]) for theta in (0.5 * self.structure.identity, *thetas)]
        return minimise(lambda point: self._objective(fixed, point), starts, self.structure.clusters)

    def estimates(self, full: Optimum) -> Estimates:
        """Maximum-likelihood estimates, with standard errors from the Hessian in all parameters."""
        back, k = whitener(self.fixed), len(self.structure.identity)
        fixed = self.fixed @ back
        covariance = sampling_covariance(lambda point: self._objective(fixed, point), full.point)[k:, k:]
        return Estimates(
            back @ full.point[k:], back @ covariance @ back.T, lambda c: np.full(len(c), np.inf), full.point[:k], None
        )
