"""What the Gibbs sampler proposes for each unit, learnt from earlier draws. stan/engine/gibbs applies it.

A chain that jumps sticks wherever its proposal is much thinner than its target. So a unit's jumps blend

    the core      a mixture that is fitted to its draws
    a wide bump   for the gaps between those
    patches       a mixture that is fitted to the points which those two cover worst, among all that chains have
                  visited. These keep a small mode or a thin tail in reach after it has dropped out of the draws
    the population, which can reach what no chain has seen
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from latentbold.models.sampling.approximation import Approximation, Population
from latentbold.models.sampling.mixtures import Mixtures, fit_mixtures

SEARCH_WALKS, SEARCH_LENGTHS = 0.6, (0.01, 1)
"""While nothing is known, most steps are walks, of any length from a hundredth of the prior's SD."""
SLIDE_LENGTHS = (0.2, 2)
FEWEST_BUMPS, MOST_BUMPS = 2, 6
N_PATCHES, WORST_POINTS = 3, 100
WIDE, PATCHES, POPULATION, WALKS, SLIDES = 0.1, 0.2, 0.1, 0.1, 0.1
"""The safeguards' shares, for a unit that needs them in full."""
UNEVEN, LEAST_CAUTION = 2, 0.25
"""A unit needs them in full if its worst point lacks this much more log density than the last of its worst ones."""


@dataclass(frozen=True)
class Visited:
    """Points where the chains have been."""

    component: np.ndarray
    """By unit, slot and point."""
    log_lik: np.ndarray
    """By unit and point. It is minus infinity where a point only repeats the one before."""

    @classmethod
    def of(cls, component: np.ndarray, log_lik: np.ndarray) -> Self:
        """From consecutive draws, by draw, slot and unit."""
        is_new = (np.diff(component, axis=0, prepend=np.inf) != 0).any(axis=1)
        return cls(component.T, np.where(is_new, log_lik, -np.inf).T)

    def __add__(self, other: Self) -> Self:
        return type(self)(np.dstack([self.component, other.component]), np.hstack([self.log_lik, other.log_lik]))


@dataclass(frozen=True)
class Proposals:
    """The shares are by unit."""

    approximation: Approximation
    jumps: Mixtures
    """In the coordinates z."""
    population_share: np.ndarray
    walk_share: np.ndarray
    slide_share: np.ndarray
    walk_lengths: tuple[float, float]
    """The shortest and longest step, in SDs of a bump."""

    @classmethod
    def for_search(cls, n_units: int, n_slots: int) -> Self:
        return cls(
            Approximation.flat(n_units, n_slots),
            Mixtures.spherical(n_units, n_slots, variance=1),
            population_share=np.ones(n_units),
            walk_share=np.full(n_units, SEARCH_WALKS),
            slide_share=np.full(n_units, SLIDES),
            walk_lengths=SEARCH_LENGTHS,
        )

    @classmethod
    def learn(
        cls,
        draws: np.ndarray,
        population: Population,
        widest: Population,
        visited: Visited,
        effective_draws: float,
        rng: np.random.Generator,
    ) -> Self:
        """From draws of the components in one `population`, by unit, slot and draw.

        The patches are for the `widest` population that chains meet, in which a unit strays farthest.
        """
        n_units, n_slots, _ = draws.shape
        mean, spread = _mean_and_spread(draws)
        whitening = np.linalg.inv(spread)

        def whitened(points: np.ndarray) -> np.ndarray:
            return whitening @ (points - mean[..., None])

        numbers_per_bump = n_slots * (n_slots + 3) / 2
        n_bumps = int(np.clip(effective_draws / (2 * numbers_per_bump), FEWEST_BUMPS, MOST_BUMPS))
        core, information = fit_mixtures(whitened(draws), n_bumps, rng)
        wide = Mixtures.spherical(n_units, n_slots, variance=2)
        covered = core.blend(wide, np.full(n_units, WIDE))

        points = whitened(visited.component)
        shortfall = visited.log_lik + widest.log_density(visited.component) - covered.log_density(points)
        n_worst = min(WORST_POINTS, shortfall.shape[1] // 4)
        ranked = np.argsort(-shortfall, axis=1)
        worst_points = np.take_along_axis(points, ranked[:, None, :n_worst], axis=2)
        patches, _ = fit_mixtures(worst_points, N_PATCHES, rng)

        # Safeguards cost accepted jumps, so a unit whose points are all covered about evenly gets fewer.
        worst, ordinary = np.take_along_axis(shortfall, ranked[:, [0, n_worst]], axis=1).T
        caution = np.nan_to_num((worst - ordinary) / UNEVEN, nan=1).clip(LEAST_CAUTION, 1)
        jumps = core.blend(wide, WIDE * caution).blend(patches, PATCHES * caution)

        approximation = Approximation.behind(mean, whitening.mT @ information @ whitening, population)
        root, _ = approximation.frame(population)
        best_length = 2.4 / np.sqrt(n_slots)  # for a normal (Roberts, Gelman and Gilks, 1997)
        return cls(
            approximation,
            jumps.mapped(root.mT @ spread),
            population_share=POPULATION * caution,
            walk_share=WALKS * caution,
            slide_share=SLIDES * caution,
            walk_lengths=(0.3 * best_length, 1.3 * best_length),
        )


def _mean_and_spread(draws: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each unit's mean, and the Cholesky factor of its covariance."""
    _, n_slots, n_draws = draws.shape
    mean = draws.mean(axis=2)
    centred = draws - mean[..., None]
    # A unit that has not moved gets a small spread, from which its walks can grow.
    return mean, np.linalg.cholesky(centred @ centred.mT / n_draws + 1e-8 * np.eye(n_slots))
