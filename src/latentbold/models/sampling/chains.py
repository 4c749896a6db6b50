"""Running Stan's sampler in given coordinates, from a start or onward from an earlier run."""

import logging
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self, TypedDict

import cmdstanpy
import numpy as np

from latentbold.core.errors import InputError
from latentbold.models.engine.failures import stan_failure
from latentbold.models.engine.geometry import Geometry
from latentbold.models.engine.hierarchy import hierarchy_data
from latentbold.models.engine.stan_data import CellData, HierarchyData
from latentbold.models.sampling.draws import Draws
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.parameters import Parameters

STATS = {"diverging": "divergent", "energy": "energy", "lp": "lp", "n_steps": "n_leapfrog", "step_size": "stepsize"}
"""ArviZ's names, and Stan's."""
SETTLING, SHORTEST_WINDOW, STEP_TUNING = 50, 150, 150
"""Warm-up iterations: before the metric is estimated, the fewest that improve on the pilot's, and after."""

# Its notes on divergences would repeat, less clearly, what the diagnostics say.
cmdstanpy.utils.get_logger().setLevel(logging.CRITICAL)


@dataclass(frozen=True)
class Start:
    """What an earlier run has learnt about where and how to sample."""

    geometry: Geometry
    mu: np.ndarray
    """Draws to start chains from."""
    sigma: np.ndarray
    variance: np.ndarray
    """Of each mu and log sigma. The coordinates give every other parameter a variance of 1."""


type Point = dict[str, np.ndarray]
"""Values of Stan's parameters, by name."""


class Options(TypedDict, total=False):
    """The arguments of cmdstanpy's `sample` that we set."""

    chains: int
    parallel_chains: int
    show_progress: bool
    iter_warmup: int
    iter_sampling: int
    max_treedepth: int
    adapt_engaged: bool
    adapt_delta: float
    adapt_init_phase: int
    adapt_metric_window: int
    adapt_step_size: int
    inits: Point | list[Point]
    inv_metric: np.ndarray | list[np.ndarray] | None
    step_size: float | list[float]


@dataclass(frozen=True)
class Chains:
    """Draws, and what it takes to carry on from the last of them."""

    program: Path
    cells: CellData
    hierarchy: HierarchyData
    draws: Draws
    state: Options
    """Each chain's last point, metric and step size."""

    def extended(self, rng: np.random.Generator, options: Options) -> Self:
        """The same chains at twice their length."""
        chains, length = self.draws.component.shape[:2]
        onward = Options(chains=chains, iter_warmup=0, iter_sampling=length, adapt_engaged=False)
        more = _run(self.program, self.cells, self.hierarchy, self.draws.parameters, rng, self.state | options | onward)
        state = self.state | Options(inits=more.state["inits"])
        return replace(self, draws=self.draws.followed_by(more.draws), state=state)


def windows(warmup: int) -> Options:
    """Stan's warm-up for coordinates that are good already: one estimate of the metric, or none.

    Stan's own first estimates rest on 25 and 50 draws, and are worse than the pilot's.
    """
    window = warmup - SETTLING - STEP_TUNING
    if window < SHORTEST_WINDOW:
        return Options(adapt_init_phase=0, adapt_metric_window=0, adapt_step_size=warmup)
    return Options(adapt_init_phase=SETTLING, adapt_metric_window=window, adapt_step_size=STEP_TUNING)


def sample(
    program: Path, bound_model: BoundModel, cells: CellData, start: Start, rng: np.random.Generator, options: Options
) -> Chains:
    """New chains on the data of `cells`."""
    parameters = bound_model.parameters
    picks = rng.integers(len(start.mu), size=options["chains"])
    inits = [_point_near(parameters, start.mu[draw].ravel(), start.sigma[draw], rng) for draw in picks]
    defaults = Options(
        inits=inits if len(inits) > 1 else inits[0],
        inv_metric=np.concatenate([start.variance, np.ones(parameters.n_free)]),
        step_size=0.2,
    )
    return _run(program, cells, hierarchy_data(bound_model, start.geometry), parameters, rng, defaults | options)


def _point_near(parameters: Parameters, mu: np.ndarray, sigma: np.ndarray, rng: np.random.Generator) -> Point:
    """Spread wider than the posterior, so that R-hat can notice chains that have not met."""
    point = {"z": rng.uniform(-2, 2, parameters.n_free)}
    if parameters.hierarchical:
        point["mu"] = rng.uniform(mu - 0.3, mu + 0.3)
        point["sigma"] = rng.uniform(sigma / 1.5, sigma * 1.5)
    return point


def _failure(error: Exception, folder: Path) -> InputError:
    """cmdstanpy gives the chains' exit codes only in its message, and leaves what they printed in the folder."""
    printed = "".join(path.read_text(errors="replace") for path in sorted(folder.glob("*stdout*.txt")))
    if listed := re.search(r"retcodes=\[(.*?)\]", str(error)):
        # -1 stands for a chain that never reported.
        codes = [code for code in map(int, listed[1].split(",")) if code not in (0, -1)]
        return stan_failure("sample", min(codes, default=None), printed, folder)
    if printed and not isinstance(error, RuntimeError):
        # Every chain ended well, but its output cannot be read.
        return stan_failure("sample", 0, str(error), folder)
    return stan_failure("sample", None, str(error), folder)


def _run(
    program: Path,
    cells: CellData,
    hierarchy: HierarchyData,
    parameters: Parameters,
    rng: np.random.Generator,
    options: Options,
) -> Chains:
    data = {**cells, **hierarchy}
    options = Options(show_progress=False) | options
    with tempfile.TemporaryDirectory() as folder:
        try:
            run = cmdstanpy.CmdStanModel(exe_file=program.resolve()).sample(
                data, seed=int(rng.integers(2**31)), output_dir=folder, force_one_process_per_chain=True, **options
            )
            table = run.draws().swapaxes(0, 1)
            metrics = list(np.asarray(run.inv_metric)) if options["iter_warmup"] else None
        except (RuntimeError, ValueError, OSError) as error:
            raise _failure(error, Path(folder)) from None
    names = np.array([name.partition("[")[0] for name in run.column_names])
    shape = (*table.shape[:2], len(parameters.slots))
    draws = Draws(
        parameters,
        component=table[..., names == "component"].reshape(*shape, parameters.n_units),
        mu=table[..., names == "mu"].reshape(*shape, parameters.n_group_means),
        sigma=table[..., names == "sigma"],
        stats={ours: table[..., names == f"{stans}__"][..., 0] for ours, stans in STATS.items()},
    )
    inits = [{name: last[names == name] for name in ("mu", "sigma", "z")} for last in table[:, -1]]
    state = Options(inits=inits, inv_metric=metrics, step_size=draws.stats["step_size"][:, -1].tolist())
    return Chains(program, cells, hierarchy, draws, state)
