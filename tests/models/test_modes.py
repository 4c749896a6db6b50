"""Participants with two modes, against their exact posterior."""

import numpy as np
import pytest
from arviz_stats.base import array_stats
from modelling import bound_model_of, program
from two_modes import exact_means, exact_posteriors, has_two_modes, study

from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Sampler

either_pooling = pytest.mark.parametrize("pooling", ["individual", "hierarchical"])


def errors(pooling, sampler, seed):
    """The fit's diagnostics, and how many Monte Carlo errors each posterior mean is off."""
    bound_model = bound_model_of(study()[0], {"model": "rescorla_wagner", "pooling": pooling}, {"options": [0, 1]})
    found = fit(program("rescorla_wagner"), bound_model, sampler, np.random.default_rng(seed))
    values = found.draws.values.transpose(2, 3, 0, 1).copy()
    return found.diagnostics, (values.mean(axis=(2, 3)) - exact_means(pooling)) / array_stats.mcse(values)


@either_pooling
def test_both_modes_get_their_weight_on_every_seed(pooling):
    assert sum(has_two_modes(own.sum(axis=1)) for own in exact_posteriors(pooling)) >= 2
    fits = [errors(pooling, Sampler(retries=0), seed) for seed in range(10)]
    assert all(diagnostics["converged"] and diagnostics["algorithm"] == "gibbs" for diagnostics, _ in fits)
    z = np.array([z for _, z in fits])
    assert np.abs(z).max() < 4
    # A bias too small for one fit to show would show in the ten together.
    assert np.abs(z.mean(axis=0) * np.sqrt(10)).max() < 4


@either_pooling
def test_nuts_notices_the_modes_that_it_cannot_cross(pooling):
    diagnostics, _ = errors(pooling, Sampler(algorithm="nuts", warmup=150, draws=150, retries=0), seed=0)
    assert diagnostics["algorithm"] == "nuts"
    assert diagnostics["max_rhat"] > 1.05 and not diagnostics["converged"]
