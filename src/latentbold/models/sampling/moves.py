"""Along which directions the Gibbs sampler moves the population with its units, how far and how often.

A population is its means and the roots of its SDs. Given the units, it can change only as far as they let it. Where its
posterior has `slack` times that variance, drawing it given the units takes about `slack` times as long to forget.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from latentbold.models.spec.parameters import Parameters

UNIT_TURNS = 20
"""Of the units, in one round of the schedule."""
STRONGEST_RELAXATION = -0.9
BEST_STEP, MOVES_PER_DRAW = 2.3, 3
"""For a normal: the step, in its SDs, that is accepted three times in ten, and the moves per effective draw."""


@dataclass(frozen=True)
class Moves:
    strides: np.ndarray
    """One step in each direction, as rows."""
    turns: np.ndarray
    """Of each direction, in one round of the schedule."""
    relaxation: np.ndarray
    """For each number, the correlation between its deviations before and after it is drawn given the units."""

    @classmethod
    def first(cls, parameters: Parameters, population: np.ndarray) -> Self:
        """One mean or SD at a time, together as often as the units."""
        strides = np.diag(3 * _sd_given_units(parameters, population))
        return cls(strides, np.full(len(strides), 1 + UNIT_TURNS // (1 + len(strides))), np.zeros(len(strides)))

    def improved(
        self, parameters: Parameters, population: np.ndarray, steps: np.ndarray, typical_lag: float, worst_lag: float
    ) -> Self:
        """From draws of the population, and the `steps` to which the strides were tuned.

        The lags are the turns that the units take per effective draw. Each direction gets the turns to keep up.
        """
        if not parameters.hierarchical:
            return self
        unit_sd = _sd_given_units(parameters, population)
        covariance = np.cov((population / unit_sd).T)
        # A short run gives noisy correlations, so they are shrunk.
        slack, vectors = np.linalg.eigh(0.8 * covariance + 0.2 * np.diag(np.diag(covariance)))
        slack = slack.clip(1)
        directions = (vectors * np.sqrt(slack)).T * unit_sd  # each one posterior SD long

        # The steps that were tuned along the old directions span an ellipse, which gives those along the new.
        tuned_strides = self.strides * steps[:, None]
        step = 1 / np.linalg.norm(np.linalg.solve(tuned_strides.T, directions.T), axis=0)
        turns = _cheapest_turns(slack, (BEST_STEP / step).clip(1) ** 2, typical_lag, worst_lag)
        return type(self)(
            strides=directions * step[:, None],
            turns=np.round(UNIT_TURNS * turns).clip(1).astype(int),
            # Just enough to cancel what the units hand on, since more would make the draws swing.
            relaxation=(1 - np.diag(covariance)).clip(STRONGEST_RELAXATION, 0),
        )

    @property
    def unit_share(self) -> float:
        """Of the passes."""
        return UNIT_TURNS / (UNIT_TURNS + self.turns.sum())

    @property
    def schedule(self) -> np.ndarray:
        """0 for the units and each direction's number, with the turns of each evenly spread."""
        turns = [UNIT_TURNS, *self.turns]
        times = np.concatenate(
            [(np.arange(count) + (move + 1) / len(turns)) / count for move, count in enumerate(turns)]
        )
        return np.repeat(np.arange(len(turns)), turns)[np.argsort(times, kind="stable")]


def population_of(mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """The means and the roots of the SDs side by side, after any axes of draws."""
    return np.concatenate([mu.reshape(*sigma.shape[:-1], -1), np.sqrt(sigma)], axis=-1)


def _cheapest_turns(slack: np.ndarray, carried_slack: np.ndarray, typical_lag: float, worst_lag: float) -> np.ndarray:
    """Per turn of the units, the turns of each direction with which the slowest quantity costs the fewest passes.

    A move that carries the units along is held back by them too, as `carried_slack` says, until they are drawn anew.
    """
    rate_without_moves = 1 / (1 + (slack - 1) * typical_lag)
    rates = np.geomspace(min(rate_without_moves.min(), 1 / worst_lag), 1 / worst_lag, 30)[:, None]
    lacking = (rates - rate_without_moves).clip(1e-9)
    time_for_moves = 1 / lacking - (carried_slack - 1) * (1 + typical_lag)
    turns = MOVES_PER_DRAW * carried_slack / time_for_moves.clip(1e-9)
    passes_per_draw = (1 + turns.sum(axis=1)) / rates[:, 0]
    return turns[passes_per_draw.argmin()]


def _sd_given_units(parameters: Parameters, population: np.ndarray) -> np.ndarray:
    """How far each number of a typical population could stray if the units' components were known."""
    if not parameters.hierarchical:
        return np.zeros(0)
    root_sigma = np.median(population[:, parameters.n_means :], axis=0)
    of_means = root_sigma[parameters.scale_of, None] ** 2 / np.linalg.norm(parameters.design, axis=0)
    of_roots = root_sigma / np.sqrt(8 * parameters.n_units * np.bincount(parameters.scale_of))
    return np.concatenate([of_means.ravel(), of_roots])
