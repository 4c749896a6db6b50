"""Sampling a posterior, and acting on it when it has not converged."""

import logging
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cmdstanpy
import numpy as np
from arviz_stats.base import array_stats

from latentbold.config.models import Sampler
from latentbold.errors import InputError
from latentbold.models.cells import Job, cells
from latentbold.models.draws import Draws, flat
from latentbold.models.evaluate import unit_log_likelihood
from latentbold.models.hierarchy import Geometry, hierarchy_data
from latentbold.models.problem import Problem

TUNING_DRAWS = 1000
SCOUT: dict[str, Any] = {"chains": 1, "iter_warmup": 60, "iter_sampling": 30, "max_treedepth": 5}
PILOT: dict[str, Any] = {"chains": 1, "iter_warmup": 80, "iter_sampling": 150, "max_treedepth": 6}

# Its notes on divergences would repeat, less clearly, what the diagnostics say.
cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)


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


@dataclass(frozen=True)
class Start:
    """What an earlier run on like data has learnt about where and how to sample."""

    geometry: Geometry
    mu: np.ndarray
    """Draws to start chains from."""
    sigma: np.ndarray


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
    say: Callable[[str], None] | None = None,
    progress: bool = False,
) -> Fit:
    """Learn good coordinates in a pilot run, sample, and sample again more strictly while the diagnostics fail."""
    began = sum(os.times()[:4])
    data = cells(problem, problem.trials, Job.SAMPLE, counts=True).data
    start = learn_start(
        program, problem, _sample(program, problem, data, _scout(program, problem, data, rng), rng, **PILOT)
    )
    for attempt in range(sampler.retries + 1):
        draws = _sample(
            program,
            problem,
            data,
            start,
            rng,
            chains=sampler.chains,
            parallel_chains=threads,
            iter_warmup=sampler.warmup,
            iter_sampling=sampler.draws,
            adapt_delta=sampler.adapt_delta,
            show_progress=progress,
        )
        diagnostics = diagnose(draws, standard) | {"attempts": attempt + 1, "adapt_delta": sampler.adapt_delta}
        if diagnostics["converged"] or attempt == sampler.retries:
            break
        sampler = _stricter(sampler, diagnostics, standard)
        start = learn_start(program, problem, draws)
        if say:
            say(f"{diagnostics['problem']}; again with adapt_delta {sampler.adapt_delta:.3g} and {sampler.draws} draws")
    return Fit(draws, diagnostics | {"cpu_seconds": sum(os.times()[:4]) - began})


def _stricter(sampler: Sampler, diagnostics: dict[str, Any], standard: Standard) -> Sampler:
    """Smaller steps cure divergences, and more draws the rest."""
    mixed = not _failures(diagnostics | {"divergences": 0}, standard)
    miss = (1 - sampler.adapt_delta) / (4 if diagnostics["divergences"] else 1)
    return sampler.model_copy(update={"adapt_delta": 1 - miss, "draws": sampler.draws * (1 if mixed else 2)})


def _scout(program: Path, problem: Problem, data: dict[str, Any], rng: np.random.Generator) -> Start:
    """Where each unit lies on its own. Started together, a group can run into a bound as one and stay there."""
    layout = problem.layout
    # Nearly random choices, where no likelihood can overflow.
    probit = [-2 if x.parameter == problem.card.inverse_temperature else -1 if x.low >= 0 else 0 for x in layout.slots]
    mean = np.linalg.solve(layout.basis, np.array(probit, float))[:, None] * np.ones(layout.n_units)
    apart = replace(problem, layout=replace(layout, pooling="individual")) if layout.hierarchical else problem
    nothing = np.zeros((1, 0))
    found = flat(
        _sample(program, apart, data, Start(Geometry.around(mean, 4), nothing, nothing), rng, **SCOUT).component
    )
    geometry = Geometry.around(found.mean(axis=0), (1 / (found.var(axis=0) + 1e-6) - 1).clip(1, 1e4))
    if not layout.hierarchical:
        return Start(geometry, nothing, nothing)
    mu = np.stack([found[..., layout.group_of == g].mean(axis=2) for g in range(len(layout.groups))], axis=2)
    return Start(geometry, mu, found.std(axis=2)[:, np.unique(layout.scale_of, return_index=True)[1]])


def learn_start(program: Path, problem: Problem, draws: Draws) -> Start:
    """The coordinates in which a posterior like this one is nearly a standard normal."""
    layout = problem.layout
    component, mu, sigma = (flat(values, TUNING_DRAWS) for values in (draws.component, draws.mu, draws.sigma))
    log_lik = unit_log_likelihood(program, problem, draws.theta(TUNING_DRAWS))
    if layout.hierarchical:
        mean, sd = mu[..., layout.group_of], sigma[:, layout.scale_of, None]
    else:
        mean, sd = np.zeros(1), np.ones((1, len(layout.slots), 1))
    return Start(Geometry.learn(component, log_lik, mean, sd), mu, sigma)


def _sample(
    program: Path, problem: Problem, data: dict[str, Any], start: Start, rng: np.random.Generator, **options: Any
) -> Draws:
    layout = problem.layout
    data = data | hierarchy_data(problem, start.geometry)
    options.setdefault("show_progress", False)
    inits = []
    for draw in rng.integers(len(start.mu), size=options["chains"]):
        # Wider than the posterior, so that R-hat can notice chains that have not met.
        init, mu, sigma = {"z": rng.uniform(-2, 2, layout.n_free)}, start.mu[draw].ravel(), start.sigma[draw]
        if layout.hierarchical:
            init |= {"mu": rng.uniform(mu - 0.3, mu + 0.3), "sigma": rng.uniform(sigma / 1.5, sigma * 1.5)}
        inits.append(init)
    with tempfile.TemporaryDirectory() as folder:
        try:
            run = cmdstanpy.CmdStanModel(exe_file=program.resolve()).sample(
                data,
                seed=int(rng.integers(2**31)),
                inits=inits if len(inits) > 1 else inits[0],
                step_size=0.2,
                output_dir=folder,
                force_one_process_per_chain=True,
                **options,
            )
        except RuntimeError as error:
            reason = str(error).partition("Command and output")[0][:1500]
            raise InputError(
                "Stan could not sample. If the task's amounts are large, express them in larger units or narrow "
                f"the model's `bounds`; if the disk is full, free some space.\n{reason}"
            ) from None
        table, names = run.draws().swapaxes(0, 1), np.array([name.partition("[")[0] for name in run.column_names])
    shape = (*table.shape[:2], len(layout.slots))
    return Draws(
        layout,
        component=table[..., names == "component"].reshape(*shape, layout.n_units),
        mu=table[..., names == "mu"].reshape(*shape, len(layout.groups) * layout.hierarchical),
        sigma=table[..., names == "sigma"],
        stats={
            ours: table[..., names == f"{stans}__"][..., 0]
            for ours, stans in {
                "diverging": "divergent",
                "energy": "energy",
                "lp": "lp",
                "n_steps": "n_leapfrog",
                "step_size": "stepsize",
            }.items()
        },
    )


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
    allowed = standard.divergent_share * found["chains"] * found["draws"]
    passed = {
        f"{found['divergences']} divergent transition(s)": found["divergences"] <= allowed,
        f"R-hat {found['max_rhat']:.3f}": found["max_rhat"] <= standard.max_rhat,
        f"bulk ESS {found['min_ess_bulk']:.0f}": found["min_ess_bulk"] >= standard.min_ess_bulk,
        f"tail ESS {found['min_ess_tail']:.0f}": found["min_ess_tail"] >= standard.min_ess_tail,
    }
    return [text for text, fine in passed.items() if not fine]
