"""The sections `simulate` and `planning`: studies with known truth."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field, model_validator

from latentbold.core.settings import Settings
from latentbold.models.spec.settings import Model, Schedule, Task
from latentbold.simulate.bold_settings import LEARNING_DEFAULTS, Bold

Participants = Annotated[int, Field(ge=3, le=5000)]
Runs = Annotated[int, Field(ge=1, le=100)]
RunLength = Annotated[int, Field(ge=2, le=1000)]


class Distribution(Settings):
    """How one parameter is distributed over participants."""

    typical: float | dict[str, float] = Field(
        description="The typical participant's value: one number, or one per level, group or `group,level`."
    )
    sd: float = Field(0.4, ge=0, le=5, description="SD between participants, on the probit scale.")
    shift_sd: float = Field(0.2, ge=0, le=5, description="SD of a participant's own departure at each level.")


class Scenario(Settings):
    """A task, and the people who will do it."""

    design: Literal["punishment", "learning"] = Field(
        "punishment", description="Feng's third-party punishment, or learning which option pays."
    )
    template: Path | None = Field(
        None, description="In place of `design`: a table of one run's trials, which needs `task` and `model`."
    )
    task: Task | None = Field(None, description="The task of a `template`.")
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

    @model_validator(mode="after")
    def _template_is_described(self) -> "Scenario":
        if self.template and not (self.model and self.task and self.task.options):
            raise ValueError("a `template` needs a `model`, and a `task` with `options`, beside it")
        return self


class Simulation(Scenario):
    """A simulated study. Every output of it is marked as simulated."""

    participants: Participants = Field(27, description="Number of participants.")
    runs: Runs = Field(2, description="Runs per participant. A punishment run has 40 trials.")
    trials: RunLength = Field(40, description="Trials in a run of the learning design.")
    bold: Bold | None = Field(None, description="Also simulate scans, as a BIDS data set.")

    @model_validator(mode="before")
    @classmethod
    def _scans_of_learning(cls, given: Any) -> Any:
        if isinstance(given, dict) and given.get("design") == "learning" and isinstance(given.get("bold"), dict):
            return given | {"bold": LEARNING_DEFAULTS | given["bold"]}
        return given

    @property
    def subjects(self) -> list[str]:
        """The participants' labels."""
        width = max(2, len(str(self.participants)))
        return [f"{number:0{width}d}" for number in range(1, self.participants + 1)]
