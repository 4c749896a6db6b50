"""Sampling a posterior with the sampler that suits it, and acting on it when it has not converged."""

import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from latentbold.models.engine.failures import Rejection
from latentbold.models.sampling.criteria import MOST_SLOTS, PUBLISHABLE, Standard
from latentbold.models.sampling.diagnostics import Diagnostics, Verdict, diagnose, diverges, mixing_failures
from latentbold.models.sampling.draws import Draws
from latentbold.models.sampling.gibbs import run_gibbs
from latentbold.models.sampling.nuts import Chains, sample_blind, sample_nuts
from latentbold.models.sampling.posterior import Posterior
from latentbold.models.sampling.search import possible_starts, search
from latentbold.models.sampling.warmup import Tuned, tune, warm_up
from latentbold.models.spec.bound_model import BoundModel, most_draws, require_room
from latentbold.models.spec.settings import Sampler

MET = 1.05
"""Chains with an R-hat below this have met, and are worth continuing."""
TUNING_SHARE, MOST_TUNING_DRAWS = 0.2, 1000
"""The last round of the warm-up has this share of the effective draws that a fit aims at, and needs no more."""
MARGIN = 4
"""The worst of thousands of R-hats passes only with this many times the smallest ESS that the standard allows."""


@dataclass(frozen=True)
class Fit:
    """The last attempt's draws, and how they were judged."""

    draws: Draws
    diagnostics: Diagnostics


@dataclass(frozen=True)
class Attempt:
    draws: Draws
    verdict: Verdict
    algorithm: str
    thinning: int = 1
    adapt_delta: float = math.nan


type Say = Callable[[str], None]


def fit(
    program: Path,
    bound_model: BoundModel,
    sampler: Sampler,
    rng: np.random.Generator,
    *,
    threads: int = 1,
    standard: Standard = PUBLISHABLE,
    say: Say = lambda _: None,
) -> Fit:
    """Warm up, sample, and try harder while the diagnostics fail."""
    require_room(bound_model, sampler)
    began = sum(os.times()[:4])
    # More threads could change a sum's last digit, and with it every later draw.
    with threadpool_limits(1):
        attempts = _attempts(Posterior(program, bound_model, rng, threads), sampler, standard, say)
        for number, attempt in enumerate(attempts, 1):
            if attempt.verdict["converged"] or number > sampler.retries:
                break
    diagnostics: Diagnostics = {
        **attempt.verdict,
        "algorithm": attempt.algorithm,
        "attempts": number,
        "thinning": attempt.thinning,
        "adapt_delta": attempt.adapt_delta,
        "cpu_seconds": sum(os.times()[:4]) - began,
    }
    return Fit(attempt.draws, diagnostics)


def _attempts(posterior: Posterior, sampler: Sampler, standard: Standard, say: Say) -> Iterator[Attempt]:
    """Each runs only when it is asked for."""
    try:
        modes, visited = search(posterior)
        if len(posterior.parameters.slots) <= MOST_SLOTS:
            effective_draws = min(TUNING_SHARE * _aim(sampler, standard), MOST_TUNING_DRAWS)
            tuned = warm_up(posterior, modes, visited, sampler, effective_draws)
            if sampler.algorithm == "auto":
                yield from _by_gibbs(posterior, sampler, standard, say, tuned)
                return
            modes = tuned.draws
        chains = sample_nuts(posterior, sampler, modes, modes)
    except Rejection as error:
        # Only Stan's own sampler can carry on after an error in a model's function.
        say(f"the model refuses some values ({error.reason}). Changing to NUTS, which counts those as impossible")
        chains = sample_blind(posterior, sampler, possible_starts(posterior, sampler.chains))
        modes = chains.draws
    yield from _by_nuts(posterior, sampler, standard, say, chains, modes)


def _by_gibbs(posterior: Posterior, sampler: Sampler, standard: Standard, say: Say, tuned: Tuned) -> Iterator[Attempt]:
    n_draws = sampler.draws
    thinning = math.ceil(tuned.lag * _aim(sampler, standard) / (sampler.chains * n_draws))
    while True:
        run = run_gibbs(posterior, tuned.kernel, n_draws, thinning, "sampling", tuning=False)
        verdict = diagnose(run.draws, standard)
        yield Attempt(run.draws, verdict, "gibbs", thinning)
        tuned = tune(tuned.kernel, run, tuned.visited, posterior.rng)
        has_room = 2 * n_draws <= most_draws(posterior.bound_model, sampler.chains)
        if has_room and sampler.chains * n_draws < MARGIN * standard.min_ess_bulk:
            n_draws *= 2
        else:
            thinning *= 2
        say(f"{verdict['problem']}; again with better proposals and {n_draws} draws, {thinning} iterations apart")


def _aim(sampler: Sampler, standard: Standard) -> float:
    """The effective draws to plan for. It rises with many kept draws, and few cannot hold more than their number."""
    kept = sampler.chains * sampler.draws
    return min(standard.min_ess_bulk * max(MARGIN, kept / 1000), 0.8 * kept)


def _by_nuts(
    posterior: Posterior, sampler: Sampler, standard: Standard, say: Say, chains: Chains, modes: Draws
) -> Iterator[Attempt]:
    is_first = True
    while True:
        verdict = diagnose(chains.draws, standard)
        yield Attempt(chains.draws, verdict, "nuts", adapt_delta=sampler.adapt_delta)
        if 2 * sampler.draws > most_draws(posterior.bound_model, sampler.chains):
            return
        if verdict["max_rhat"] < MET and not diverges(verdict, standard):
            sampler = sampler.model_copy(update={"draws": 2 * sampler.draws})
            say(f"{verdict['problem']}; going on to {sampler.draws} draws")
            chains = chains.extended(posterior)
        else:
            sampler = _stricter(sampler, verdict, standard, is_first)
            smaller_steps = f"adapt_delta {sampler.adapt_delta:.3g} and " if verdict["divergences"] else ""
            say(f"{verdict['problem']}; again with {smaller_steps}{sampler.draws} draws")
            chains = sample_nuts(posterior, sampler, chains.draws, modes)
        is_first = False


def _stricter(sampler: Sampler, verdict: Verdict, standard: Standard, is_first: bool) -> Sampler:
    """Smaller steps cure divergences, and more draws the rest."""
    rejection_rate = 1 - sampler.adapt_delta
    if verdict["divergences"]:
        # Where a utility has a kink, the cost doubles with each halving of this rate; so the first cut is the mildest.
        rejection_rate /= 2 if is_first else 4
    draws = 2 * sampler.draws if mixing_failures(verdict, standard) else sampler.draws
    return sampler.model_copy(update={"adapt_delta": 1 - rejection_rate, "draws": draws})
