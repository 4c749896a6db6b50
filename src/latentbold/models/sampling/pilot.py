"""Short runs that find where a posterior lies, and the coordinates in which it is easy to sample."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import ndtri

from latentbold.models.engine.evaluate import unit_log_likelihood
from latentbold.models.engine.geometry import CENTRED, Geometry
from latentbold.models.engine.stan_data import CellData
from latentbold.models.sampling.chains import Options, Start, sample, windows
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.parameters import Slot

TUNING_DRAWS = 1000
FIRST_LOGIT = 3
"""The first guess at the inverse temperature favours the best outcome over the worst by at most these log odds."""
SCOUT = Options(chains=1, iter_warmup=60, iter_sampling=30, max_treedepth=5)
PILOTS = [
    Options(chains=1, iter_warmup=80, iter_sampling=80, max_treedepth=5),
    Options(chains=1, iter_warmup=40, iter_sampling=250, max_treedepth=5) | windows(40),
]


def find_start(program: Path, bound_model: BoundModel, cells: CellData, rng: np.random.Generator) -> Start:
    """From the data alone. Each run moves in the coordinates that the one before has learnt."""
    start = _scout(program, bound_model, cells, rng)
    for options in PILOTS:
        start = learn_start(program, bound_model, sample(program, bound_model, cells, start, rng, options).draws)
    return start


def learn_start(program: Path, bound_model: BoundModel, draws: Draws) -> Start:
    """The coordinates in which a posterior like this one is nearly a standard normal."""
    parameters = bound_model.parameters
    component, mu, sigma = (flat(values, TUNING_DRAWS) for values in (draws.component, draws.mu, draws.sigma))
    log_lik = unit_log_likelihood(program, bound_model, draws.theta(TUNING_DRAWS))
    if parameters.hierarchical:
        mean, sd = mu[..., parameters.group_of], sigma[:, parameters.scale_of, None]
    else:
        mean, sd = np.zeros(1), np.ones((1, len(parameters.slots), 1))
    return _start(bound_model, Geometry.learn(component, log_lik, mean, sd), mu, sigma)


def _first_guess(bound_model: BoundModel, slot: Slot) -> float:
    """On the probit scale: nearly random choices, where no likelihood can overflow."""
    if slot.parameter != bound_model.card.inverse_temperature:
        return -1 if slot.low >= 0 else 0
    worst, best = bound_model.outcomes or (0, 1)
    largest_logit = (slot.high - slot.low) * (best - worst)
    return min(-2, ndtri(min(FIRST_LOGIT / largest_logit, 0.5)))


def _scout(program: Path, bound_model: BoundModel, cells: CellData, rng: np.random.Generator) -> Start:
    """Where each unit lies on its own. Started together, a group can run into a bound as one and stay there."""
    parameters = bound_model.parameters
    probit = [_first_guess(bound_model, slot) for slot in parameters.slots]
    mean = np.linalg.solve(parameters.basis, np.array(probit, float))[:, None] * np.ones(parameters.n_units)
    apart = (
        replace(bound_model, parameters=replace(parameters, pooling="individual"))
        if parameters.hierarchical
        else bound_model
    )
    mu, sigma = np.zeros((1, 0)), np.zeros((1, 0))
    start = _start(apart, Geometry.around(mean, information=4), mu, sigma)
    found = flat(sample(program, apart, cells, start, rng, SCOUT).draws.component)
    # Apart, each component has a standard normal prior, and the rest of its precision comes from the data.
    information = 1 / (found.var(axis=0) + 1e-6) - 1
    geometry = Geometry.around(found.mean(axis=0), information.clip(1, CENTRED))
    if parameters.hierarchical:
        mu = np.stack(
            [found[..., parameters.group_of == g].mean(axis=2) for g in range(len(parameters.groups))], axis=2
        )
        sigma = found.std(axis=2)[:, np.unique(parameters.scale_of, return_index=True)[1]]
    return _start(bound_model, geometry, mu, sigma)


def _start(bound_model: BoundModel, geometry: Geometry, mu: np.ndarray, sigma: np.ndarray) -> Start:
    parameters = bound_model.parameters
    if not parameters.hierarchical:
        return Start(geometry, mu, sigma, np.zeros(0))
    # A short run understates the variances, so those that normal likelihoods would give are their floor.
    between = np.median(sigma, axis=0)[parameters.scale_of, None] ** 2
    reliability = between * geometry.information / (1 + between * geometry.information)
    on_mu = (reliability / between) @ np.eye(len(parameters.groups))[parameters.group_of]
    on_sigma = 2 * np.bincount(parameters.scale_of, (reliability**2).sum(axis=1))
    floor = 1 / (np.concatenate([on_mu.ravel(), on_sigma]) + 2)
    seen = np.concatenate([mu.var(axis=0).ravel(), np.log(sigma).var(axis=0)])
    return Start(geometry, mu, sigma, np.maximum(seen, floor))
