"""Are the posteriors honest? Simulation-based calibration, false alarms, and the planner's power."""

import sys
from collections.abc import Iterable
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

STUDIES = {"static": 600, "learning": 200}
BROKEN_STUDIES, NULL_STUDIES, RANK_DRAWS = 50, 200, 99
ALGORITHMS = ("auto", "nuts")
MOST_FALSE_ALARMS = 17
# Narrower bounds keep a small study's choices from being all alike, which would calibrate nothing.
ENGINES: dict[str, dict[str, Any]] = {
    "static": {
        "participants": 5,
        "runs": 1,
        "model": {"model": "vicarious", "by": {"eta": "context"}, "bounds": {"delta": [0, 2], "lambda": [0, 1]}},
        "population": {"lambda": {"typical": 0.5}},
    },
    "learning": {
        "design": "learning",
        "participants": 5,
        "trials": 20,
        "conditions": ["a", "b"],
        "model": {"model": "rescorla_wagner", "by": {"alpha": "condition"}},
    },
}


def _setup(scenario: dict[str, Any], algorithm: str = "auto") -> tuple[Any, Any, Any]:
    from latentbold.models.engine.program import compiled, program_source
    from latentbold.models.spec.settings import Sampler
    from latentbold.simulate.behavior import generator
    from latentbold.simulate.settings import Simulation

    simulation = Simulation(**scenario)
    program = compiled(program_source(generator(simulation)[0].card))
    # Ranks are uniform only among independent draws, so the chains are ten times as long as the draws that are ranked.
    return simulation, program, Sampler(algorithm=algorithm, chains=2, warmup=200, draws=500, retries=1)


def _counted(name: str, count: int) -> Iterable[int]:
    from tqdm import tqdm

    return tqdm(range(count), name, leave=False, mininterval=30)


def _ranks(engine: str, algorithm: str, broken: bool) -> tuple[np.ndarray, int]:
    """The truth's rank among thinned draws, for each group mean and SD and the first participant's parameters."""
    from latentbold.models.checks.recovery import simulate_study
    from latentbold.models.checks.sensitivity import draw_prior
    from latentbold.models.sampling.criteria import FOR_MEANS
    from latentbold.models.sampling.fit import fit
    from latentbold.simulate.behavior import generator

    simulation, program, sampler = _setup(ENGINES[engine], algorithm)
    ranks, unconverged = [], 0
    for study in _counted(engine, BROKEN_STUDIES if broken else STUDIES[engine]):
        rng = np.random.default_rng([study, len(engine)])
        bound_model = generator(simulation, rng)[0]
        truth = draw_prior(bound_model, 1, rng)
        bound_model = simulate_study(
            program, bound_model, bound_model.parameters.natural(bound_model.parameters.basis @ truth[0][0]), rng
        )
        if broken:  # every trial enters the likelihood three times
            copies = bound_model.trials[np.tile(np.arange(len(bound_model.trials)), 3)]
            offsets = np.repeat(np.arange(3) * len(bound_model.trials), len(bound_model.trials))
            bound_model = replace(bound_model, trials=replace(copies, sequence=copies.sequence + offsets))
        found = fit(
            program, bound_model, sampler.model_copy(update={"retries": int(not broken)}), rng, standard=FOR_MEANS
        )
        unconverged += not found.diagnostics["converged"]
        drawn = found.draws.flat(RANK_DRAWS)
        below = [(x < true).sum(axis=0) for x, true in zip(drawn, truth, strict=True)]
        ranks.append([*below[0][:, 0], *below[1].ravel(), *below[2]])
    return np.array(ranks), unconverged


def _extremeness(ranks: np.ndarray) -> float:
    """The smallest binomial tail of any quantity's rank ECDF at any point."""
    from scipy import stats

    points = np.arange(1, RANK_DRAWS + 1)
    counts = (ranks[..., None] < points).sum(axis=0)
    law = stats.binom(len(ranks), points / (RANK_DRAWS + 1))
    return float(np.minimum(law.cdf(counts), law.sf(counts - 1)).min())


def _band(shape: tuple[int, ...]) -> float:
    """The tail that uniform ranks stay above, at all points and for all quantities, 99 times in 100."""
    rng = np.random.default_rng(0)
    return float(np.quantile([_extremeness(rng.integers(RANK_DRAWS + 1, size=shape)) for _ in range(2000)], 0.01))


def _detections(scenario: dict[str, Any], count: int, seed: int) -> Any:
    import pandas as pd

    from latentbold.simulate.planning import planned_power, try_study

    simulation, program, sampler = _setup(scenario)
    studies = (
        try_study(program, simulation, "default", sampler, np.random.default_rng([seed, n])).assign(simulation=n)
        for n in _counted("studies", count)
    )
    return planned_power(pd.concat(studies)).iloc[0]


def _with_difference(a: float, b: float) -> dict[str, Any]:
    alpha = {"typical": {"a": a, "b": b}, "sd": 0.5, "shift_sd": 0.3}
    return ENGINES["learning"] | {"participants": 12, "trials": 30, "population": {"alpha": alpha}}


def calibration() -> None:
    """Rank calibration of both algorithms on both engines, a broken control, and false alarms for a difference."""
    passed = []
    runs = [(algorithm, False) for algorithm in ALGORITHMS] + [("auto", True)]
    for (algorithm, broken), engine in product(runs, ENGINES):
        ranks, unconverged = _ranks(engine, algorithm, broken)
        tail, limit = _extremeness(ranks), _band(ranks.shape)
        print(
            f"{algorithm}, {engine}{', likelihood tripled' if broken else ''}: "
            f"{'inside' if tail >= limit else 'outside'} the simultaneous 99% band (smallest tail {tail:.2g}, limit "
            f"{limit:.2g}; {ranks.shape[1]} quantities, {len(ranks)} studies, all kept, {unconverged} unconverged)",
            flush=True,
        )
        passed.append((tail >= limit) != broken)
    null = _detections(_with_difference(0.35, 0.35), NULL_STUDIES, 1)
    alarms = round(null["power"] * NULL_STUDIES)
    print(
        f"no mean difference: the HDI excludes zero in {alarms} of {NULL_STUDIES} ({null['unconverged']} unconverged)"
    )
    sys.exit(not (all(passed) and alarms <= MOST_FALSE_ALARMS))


def power() -> None:
    """The planner's power against 100 studies that are simulated to a file, read back and fitted as a user's."""
    import tempfile
    from pathlib import Path

    from scipy import stats

    from latentbold.core.preparation.prepare import prepare
    from latentbold.core.preparation.settings import Data
    from latentbold.models.sampling.criteria import FOR_MEANS
    from latentbold.models.sampling.estimates import group_table
    from latentbold.models.sampling.fit import fit
    from latentbold.models.spec.bound_model import Candidate, bind
    from latentbold.models.spec.settings import Task
    from latentbold.simulate.behavior import simulate_behavior

    scenario = _with_difference(0.25, 0.45)
    planned = _detections(scenario, 100, 2)["power"]
    simulation, program, sampler = _setup(scenario)
    candidate, found = Candidate(name="m", model=simulation.model, task=Task(reset=["run"])), 0
    with tempfile.TemporaryDirectory() as folder:
        for study in _counted("separate studies", 100):
            rng, file = np.random.default_rng([3, study]), Path(folder, "trials.csv")
            simulate_behavior(program, simulation, rng)["trials"].to_csv(file, index=False)
            bound_model = bind(candidate, prepare(Data(), {"trials": file}).trials)
            table = group_table(fit(program, bound_model, sampler, rng, standard=FOR_MEANS).draws)
            found += table.loc[table["kind"] == "difference", "hdi_low"].iloc[0] > 0
    low, high = stats.binom.interval(0.99, 100, planned)
    print(
        f"planned power {planned:.2f}; detected in {found} of 100 other studies; 99% interval {low:.0f} to {high:.0f}"
    )
    sys.exit(not low <= found <= high)


CASES = {"calibration": calibration, "power": power}
