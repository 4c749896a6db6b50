"""Whether the two samplers agree, how a fit grows with the participants, and what NUTS's coordinates are worth."""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import nullcontext
from functools import partial
from typing import TYPE_CHECKING, Any
from unittest.mock import patch

import numpy as np

if TYPE_CHECKING:
    from latentbold.models.sampling.diagnostics import Diagnostics
    from latentbold.models.spec.bound_model import BoundModel

MOST_GROWTH, MOST_GB = 15, 4


def _summary(diagnostics: "Diagnostics") -> str:
    verdict = "converged" if diagnostics["converged"] else diagnostics["problem"]
    return (
        f"{diagnostics['algorithm']}, attempt {diagnostics['attempts']}, {verdict}; smallest bulk ESS "
        f"{diagnostics['min_ess_bulk']:.0f} in {diagnostics['cpu_seconds']:.1f} CPU s"
    )


def algorithms(*names: str) -> None:
    """Both algorithms on the models of Feng's and Cutler's configs, or on those that you name."""
    from _posteriors import fitted, largest_z, published

    papers = dict.fromkeys(["M1", "M2", "M3", "M4", "M5"], "feng2023")
    papers |= dict.fromkeys(["one_rate", "by_agent"], "cutler2021")
    agreed = []
    for name in names or papers:
        bound_model = published(papers[name], name)
        fits = [fitted(bound_model, algorithm=algorithm, warmup=500, retries=2) for algorithm in ("auto", "nuts")]
        for found in fits:
            print(f"{name}: {_summary(found.diagnostics)}")
        z, limit = largest_z(*(found.draws.quantities for found in fits))
        print(f"{name}: largest z between the posterior means {z:.1f} (limit {limit:.1f})", flush=True)
        agreed.append(z <= limit)
    sys.exit(not all(agreed))


def _cost(make: Callable[[int], "BoundModel"], participants: int) -> tuple["Diagnostics", float]:
    """A default fit, and its peak in GB, for which it needs a new process."""
    from _posteriors import fitted

    diagnostics = fitted(make(participants)).diagnostics
    # A child's peak counts what it inherits before Stan starts, so this sum is an upper limit.
    ours, chain = (resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return diagnostics, (ours + chain) / 1e6


def thousand() -> None:
    """Default fits of 100 and 1000 learners, and of M5 with 90 and 900 people (targets: 15x per draw, 4 GB)."""
    from _posteriors import simulated_learners, simulated_punishers

    studies = {
        "Rescorla-Wagner, 200 trials": (partial(simulated_learners, trials=200, seed=1), 100),
        "M5, 80 offers that do not merge": (partial(simulated_punishers, trials=80, seed=1), 90),
    }
    passed = []
    for name, (make, few) in studies.items():
        costs = []
        for participants in (few, 10 * few):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                diagnostics, gb = pool.submit(_cost, make, participants).result()
            print(f"{name}, {participants} people: {_summary(diagnostics)}, {gb:.2f} GB", flush=True)
            costs.append(diagnostics["cpu_seconds"] / diagnostics["min_ess_bulk"])
            passed.append(diagnostics["converged"] and gb < MOST_GB)
        print(f"{name}: an effective draw costs {costs[1] / costs[0]:.1f} times as much (target {MOST_GROWTH})")
        passed.append(costs[1] / costs[0] <= MOST_GROWTH)
    sys.exit(not all(passed))


def coordinates(*names: str) -> None:
    """NUTS with and without each step that prepares its coordinates, on a posterior that the step is for."""
    from _posteriors import fitted, published

    def no_skew(remainder: np.ndarray) -> np.ndarray:
        return np.stack([remainder.mean(axis=0), remainder.std(axis=0), np.zeros_like(remainder[0])])

    geometry = "latentbold.models.engine.geometry"
    steps: dict[str, tuple[Callable[[], BoundModel], Any]] = {
        "warp": (partial(published, "feng2023", "M2"), patch(f"{geometry}._warp", no_skew)),
        "stretch": (partial(published, "cutler2021", "one_rate"), patch(f"{geometry}.WIDE_SD", np.inf)),
    }
    for name in names or steps:
        make, removed = steps[name]
        bound_model = make()
        for label, context in (("with", nullcontext()), ("without", removed)):
            with context:
                found = fitted(bound_model, algorithm="nuts", chains=2, warmup=300, draws=700, retries=0).diagnostics
            print(f"{label} {name}: {_summary(found)}", flush=True)


CASES = {"algorithms": algorithms, "thousand": thousand, "coordinates": coordinates}
