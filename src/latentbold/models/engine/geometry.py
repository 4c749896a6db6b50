"""Learning the No-U-Turn sampler's coordinates from earlier draws. stan/engine/nuts.stan explains and applies them.

Stan goes from a standard normal z to a component b: warp, the approximate posterior's mean and SD, stretch.
`Geometry.learn` takes draws of b back through those steps, and fits each so that what remains looks standard normal.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtri

from latentbold.models.engine.stan_data import NutsData

WIDE_SD = 1.6
"""A group with a larger SD lies largely against the bounds, where the likelihood is flat over a long way."""
STRETCH, STRETCH_ORIGIN = 0.4, -0.6
CENTRED = 1e4
"""So much information that a component no longer moves with its group's mean and SD."""
NO_WARP = (0, 1, 0)
MAX_SKEW = 0.8
"""Below 1, so that the warp is monotonic."""
FULL_QUADRATIC = 8
"""With more slots than this, a short run cannot estimate their correlations."""


@dataclass(frozen=True)
class Geometry:
    """A normal approximation to each unit's likelihood. A poor one slows the sampler but cannot bias it."""

    information: np.ndarray
    """Precision, by slot and unit."""
    pull: np.ndarray
    """Precision times mean."""
    warp: np.ndarray
    """The weights of 1, z and sqrt(1 + z^2) that turn a normal z into each component's skewed remainder."""
    stretch: np.ndarray
    """By slot, the weight of the cubic that the result then passes through."""

    @classmethod
    def non_centred(cls, n_slots: int, n_units: int) -> Self:
        """Every step at its neutral value, so that b = mu + sigma * z."""
        nothing = np.zeros((n_slots, n_units))
        warp = np.multiply.outer(NO_WARP, np.ones_like(nothing))
        return cls(information=nothing, pull=nothing, warp=warp, stretch=np.zeros(n_slots))

    @classmethod
    def learn(cls, component: np.ndarray, log_lik: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> Self:
        """From draws of the components (draws, slots, units), their prior's mean and SD, and `log_lik` by unit."""
        typical_prior_variance = (sd**2).mean(axis=0)[:, 0]
        information = _information(component, log_lik, typical_prior_variance**-1)

        # By a low quantile, since a few draws from a long tail of sigma do not make a group wide.
        is_wide = np.quantile(sd[..., 0], 0.1, axis=0) > WIDE_SD
        stretch = np.where(is_wide, STRETCH, 0.0)
        unstretched = _unstretched(component, stretch)
        information[is_wide] = CENTRED
        pull = information * unstretched.mean(axis=0)
        remainder = _remainder(unstretched, information, pull, mean, sd)

        return cls(information, pull, _warp(remainder), stretch)

    def coordinates(self, component: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
        """The z of each draw of the components, by draw, slot and unit."""
        unstretched = _unstretched(component, self.stretch)
        shift, slope, skew = self.warp
        warped = _remainder(unstretched, self.information, self.pull, mean, sd) - shift
        # The rising root of warped = slope * z + skew * sqrt(1 + z^2).
        gap = slope**2 - skew**2
        return (slope * warped - skew * np.sqrt(warped**2 + gap)) / gap

    @property
    def data(self) -> NutsData:
        n_slots, n_units = self.information.shape
        return NutsData(
            n_coordinates=n_slots * n_units,
            slot_of=np.repeat(np.arange(n_slots), n_units) + 1,
            information=self.information.ravel(),
            pull=self.pull.ravel(),
            warp=self.warp.reshape(3, -1),
            stretch=np.repeat(self.stretch, n_units),
            stretch_origin=STRETCH_ORIGIN,
        )


def _remainder(
    unstretched: np.ndarray, information: np.ndarray, pull: np.ndarray, mean: np.ndarray, sd: np.ndarray
) -> np.ndarray:
    """The distance from the approximate posterior's mean, in its SDs."""
    prior_precision = sd**-2.0
    posterior_precision = prior_precision + information
    posterior_mean = (mean * prior_precision + pull) / posterior_precision
    return (unstretched - posterior_mean) * np.sqrt(posterior_precision)


def _warp(remainder: np.ndarray) -> np.ndarray:
    """The least-squares curve through each component's normal quantile plot, kept rising."""
    normal_scores = ndtri((np.arange(len(remainder)) + 0.5) / len(remainder))
    terms = np.column_stack([np.ones_like(normal_scores), normal_scores, np.hypot(1, normal_scores)])
    shift, slope, skew = np.tensordot(np.linalg.pinv(terms), np.sort(remainder, axis=0), 1)
    slope = slope.clip(1e-3)
    skew = skew.clip(-MAX_SKEW * slope, MAX_SKEW * slope)
    return np.stack([shift, slope, skew])


def _unstretched(b: np.ndarray, stretch: np.ndarray) -> np.ndarray:
    """The v for which b = v + stretch * (v - STRETCH_ORIGIN)^3 in each slot, by the hyperbolic solution of a cubic."""
    scale = 2 / np.sqrt(3 * stretch[:, None].clip(1e-30))
    return STRETCH_ORIGIN + scale * np.sinh(np.arcsinh(3 * (b - STRETCH_ORIGIN) / scale) / 3)


def _information(component: np.ndarray, log_lik: np.ndarray, prior_precision: np.ndarray) -> np.ndarray:
    """What the data add to each component's prior precision, by slot and unit."""
    posterior_covariance = np.linalg.inv(_curvature(component, log_lik) + np.diag(prior_precision))
    posterior_variance = np.diagonal(posterior_covariance, axis1=1, axis2=2)
    return (1 / posterior_variance - prior_precision).clip(0).T


def _curvature(component: np.ndarray, log_lik: np.ndarray) -> np.ndarray:
    """Per unit, minus the Hessian of a quadratic that is fitted to its log-likelihood over the draws."""
    _, n_slots, n_units = component.shape
    spread = component.std(axis=0).T + 1e-9
    centred = (component - component.mean(axis=0)).transpose(2, 0, 1)  # by unit, draw and slot
    linear = centred / spread[:, None]
    row, column = np.triu_indices(n_slots) if n_slots <= FULL_QUADRATIC else np.diag_indices(n_slots)
    terms = np.concatenate([linear, linear[..., row] * linear[..., column]], axis=2)
    terms -= terms.mean(axis=1, keepdims=True)
    ridge = 1e-3 * np.eye(terms.shape[2])
    weights = np.linalg.solve(terms.mT @ terms + ridge, terms.mT @ log_lik.T[..., None])

    quadratic = np.zeros((n_units, n_slots, n_slots))
    quadratic[:, row, column] = weights[:, n_slots:, 0]
    hessian = quadratic + quadratic.mT
    # A direction in which the fit curves upward counts as flat.
    values, vectors = np.linalg.eigh(-hessian)
    standardised = (vectors * values.clip(0)[:, None]) @ vectors.mT
    return standardised / (spread[:, :, None] * spread[:, None])
