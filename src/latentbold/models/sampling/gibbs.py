"""Running the sampler of stan/engine/gibbs, which updates each unit alone."""

from dataclasses import dataclass

import numpy as np

from latentbold.core.progress import Progress
from latentbold.models.engine.hierarchy import hierarchy_data
from latentbold.models.engine.stan_data import GibbsData
from latentbold.models.sampling.draws import Draws
from latentbold.models.sampling.moves import Moves
from latentbold.models.sampling.posterior import Posterior
from latentbold.models.sampling.proposals import SLIDE_LENGTHS, Proposals
from latentbold.models.spec.parameters import Parameters

METHOD = "sample algorithm=fixed_param num_warmup=0 num_samples=0"
"""The program does its work while it reads its data, so CmdStan is asked for nothing more."""
DRAW_OPENS, DRAW_CLOSES = "draw [", "]\n"
SHORT_CHAIN = 800
"""Shorter chains share one process, since reading the data costs as much as a hundred passes."""


@dataclass(frozen=True)
class Kernel:
    """How the chains step, and from where."""

    parameters: Parameters
    proposals: Proposals
    moves: Moves
    component: np.ndarray
    """By chain, slot and unit."""
    population: np.ndarray
    """By chain: the means, then the roots of the SDs."""


@dataclass(frozen=True)
class Run:
    draws: Draws
    log_lik: np.ndarray
    """By chain, draw and unit."""
    thinning: int
    steps: np.ndarray
    """The factor by which tuning has changed each direction's stride."""


def run_gibbs(posterior: Posterior, kernel: Kernel, n_draws: int, thinning: int, task: str, *, tuning: bool) -> Run:
    """`n_draws` of each chain, `thinning` passes apart. The user sees the progress of the `task`."""
    parameters, n_chains = kernel.parameters, len(kernel.component)
    progress = Progress(task, n_chains * n_draws)
    hierarchy = hierarchy_data(parameters, posterior.bound_model.prior)

    def run_chains(chains: np.ndarray, seed: int) -> np.ndarray:
        rows: list[np.ndarray] = []

        def listen(line: str) -> bool:
            if is_draw := line.startswith(DRAW_OPENS) and line.endswith(DRAW_CLOSES):
                rows.append(np.fromstring(line.removeprefix(DRAW_OPENS).removesuffix(DRAW_CLOSES), sep=","))
                progress.advance()
            return is_draw

        data = {**hierarchy, **_gibbs_data(kernel, chains, n_draws, thinning, tuning)}
        with posterior.runner.run(METHOD, seed, data, listen=listen) as done:
            if len(rows) != len(chains) * n_draws:
                raise done.failure(0)
        return np.reshape(rows, (len(chains), n_draws, -1))

    n_processes = 1 if n_draws * thinning < SHORT_CHAIN else n_chains
    table = np.concatenate(posterior.in_parallel(run_chains, np.split(np.arange(n_chains), n_processes)))
    sizes = [1, parameters.n_means, parameters.n_scales, parameters.n_free, parameters.n_units]
    lp, mu, root_sigma, component, log_lik, steps = np.split(table, np.cumsum(sizes), axis=2)
    sample = n_chains, n_draws
    # A trajectory's statistics do not exist here, but programs that read a posterior look for them.
    absent = {"diverging": np.zeros(sample), "energy": np.full(sample, np.nan), "step_size": np.full(sample, np.nan)}
    draws = Draws(
        parameters,
        component=component.reshape(*sample, len(parameters.slots), parameters.n_units),
        mu=mu.reshape(*sample, len(parameters.slots), parameters.n_group_means),
        sigma=root_sigma**2,
        stats=absent | {"lp": lp[..., 0], "n_steps": np.full(sample, float(thinning))},
    )
    return Run(draws, log_lik, thinning, steps=np.exp(np.log(steps[:, -1]).mean(axis=0)))


def _gibbs_data(kernel: Kernel, chains: np.ndarray, n_draws: int, thinning: int, tuning: bool) -> GibbsData:
    proposals, moves = kernel.proposals, kernel.moves
    jumps, schedule, basis = proposals.jumps, moves.schedule, kernel.parameters.basis
    one_component, one_slot = np.eye(len(basis)), np.linalg.inv(basis).T
    axes = np.unique(np.vstack([one_component, one_slot]), axis=0)
    return GibbsData(
        n_starts=len(chains),
        n_draws=n_draws,
        passes_per_draw=thinning,
        tuning=int(tuning),
        first_b=kernel.component[chains].mT,
        first_population=kernel.population[chains],
        relaxation=moves.relaxation,
        n_moves=len(schedule),
        schedule=schedule,
        n_directions=len(moves.strides),
        direction=moves.strides,
        curvature=np.moveaxis(proposals.approximation.curvature, 0, -1),
        slope=proposals.approximation.slope,
        n_bumps=jumps.share.shape[1],
        bump_share=jumps.share.T,
        bump_centre=jumps.centre.swapaxes(0, 1),
        bump_root=np.moveaxis(np.linalg.cholesky(jumps.covariance), 0, -1),
        population_share=proposals.population_share,
        walk_share=proposals.walk_share,
        slide_share=proposals.slide_share,
        n_axes=len(axes),
        axis=axes,
        walk_lengths=np.array(proposals.walk_lengths),
        slide_lengths=np.array(SLIDE_LENGTHS),
    )
