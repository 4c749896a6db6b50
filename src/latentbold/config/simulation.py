"""The `simulate` section: a study with known truth."""

from typing import Literal

from pydantic import Field

from latentbold.config.base import Settings
from latentbold.config.bold import Bold
from latentbold.config.models import Model, Schedule


class Distribution(Settings):
    """How one parameter is distributed over participants."""

    typical: float | dict[str, float] = Field(
        description="The typical participant's value: one number, or one per level, group or `group,level`."
    )
    sd: float = Field(0.4, ge=0, le=5, description="SD between participants, on the probit scale.")
    shift_sd: float = Field(0.2, ge=0, le=5, description="SD of a participant's own departure at each level.")


class Simulation(Settings):
    """A simulated study. Every output of it is marked as simulated."""

    design: Literal["punishment", "learning"] = Field(
        "punishment", description="Feng's third-party punishment, or learning which option pays."
    )
    participants: int = Field(27, ge=3, le=5000, description="Number of participants.")
    runs: int = Field(2, ge=1, le=100, description="Runs per participant. A punishment run has 40 trials.")
    trials: int = Field(40, ge=2, le=1000, description="Trials in a run of the learning design.")
    schedule: Schedule = Field(
        Schedule(probabilities=[0.75, 0.25]), description="The reward schedule of the learning design."
    )
    conditions: list[str] = Field([], description="Levels of `condition`, which the learning runs take in turn.")
    groups: list[str] = Field([], description="Levels of `group`, which the participants take in turn.")
    model: Model | None = Field(
        None, description="The model that makes the choices; by default M5, or Rescorla-Wagner for learning."
    )
    population: dict[str, Distribution] = Field(
        {}, description="The distribution of each of its parameters; the default models come with their own."
    )
    bold: Bold | None = Field(None, description="Also simulate scans, as a BIDS data set.")

    @property
    def subjects(self) -> list[str]:
        """The participants' labels."""
        width = max(2, len(str(self.participants)))
        return [f"{number:0{width}d}" for number in range(1, self.participants + 1)]
