"""The settings of an accuracy grid."""

from pydantic import Field

from latentbold.core.settings import Settings
from latentbold.models.spec.settings import Range, Schedule


class AccuracyGrid(Settings):
    """How often a Rescorla-Wagner learner takes the best option, over learning rate and inverse temperature."""

    trials: int = Field(ge=1, le=2000, description="Trials in a block.")
    schedule: Schedule | None = Field(None, description="The reward schedule; by default the task's.")
    outcomes: Range | None = Field(None, description="The worst and best outcome; by default the study's, or 0 and 1.")
    tau: Range = Field((0, 10), description="The range of the inverse temperature.")
    steps: int = Field(31, ge=3, le=101, description="Grid points along each axis.")
    show: str | None = Field(None, description="A model, or `winner`, whose participants are drawn on the grid.")
