"""Sampling a posterior, and acting on it when it has not converged."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from arviz_stats.base import array_stats

from latentbold.models.engine.cells import cells
from latentbold.models.engine.program import Computation
from latentbold.models.sampling.chains import Chains, Start, sample, windows
from latentbold.models.sampling.criteria import PUBLISHABLE, Standard
from latentbold.models.sampling.draws import Draws
from latentbold.models.sampling.pilot import find_start, learn_start
from latentbold.models.spec.problem import Problem, most_draws, require_room
from latentbold.models.spec.settings import Sampler

MET = 1.05
"""Chains with an R-hat below this have met, and are worth continuing."""


@dataclass(frozen=True)
class Fit:
    """The last attempt's draws, and how they were judged."""

    draws: Draws
    diagnostics: dict[str, Any]


def fit(
    program: Path,
    problem: Problem,
    sampler: Sampler,
    rng: np.random.Generator,
    *,
    threads: int = 1,
    standard: Standard = PUBLISHABLE,
    say: Callable[[str], None] = lambda _: None,
    progress: bool = False,
) -> Fit:
    """Learn good coordinates in pilot runs, sample, and go on or start again while the diagnostics fail."""
    require_room(problem, sampler)
    began = sum(os.times()[:4])
    data = cells(problem, problem.trials, Computation.SAMPLE, counts=True).data
    running: dict[str, Any] = {"parallel_chains": threads, "show_progress": progress}

    def afresh(start: Start) -> Chains:
        lengths = {"chains": sampler.chains, "iter_warmup": sampler.warmup, "iter_sampling": sampler.draws}
        tuning = {"adapt_delta": sampler.adapt_delta, **windows(sampler.warmup)}
        return sample(program, problem, data, start, rng, **lengths, **tuning, **running)

    chains = afresh(find_start(program, problem, data, rng))
    for attempt in range(sampler.retries + 1):
        found = diagnose(chains.draws, standard) | {"attempts": attempt + 1, "adapt_delta": sampler.adapt_delta}
        if found["converged"] or attempt == sampler.retries or 2 * sampler.draws > most_draws(problem, sampler.chains):
            break
        if found["max_rhat"] < MET and found["divergences"] <= _allowed_divergences(found, standard):
            sampler = sampler.model_copy(update={"draws": 2 * sampler.draws})
            say(f"{found['problem']}; going on to {sampler.draws} draws")
            chains = chains.extended(rng, **running)
        else:
            sampler = _stricter(sampler, found, standard)
            say(f"{found['problem']}; again with adapt_delta {sampler.adapt_delta:.3g} and {sampler.draws} draws")
            chains = afresh(learn_start(program, problem, chains.draws))
    return Fit(chains.draws, found | {"cpu_seconds": sum(os.times()[:4]) - began})


def _stricter(sampler: Sampler, found: dict[str, Any], standard: Standard) -> Sampler:
    """Smaller steps cure divergences, and more draws the rest."""
    mixed = not _failures(found | {"divergences": 0}, standard)
    # Where a utility has a kink, the cost doubles with each halving of the misses; so the first cut is the mildest.
    miss = (1 - sampler.adapt_delta) / (1 if not found["divergences"] else 2 if found["attempts"] == 1 else 4)
    return sampler.model_copy(update={"adapt_delta": 1 - miss, "draws": sampler.draws * (1 if mixed else 2)})


def diagnose(draws: Draws, standard: Standard = PUBLISHABLE) -> dict[str, Any]:
    """R-hat, effective sample sizes and divergences over every participant's and group's parameters."""
    parts = draws.probit, draws.layout.basis @ draws.mu, draws.sigma
    values = np.concatenate([part.reshape(*part.shape[:2], -1) for part in parts], axis=2).transpose(2, 0, 1).copy()
    found = {
        "max_rhat": float(array_stats.rhat(values).max()),
        "min_ess_bulk": float(array_stats.ess(values, method="bulk").min()),
        "min_ess_tail": float(array_stats.ess(values, method="tail", prob=(0.05, 0.95)).min()),
        "divergences": int(draws.stats["diverging"].sum()),
        "chains": values.shape[1],
        "draws": values.shape[2],
    }
    problem = ", ".join(_failures(found, standard))
    return found | {"converged": not problem, "problem": problem or None}


def _failures(found: dict[str, Any], standard: Standard) -> list[str]:
    passed = {
        f"{found['divergences']} divergent transition(s)": found["divergences"]
        <= _allowed_divergences(found, standard),
        f"R-hat {found['max_rhat']:.3f}": found["max_rhat"] <= standard.max_rhat,
        f"bulk ESS {found['min_ess_bulk']:.0f}": found["min_ess_bulk"] >= standard.min_ess_bulk,
        f"tail ESS {found['min_ess_tail']:.0f}": found["min_ess_tail"] >= standard.min_ess_tail,
    }
    return [text for text, fine in passed.items() if not fine]


def _allowed_divergences(found: dict[str, Any], standard: Standard) -> float:
    return standard.divergent_share * found["chains"] * found["draws"]
