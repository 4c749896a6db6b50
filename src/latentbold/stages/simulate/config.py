"""The `simulate` section."""

from pydantic import Field

from latentbold.simulate.settings import Simulation
from latentbold.stages.config import StudyConfig


class Config(StudyConfig):
    simulate: Simulation | None = Field(None, description="Simulate the study's data instead of reading it.")

    @property
    def is_simulated(self) -> bool:
        return bool(self.simulate)
