"""A mixture of normal distributions for each unit's draws, fitted to all units at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from latentbold.models.sampling.approximation import BATCH

ITERATIONS = 10
EVEN_SHARE = 0.2
"""Of a mixture, spread evenly over its bumps. A proposal that is too thin anywhere holds the chain there."""
DEGREES = 4
"""Of the t distributions that the sampler puts in place of the normal ones."""


@dataclass(frozen=True)
class Mixtures:
    """Each array starts with the axes unit and bump, a bump being one of the normal distributions."""

    share: np.ndarray
    centre: np.ndarray
    covariance: np.ndarray

    @classmethod
    def spherical(cls, n_units: int, n_slots: int, variance: float) -> Self:
        """One bump, at zero."""
        covariance = np.tile(variance * np.eye(n_slots), (n_units, 1, 1, 1))
        return cls(np.ones((n_units, 1)), np.zeros((n_units, 1, n_slots)), covariance)

    def blend(self, other: Self, share: np.ndarray) -> Self:
        """These mixtures, with a share of each unit's given to the other."""
        return type(self)(
            share=np.hstack([(1 - share[:, None]) * self.share, share[:, None] * other.share]),
            centre=np.hstack([self.centre, other.centre]),
            covariance=np.hstack([self.covariance, other.covariance]),
        )

    def mapped(self, matrix: np.ndarray) -> Self:
        """The mixtures of matrix @ x, with a matrix per unit."""
        return type(self)(self.share, self.centre @ matrix.mT, matrix[:, None] @ self.covariance @ matrix.mT[:, None])

    def log_density(self, points: np.ndarray) -> np.ndarray:
        """Up to a constant, with the heavy tails of the sampler's jumps, at points by unit, slot and point."""
        whitening = np.linalg.inv(np.linalg.cholesky(self.covariance))
        height = self.share * np.linalg.det(whitening)
        exponent = -(DEGREES + points.shape[1]) / 2
        density = np.zeros(points[:, 0].shape)
        for bump in range(height.shape[1]):
            residual = whitening[:, bump] @ (points - self.centre[:, bump, :, None])
            distance = np.einsum("usp,usp->up", residual, residual)
            density += height[:, bump, None] * (1 + distance / DEGREES) ** exponent
        return np.log(density + np.finfo(float).tiny)


def fit_mixtures(draws: np.ndarray, n_bumps: int, rng: np.random.Generator) -> tuple[Mixtures, np.ndarray]:
    """From whitened draws by unit, slot and draw. Also each mixture's Fisher information.

    That is the inverse covariance for one normal, and for distant modes the curvature within them.
    """
    n_units, n_slots, n_draws = draws.shape
    n_batches = min(n_units, 1 + n_units * n_draws * (n_slots + 1) ** 2 // BATCH)
    fits = [_fit(draws[units], n_bumps, rng) for units in np.array_split(range(n_units), n_batches)]
    share, centre, covariance, information = map(np.concatenate, zip(*fits, strict=True))
    share = (1 - EVEN_SHARE) * share + EVEN_SHARE / n_bumps
    return Mixtures(share, centre, covariance), information


def _fit(draws: np.ndarray, n_bumps: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Expectation-maximisation."""
    n_units, n_slots, n_draws = draws.shape
    # With a leading 1, a point's outer product gives the count, sum and squares, and any quadratic is linear in it.
    lifted = np.concatenate([np.ones((n_units, 1, n_draws)), draws], axis=1)
    products = (lifted[:, :, None] * lifted[:, None]).reshape(n_units, -1, n_draws)

    membership = _first_membership(draws, n_bumps, rng)
    for _ in range(ITERATIONS):
        sums = membership @ products.mT
        share, centre, covariance = _moments(sums.reshape(n_units, n_bumps, n_slots + 1, n_slots + 1))
        precision = np.linalg.inv(covariance)
        to_residual = np.concatenate([-centre[..., None], np.broadcast_to(np.eye(n_slots), precision.shape)], axis=3)
        quadratic = -0.5 * to_residual.mT @ precision @ to_residual
        quadratic[..., 0, 0] += np.log(share) - 0.5 * np.linalg.slogdet(covariance)[1]
        log_density = quadratic.reshape(n_units, n_bumps, -1) @ products
        membership = np.exp(log_density - log_density.max(axis=1, keepdims=True))
        membership /= membership.sum(axis=1, keepdims=True)
    score = np.einsum("ubd,ubsd->usd", membership, precision @ to_residual @ lifted[:, None])
    information = score @ score.mT / n_draws
    return share, centre, covariance, information


def _moments(sums: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bump's share, centre and covariance, from the sums of its points' products."""
    n_slots = sums.shape[-1] - 1
    count = sums[..., 0, 0] + 1e-9
    centre = sums[..., 0, 1:] / count[..., None]
    scatter = sums[..., 1:, 1:] - centre[..., None] * sums[..., None, 0, 1:]
    # A bump with few draws takes the typical shape.
    typical = scatter.sum(axis=1) / count.sum(axis=1)[:, None, None] + 1e-4 * np.eye(n_slots)
    borrowed = n_slots + 2
    covariance = (scatter + borrowed * typical[:, None]) / (count + borrowed)[..., None, None]
    return count / count.sum(axis=1, keepdims=True), centre, covariance


def _first_membership(draws: np.ndarray, n_bumps: int, rng: np.random.Generator) -> np.ndarray:
    """Each draw goes to the nearest of some draws that lie far apart, so that a small, distant mode gets a bump."""
    units = np.arange(len(draws))
    distances: list[np.ndarray] = []
    for _ in range(n_bumps):
        odds = np.min(distances, axis=0) ** 1.5 if distances else np.ones_like(draws[:, 0])
        seed = (odds / rng.exponential(size=odds.shape)).argmax(axis=1)
        distances.append(np.square(draws - draws[units, :, seed][..., None]).sum(axis=1))
    return (np.argmin(distances, axis=0)[:, None] == np.arange(n_bumps)[:, None]).astype(float)
