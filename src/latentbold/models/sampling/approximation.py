"""A normal approximation to each unit's likelihood, which sets the Gibbs sampler's coordinates z."""

from dataclasses import dataclass
from typing import Self

import numpy as np

BATCH = 2_000_000
"""Numbers in the largest intermediate array."""


@dataclass(frozen=True)
class Population:
    """The prior of the units' components, after any axis of draws."""

    mean: np.ndarray
    """By unit and slot."""
    sd: np.ndarray
    """By slot."""

    @classmethod
    def standard(cls, n_units: int, n_slots: int) -> Self:
        return cls(np.zeros((n_units, n_slots)), np.ones(n_slots))

    @property
    def precision(self) -> np.ndarray:
        """With an axis for the units, who share it."""
        return np.eye(self.sd.shape[-1]) / self.sd[..., None, None, :] ** 2

    def summary(self, quantile: float) -> Self:
        """One population for these draws, with this quantile of their SDs."""
        return type(self)(self.mean.mean(axis=0), np.quantile(self.sd, quantile, axis=0))

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Up to a constant, at points by unit, slot and point."""
        return -0.5 * np.square((points - self.mean[..., None]) / self.sd[:, None]).sum(axis=1)


@dataclass(frozen=True)
class Approximation:
    """Each unit's log-likelihood, roughly: slope @ b - b @ curvature @ b / 2. The first axis is the unit."""

    curvature: np.ndarray
    slope: np.ndarray

    @classmethod
    def flat(cls, n_units: int, n_slots: int) -> Self:
        return cls(np.zeros((n_units, n_slots, n_slots)), np.zeros((n_units, n_slots)))

    @classmethod
    def behind(cls, mean: np.ndarray, information: np.ndarray, population: Population) -> Self:
        """The likelihoods that turn the population into posteriors with this mean and Fisher information."""
        scales = np.outer(population.sd, population.sd)
        values, vectors = np.linalg.eigh(information * scales)
        # The prior accounts for 1 in each direction. Noise can leave less than nothing for the data.
        added = (values - 1).clip(0)
        curvature = (vectors * added[:, None]) @ vectors.mT / scales
        slope = np.matvec(curvature + population.precision, mean) - np.matvec(population.precision, population.mean)
        return cls(curvature, slope)

    def frame(self, population: Population) -> tuple[np.ndarray, np.ndarray]:
        """The root and centre with which z = root.T @ (b - centre) in this population."""
        precision = self.curvature + population.precision
        pull = self.slope + np.matvec(population.precision, population.mean)
        return np.linalg.cholesky(precision), np.linalg.solve(precision, pull[..., None])[..., 0]

    def carry(self, component: np.ndarray, source: Population, target: Population) -> np.ndarray:
        """Draws by draw, unit and slot, with their z kept, in one other population: by unit, slot and draw."""
        n_draws, n_units, n_slots = component.shape
        z = np.empty((n_units, n_slots, n_draws))
        for draws in np.array_split(range(n_draws), 1 + component.size * n_slots // BATCH):
            root, centre = self.frame(Population(source.mean[draws], source.sd[draws]))
            z[..., draws] = np.einsum("duji,duj->uid", root, component[draws] - centre)
        root, centre = self.frame(target)
        return centre[..., None] + np.linalg.inv(root.mT) @ z
