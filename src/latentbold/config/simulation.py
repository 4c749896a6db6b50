"""The `simulate` section: a study with known truth."""

from typing import Literal

from pydantic import Field

from latentbold.config.base import Settings
from latentbold.config.bold import Bold


class Simulation(Settings):
    """A simulated study. Every output of it is marked as simulated."""

    design: Literal["punishment"] = Field("punishment", description="The task.")
    participants: int = Field(27, ge=3, le=5000, description="Number of participants.")
    runs: int = Field(2, ge=1, le=100, description="Runs of 40 trials per participant.")
    bold: Bold | None = Field(None, description="Also simulate scans, as a BIDS data set.")

    @property
    def subjects(self) -> list[str]:
        """The participants' labels."""
        width = max(2, len(str(self.participants)))
        return [f"{number:0{width}d}" for number in range(1, self.participants + 1)]
