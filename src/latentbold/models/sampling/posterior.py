"""A posterior as both samplers see it: a model with its data, ready to run in parallel chains."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from latentbold.models.engine.cells import cells_by_unit
from latentbold.models.engine.program import Computation
from latentbold.models.engine.runs import Runner
from latentbold.models.spec.bound_model import BoundModel


class Posterior:
    def __init__(self, program: Path, bound_model: BoundModel, rng: np.random.Generator, threads: int) -> None:
        self.program, self.bound_model, self.parameters = program, bound_model, bound_model.parameters
        self.rng, self.threads = rng, threads
        self.runner = Runner.of(program, "sample", cells_by_unit(bound_model, Computation.SAMPLE))

    def in_parallel[Start, Result](self, run: Callable[[Start, int], Result], starts: Sequence[Start]) -> list[Result]:
        """Call `run` with each start and a seed of its own, so that the number of threads changes nothing."""
        seeds = self.rng.integers(2**31, size=len(starts)).tolist()
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(run, starts, seeds))
