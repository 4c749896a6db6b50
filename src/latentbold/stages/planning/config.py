"""The `planning` section."""

from itertools import product

from pydantic import Field

from latentbold.simulate.settings import Participants, RunLength, Runs, Scenario, Simulation
from latentbold.stages.robustness import config as robustness


class Planning(Scenario):
    """Recovery and power before any data, for every combination of the listed sizes."""

    participants: list[Participants] = Field(min_length=1, description="Numbers of participants.")
    runs: list[Runs] = Field([2], min_length=1, description="Numbers of runs per participant.")
    trials: list[RunLength] = Field([40], min_length=1, description="Trials in a run of the learning design.")
    simulations: int = Field(100, ge=2, le=5000, description="Simulated studies of each size.")
    draws: int = Field(500, ge=100, le=100_000, description="Kept draws per chain in each fit.")

    @property
    def sizes(self) -> list[tuple[int, int, int]]:
        """Participants, runs and trials."""
        trials = self.trials if self.design == "learning" and not self.template else self.trials[:1]
        return sorted(set(product(self.participants, self.runs, trials)))

    def at(self, participants: int, runs: int, trials: int) -> Simulation:
        """The study of one size."""
        scenario = {name: getattr(self, name) for name in Scenario.model_fields}
        return Simulation(participants=participants, runs=runs, trials=trials, **scenario)


class Config(robustness.Config):
    planning: Planning | None = Field(None, description="Recovery and power of a study that has no data yet.")
