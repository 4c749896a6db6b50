"""What fits and predictive checks must meet. The methods text quotes these, without loading the sampler."""

from dataclasses import dataclass

from latentbold.models.spec.settings import Sampler

OVERALL_P, MISSES_P = 0.025, 0.01
"""A check fails if the observed mean lies in a tail this small, or if so many intervals miss by this chance."""
REFIT_WARMUP = 150
MOST_SLOTS = 14
"""With more numbers per unit, gradients are worth their cost, and `auto` takes NUTS."""


@dataclass(frozen=True)
class Standard:
    """When a fit counts as converged."""

    max_rhat: float
    min_ess_bulk: float
    min_ess_tail: float
    divergent_share: float


PUBLISHABLE = Standard(1.01, 400, 400, 0)
FOR_MEANS = Standard(1.05, 100, 0, 0.01)
"""Enough for the many refits of a simulation study, of which little but the posterior means is used."""


def fastest(sampler: Sampler) -> Sampler:
    """For fits whose estimates are not reported. Every algorithm samples the same posterior."""
    return sampler.model_copy(update={"algorithm": "auto"})


def refit_sampler(sampler: Sampler, draws: int) -> Sampler:
    """The study's sampler, cut to what posterior means need."""
    return fastest(sampler).model_copy(update={"warmup": min(sampler.warmup, REFIT_WARMUP), "draws": draws})
