"""Running Stan's No-U-Turn sampler, from starts that lie far apart, or onward from an earlier run."""

import json
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from stanio import dump_stan_json

from latentbold.core.progress import Progress
from latentbold.models.engine.evaluate import unit_log_likelihood
from latentbold.models.engine.failures import Rejection
from latentbold.models.engine.geometry import Geometry
from latentbold.models.engine.hierarchy import hierarchy_data
from latentbold.models.sampling.draws import Draws
from latentbold.models.sampling.posterior import Posterior
from latentbold.models.spec.parameters import Parameters
from latentbold.models.spec.settings import Sampler

STATS = {"diverging": "divergent", "energy": "energy", "lp": "lp", "n_steps": "n_leapfrog", "step_size": "stepsize"}
"""ArviZ's names, and Stan's."""
SETTLING, SHORTEST_WINDOW, STEP_TUNING = 50, 150, 150
"""Warm-up iterations: before the metric is estimated, the fewest that improve on the given one, and after."""
TUNING_DRAWS, CANDIDATE_STARTS = 1000, 200
"""A mode that holds a few hundredths of a unit's posterior is among these starts, and a negligible one is not."""
ITERATION = "Iteration:"

type Point = dict[str, np.ndarray]
"""Values of Stan's parameters, by name."""


@dataclass(frozen=True)
class State:
    """Where a chain stands."""

    point: Point
    inv_metric: np.ndarray
    step_size: float = 0.2


@dataclass(frozen=True)
class Chains:
    """Draws, and what it takes to carry on from the last of them."""

    geometry: Geometry
    states: list[State]
    draws: Draws

    def extended(self, posterior: Posterior) -> Self:
        """The same chains at twice their length."""
        more = _run(posterior, self.geometry, self.states, 0, self.draws.component.shape[1], "engaged=0")
        return replace(self, states=more.states, draws=self.draws.followed_by(more.draws))


def sample_blind(posterior: Posterior, sampler: Sampler, starts: Draws) -> Chains:
    """Non-centred, and with Stan's own warm-up."""
    parameters = posterior.parameters
    non_centred = Geometry.non_centred(len(parameters.slots), parameters.n_units)
    inv_metric = np.ones(parameters.n_means + parameters.n_scales + parameters.n_free)
    states = [State(point, inv_metric) for point in _points(non_centred, starts, sampler.chains)]
    return _run(posterior, non_centred, states, sampler.warmup, sampler.draws, f"delta={sampler.adapt_delta}")


def sample_nuts(posterior: Posterior, sampler: Sampler, shape: Draws, modes: Draws) -> Chains:
    """In coordinates learnt from the draws `shape`, starting at the outskirts of the draws `modes`."""
    parameters = posterior.parameters
    component, mu, sigma = shape.flat(TUNING_DRAWS)
    log_lik = unit_log_likelihood(posterior.program, posterior.bound_model, shape.theta(TUNING_DRAWS))
    mean, sd = parameters.population(mu, sigma)
    geometry = Geometry.learn(component, log_lik, mean, sd[..., None])
    variance = _population_variance(parameters, geometry, mu, sigma)
    inv_metric = np.concatenate([variance, np.ones(parameters.n_free)])
    adaptation = f"delta={sampler.adapt_delta} {_windows(sampler.warmup)}"

    def run_from(points: list[Point]) -> Chains:
        states = [State(point, inv_metric) for point in points]
        return _run(posterior, geometry, states, sampler.warmup, sampler.draws, adaptation)

    try:
        return run_from(_dispersed(_points(geometry, modes, CANDIDATE_STARTS), len(parameters.slots), sampler.chains))
    except Rejection:
        # Parts of different draws can add up to values at which a model is undefined.
        return run_from(_points(geometry, modes, sampler.chains))


def _points(geometry: Geometry, draws: Draws, most: int) -> list[Point]:
    """Evenly spaced draws, in the coordinates."""
    component, mu, sigma = draws.flat(most)
    mean, sd = draws.parameters.population(mu, sigma)
    z = geometry.coordinates(component, mean, sd[..., None])
    return [{"mu": mu[draw].ravel(), "sigma": sigma[draw], "z": z[draw].ravel()} for draw in range(len(z))]


def _dispersed(candidates: list[Point], n_slots: int, n_chains: int) -> list[Point]:
    """For each unit, those that lie as far apart as they can. R-hat then shows the modes that chains cannot leave."""
    z = np.array([point["z"].reshape(n_slots, -1) for point in candidates])
    units = np.arange(z.shape[2])
    distance = np.square(z - z.mean(axis=0)).sum(axis=1)
    points = []
    for chain, draw in enumerate(np.linspace(0, len(z) - 1, n_chains).astype(int)):
        farthest = z[distance.argmax(axis=0), :, units].T
        from_farthest = np.square(z - farthest).sum(axis=1)
        distance = np.minimum(distance, from_farthest) if chain else from_farthest
        points.append(candidates[draw] | {"z": farthest.ravel()})
    return points


def _population_variance(parameters: Parameters, geometry: Geometry, mu: np.ndarray, sigma: np.ndarray) -> np.ndarray:
    """Of each mu and log sigma. The coordinates give every other parameter a variance of 1."""
    if not parameters.hierarchical:
        return np.zeros(0)
    # A short run understates the variances, so those that normal likelihoods would give are their floor.
    between = np.median(sigma, axis=0)[parameters.scale_of, None] ** 2
    reliability = between * geometry.information / (1 + between * geometry.information)
    on_mu = (reliability / between) @ parameters.design**2
    on_sigma = 2 * np.bincount(parameters.scale_of, (reliability**2).sum(axis=1))
    floor = 1 / (np.concatenate([on_mu.ravel(), on_sigma]) + 2)
    seen = np.concatenate([mu.var(axis=0).ravel(), np.log(sigma).var(axis=0)])
    return np.maximum(seen, floor)


def _windows(warmup: int) -> str:
    """Stan's warm-up for coordinates that are good already: one estimate of the metric, or none.

    Stan's own first estimates rest on 25 and 50 draws, and are worse than the one that it is given.
    """
    window = warmup - SETTLING - STEP_TUNING
    if window < SHORTEST_WINDOW:
        return f"init_buffer=0 window=0 term_buffer={warmup}"
    return f"init_buffer={SETTLING} window={window} term_buffer={STEP_TUNING}"


def _run(
    posterior: Posterior, geometry: Geometry, states: list[State], warmup: int, n_draws: int, adaptation: str
) -> Chains:
    parameters = posterior.parameters
    data = {**hierarchy_data(parameters, posterior.bound_model.prior), **geometry.data}
    progress = Progress("sampling", len(states) * (warmup + n_draws))

    def listen(line: str) -> bool:
        if is_count := line.startswith(ITERATION):
            progress.advance()
        return is_count

    def run_chain(state: State, seed: int) -> tuple[np.ndarray, np.ndarray, State]:
        method = (
            f"sample num_warmup={warmup} num_samples={n_draws} adapt {adaptation} save_metric={int(warmup > 0)} "
            f"algorithm=hmc metric_file=metric.json "
            f"stepsize={state.step_size} init=point.json"
        )
        files = {
            "point.json": dump_stan_json(state.point),
            "metric.json": dump_stan_json({"inv_metric": state.inv_metric}),
        }
        with posterior.runner.run(method, seed, data, files, listen) as done:
            names, table = done.table(n_draws)
            if warmup:
                adapted = json.loads((done.folder / "out_metric.json").read_text())
                state = State(state.point, np.array(adapted["inv_metric"]), adapted["stepsize"])
        return names, table, replace(state, point={name: table[-1, names == name] for name in ("mu", "sigma", "z")})

    finished = posterior.in_parallel(run_chain, states)
    names, table = finished[0][0], np.array([own for _, own, _ in finished])
    shape = (*table.shape[:2], len(parameters.slots))
    draws = Draws(
        parameters,
        component=table[..., names == "component"].reshape(*shape, parameters.n_units),
        mu=table[..., names == "mu"].reshape(*shape, parameters.n_group_means),
        sigma=table[..., names == "sigma"],
        stats={ours: table[..., names == f"{stans}__"][..., 0] for ours, stans in STATS.items()},
    )
    return Chains(geometry, [state for *_, state in finished], draws)
