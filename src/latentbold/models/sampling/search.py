"""Where each unit's modes lie. Units climb alone, since a group that starts together can run into a bound as one."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from latentbold.core.errors import InputError, listing
from latentbold.models.engine.evaluate import unit_log_likelihood
from latentbold.models.engine.failures import NOT_FINITE, Rejection
from latentbold.models.sampling.approximation import Population
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.sampling.gibbs import Kernel, run_gibbs
from latentbold.models.sampling.moves import Moves
from latentbold.models.sampling.posterior import Posterior
from latentbold.models.sampling.proposals import Proposals, Visited
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.parameters import Parameters

CLIMBS, CLIMB_DRAWS = 12, 25
NEAR_ZERO = (-2, -3.5, -5)
"""On the probit scale. Some climbs start with choices this near random, so that large amounts cannot overflow."""
MODEST, JITTER = (-1, -2.5, 0, 1), 0.3
"""Where no search is possible, the values around which the parameters that cannot be negative are tried."""
SLACK = 6
"""A climb has failed if it ends this far below the best, in log density, and one further for each slot."""
FEWEST_KEPT = 0.15
"""The share of the draws that is kept in any case, so that they give a shape."""


def search(posterior: Posterior) -> tuple[Draws, Visited]:
    """The ends of the climbs that did well, shuffled into one chain, and all that the climbs ended in."""
    parameters, rng = posterior.parameters, posterior.rng
    n_units, n_slots = parameters.n_units, len(parameters.slots)
    apart = replace(parameters, pooling="individual", coupled=False) if parameters.hierarchical else parameters
    no_population = np.zeros((CLIMBS, 0))
    proposals, moves = Proposals.for_search(n_units, n_slots), Moves.first(apart, no_population)
    climbers = Kernel(apart, proposals, moves, _starts(posterior.bound_model, rng), no_population)
    run = run_gibbs(posterior, climbers, CLIMB_DRAWS, n_slots + 1, "searching for modes", tuning=False)

    late = slice(CLIMB_DRAWS // 2, None)
    probit, log_lik = flat(run.draws.component[:, late]), flat(run.log_lik[:, late])
    _require_finite(parameters, log_lik)
    log_density = log_lik + Population.standard(n_units, n_slots).log_density(probit.T).T
    far_below = log_density.max(axis=0) - n_slots - SLACK
    lowest = np.minimum(far_below, np.quantile(log_density, 1 - FEWEST_KEPT, axis=0, method="lower"))
    is_kept = (log_density >= lowest) & np.isfinite(log_density)

    # Each unit's kept draws, in random order, repeated to the full number.
    kept_first = np.argsort(rng.random(is_kept.shape) - is_kept, axis=0)
    repeating = np.arange(len(is_kept))[:, None] % is_kept.sum(axis=0)
    picks = np.take_along_axis(kept_first, repeating, axis=0)
    to_components = np.linalg.inv(parameters.basis)
    ends = to_components @ np.take_along_axis(probit, picks[:, None], axis=0)
    return _with_population(parameters, ends[None]), Visited.of(to_components @ probit, log_lik)


def possible_starts(posterior: Posterior, count: int) -> Draws:
    """For a model whose functions refuse some values: points at which they work, as one chain."""
    parameters = posterior.parameters
    is_positive = np.array([slot.low >= 0 for slot in parameters.slots])
    for centre in MODEST:
        jitter = posterior.rng.uniform(-JITTER, JITTER, (count, len(parameters.slots), parameters.n_units))
        probit = centre * is_positive[:, None] + jitter
        starts = _with_population(parameters, np.linalg.solve(parameters.basis, probit)[None])
        with suppress(Rejection):
            if np.isfinite(unit_log_likelihood(posterior.program, posterior.bound_model, starts.theta())).all():
                return starts
    raise InputError("The model refuses every starting value tried. Narrow its `bounds` to where it is defined.")


def _starts(bound_model: BoundModel, rng: np.random.Generator) -> np.ndarray:
    """By climb, slot and unit."""
    parameters, temperature = bound_model.parameters, bound_model.card.inverse_temperature
    starts = rng.normal(size=(CLIMBS, len(parameters.slots), parameters.n_units))
    if temperature in parameters.slots_of:
        scales_choices = np.array([slot.parameter == temperature for slot in parameters.slots])
    else:
        scales_choices = np.array([slot.low >= 0 for slot in parameters.slots])
    starts[: len(NEAR_ZERO)] = np.outer(NEAR_ZERO, scales_choices)[..., None]
    return starts


def _require_finite(parameters: Parameters, log_lik: np.ndarray) -> None:
    is_hopeless = ~np.isfinite(log_lik).any(axis=0)
    if is_hopeless.any():
        subjects = np.array(parameters.subjects)[is_hopeless[parameters.unit_of]]
        raise InputError(f"The likelihood of {listing(subjects)} is not finite at any value tried. {NOT_FINITE}")


def _with_population(parameters: Parameters, component: np.ndarray) -> Draws:
    """The units' own means and SDs stand in for those of their population."""
    mu = component @ np.linalg.pinv(parameters.design).T
    one_slot_per_scale = np.unique(parameters.scale_of, return_index=True)[1][: parameters.n_scales]
    sigma = component.std(axis=3)[..., one_slot_per_scale]
    return Draws(parameters, component, mu, sigma, stats={})
