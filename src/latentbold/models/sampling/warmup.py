"""The Gibbs sampler's warm-up: rounds of sampling, each with proposals that were learnt from the one before.

A quantity's *lag* is the number of passes that it takes per effective draw.
"""

import math
from dataclasses import dataclass
from itertools import count

import numpy as np
from arviz_stats.base import array_stats

from latentbold.models.sampling.approximation import Population
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.sampling.gibbs import Kernel, Run, run_gibbs
from latentbold.models.sampling.moves import Moves, population_of
from latentbold.models.sampling.posterior import Posterior
from latentbold.models.sampling.proposals import Proposals, Visited
from latentbold.models.spec.settings import Sampler

FIRST_PASSES = 100
"""Of all chains together, times the square of the number of slots."""
RECORDED, FITTED, REMEMBERED = 2500, 1000, 300
"""The most draws of a round that are recorded, that proposals are fitted to, and that later rounds still look at."""
TYPICAL, WIDEST = 0.7, 0.995
"""Quantiles of the population's SDs. The typical one is rather wide, since a narrow one hides the likelihoods."""
LONGEST_LAG = 600
"""No plan allows for a longer one. It comes from a chain that stuck, at a place that the next proposals cover."""


@dataclass(frozen=True)
class Tuned:
    """A kernel that continues some draws, and was learnt from them."""

    kernel: Kernel
    draws: Draws
    visited: Visited
    lag: float
    """Of the slowest quantity, in those draws."""


def warm_up(posterior: Posterior, ends: Draws, visited: Visited, sampler: Sampler, effective_draws: float) -> Tuned:
    """From the `ends` of a search, until a round holds these many effective draws."""
    kernel = _first_kernel(ends, visited, sampler.chains, posterior.rng)
    passes = math.ceil(FIRST_PASSES * len(ends.parameters.slots) ** 2 / sampler.chains)
    passes_left = sampler.warmup
    for number in count(1):
        thinning = math.ceil(passes * sampler.chains / RECORDED)
        n_draws = math.ceil(passes / thinning)
        run = run_gibbs(posterior, kernel, n_draws, thinning, f"warm-up, round {number}", tuning=True)
        tuned = tune(kernel, run, visited, posterior.rng)
        kernel, visited = tuned.kernel, tuned.visited
        passes_left -= passes
        needed = effective_draws * tuned.lag / sampler.chains
        if passes >= needed and passes_left <= 0:
            break
        # The estimate of the lag is noisy, and a round that falls just short must be repeated.
        wanted = max(round(1.2 * needed), passes_left, round(0.75 * passes))
        passes = min(2 * passes, wanted)
    return tuned


def tune(kernel: Kernel, run: Run, visited: Visited, rng: np.random.Generator) -> Tuned:
    """Learn from a run of this kernel."""
    parameters = kernel.parameters
    settled = run.draws.at(slice(run.log_lik.shape[1] // 10, None))
    quantities = settled.quantities
    effective_draws = np.nan_to_num(array_stats.ess(quantities, method="mean"), nan=1)
    lags = run.thinning * quantities[0].size / effective_draws
    unit_lags = lags[: parameters.n_free].reshape(-1, parameters.n_units).max(axis=0)
    typical_lag, worst_lag = np.quantile(unit_lags, [0.5, 0.98]) * kernel.moves.unit_share

    def with_visits(most: int) -> Visited:
        return visited + Visited.of(flat(run.draws.component, most), flat(run.log_lik, most))

    component, mu, sigma = settled.flat(FITTED)
    mean, sd = parameters.population(mu, sigma)
    populations = Population(mean.mT, sd)
    typical, widest = populations.summary(TYPICAL), populations.summary(WIDEST)
    carried = kernel.proposals.approximation.carry(component.mT, populations, typical)
    fitted_draws = min(len(component), np.median(effective_draws))
    improved = Kernel(
        parameters,
        proposals=Proposals.learn(carried, typical, widest, with_visits(RECORDED), fitted_draws, rng),
        moves=kernel.moves.improved(parameters, population_of(mu, sigma), run.steps, typical_lag, worst_lag),
        component=settled.component[:, -1],
        population=population_of(settled.mu[:, -1], settled.sigma[:, -1]),
    )
    return Tuned(improved, settled, with_visits(REMEMBERED), min(lags.max(), LONGEST_LAG))


def _first_kernel(ends: Draws, visited: Visited, n_chains: int, rng: np.random.Generator) -> Kernel:
    """Each chain starts from other climbs."""
    parameters = ends.parameters
    standard = Population.standard(parameters.n_units, len(parameters.slots))
    proposals = Proposals.learn(flat(ends.component).T, standard, standard, visited, math.inf, rng)
    component, mu, sigma = ends.flat(n_chains)
    population = population_of(mu, sigma)
    return Kernel(parameters, proposals, Moves.first(parameters, population), component, population)
