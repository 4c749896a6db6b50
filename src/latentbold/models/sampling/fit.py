"""Sampling a posterior, and acting on it when it has not converged."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from latentbold.models.engine.cells import cells
from latentbold.models.engine.program import Computation
from latentbold.models.sampling.chains import Chains, Options, Start, sample, windows
from latentbold.models.sampling.criteria import PUBLISHABLE, Standard
from latentbold.models.sampling.diagnostics import Diagnostics, Verdict, diagnose, diverges, mixing_failures
from latentbold.models.sampling.draws import Draws
from latentbold.models.sampling.pilot import find_start, learn_start
from latentbold.models.spec.bound_model import BoundModel, most_draws, require_room
from latentbold.models.spec.settings import Sampler

MET = 1.05
"""Chains with an R-hat below this have met, and are worth continuing."""


@dataclass(frozen=True)
class Fit:
    """The last attempt's draws, and how they were judged."""

    draws: Draws
    diagnostics: Diagnostics


def fit(
    program: Path,
    bound_model: BoundModel,
    sampler: Sampler,
    rng: np.random.Generator,
    *,
    threads: int = 1,
    standard: Standard = PUBLISHABLE,
    say: Callable[[str], None] = lambda _: None,
    progress: bool = False,
) -> Fit:
    """Learn good coordinates in pilot runs, sample, and go on or start again while the diagnostics fail."""
    require_room(bound_model, sampler)
    began = sum(os.times()[:4])
    data = cells(bound_model, bound_model.trials, Computation.SAMPLE, counts=True).data
    running = Options(parallel_chains=threads, show_progress=progress)

    def afresh(start: Start) -> Chains:
        options = Options(
            chains=sampler.chains,
            iter_warmup=sampler.warmup,
            iter_sampling=sampler.draws,
            adapt_delta=sampler.adapt_delta,
        )
        return sample(program, bound_model, data, start, rng, options | windows(sampler.warmup) | running)

    chains = afresh(find_start(program, bound_model, data, rng))
    for attempt in range(1, sampler.retries + 2):
        verdict = diagnose(chains.draws, standard)
        has_room = 2 * sampler.draws <= most_draws(bound_model, sampler.chains)
        if verdict["converged"] or attempt > sampler.retries or not has_room:
            break
        if verdict["max_rhat"] < MET and not diverges(verdict, standard):
            sampler = sampler.model_copy(update={"draws": 2 * sampler.draws})
            say(f"{verdict['problem']}; going on to {sampler.draws} draws")
            chains = chains.extended(rng, running)
        else:
            sampler = _stricter(sampler, verdict, standard, attempt)
            say(f"{verdict['problem']}; again with adapt_delta {sampler.adapt_delta:.3g} and {sampler.draws} draws")
            chains = afresh(learn_start(program, bound_model, chains.draws))
    spent = sum(os.times()[:4]) - began
    return Fit(chains.draws, {**verdict, "attempts": attempt, "adapt_delta": sampler.adapt_delta, "cpu_seconds": spent})


def _stricter(sampler: Sampler, verdict: Verdict, standard: Standard, attempt: int) -> Sampler:
    """Smaller steps cure divergences, and more draws the rest."""
    rejection_rate = 1 - sampler.adapt_delta
    if verdict["divergences"]:
        # Where a utility has a kink, the cost doubles with each halving of this rate; so the first cut is the mildest.
        rejection_rate /= 2 if attempt == 1 else 4
    draws = 2 * sampler.draws if mixing_failures(verdict, standard) else sampler.draws
    return sampler.model_copy(update={"adapt_delta": 1 - rejection_rate, "draws": draws})
