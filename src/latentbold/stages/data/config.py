"""The sections `data` and `task`."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from latentbold.core.preparation.settings import Data
from latentbold.models.spec.settings import Task
from latentbold.stages.scans import config as scans

EVENTS = Path("events")
"""As `data.trials`, it stands for the events files of `imaging.bids`."""


class Config(scans.Config):
    data: Data = Field(default_factory=Data, description="The trial and participant tables.")
    task: Task = Field(default_factory=Task, description="The task's options and constants.")

    @property
    def needs_trials(self) -> bool:
        """Each stage that cannot do without trials adds its own case."""
        return False

    @model_validator(mode="after")
    def _source_of_trials(self) -> Self:
        if self.simulate and (self.data.trials or self.data.participants):
            raise ValueError("`simulate` makes the tables: remove it, or remove data.trials and data.participants")
        if self.imaging and self.imaging.bids and not self.data.trials and self.needs_trials:
            self.data = self.data.model_copy(update={"trials": EVENTS})
        return self
