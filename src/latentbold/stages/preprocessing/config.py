"""The key `imaging.preprocessing`."""

from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.stages.data import config as data
from latentbold.stages.scans import config as scans


class Imaging(scans.Imaging):
    preprocessing: Preprocessing | None = Field(None, description="Settings for raw scans, if there is no derivative.")

    def keys_on_scans(self) -> list[str]:
        return [*super().keys_on_scans(), "preprocessing"]

    def derivative_made(self, results: Path, simulated: bool) -> Path | None:
        return results / "preprocessed" if self.preprocessing else super().derivative_made(results, simulated)


class Config(data.Config):
    imaging: Imaging | None = None

    @model_validator(mode="after")
    def _raw_scans(self) -> Self:
        if not self.imaging:
            return self
        bold = self.simulated_bold
        if bold and bold.raw:
            self.imaging.preprocessing = self.imaging.preprocessing or Preprocessing()
        elif bold and self.imaging.preprocessing:
            raise ValueError("imaging.preprocessing needs raw scans: add `raw: {}` to simulate.bold")
        if self.imaging.preprocessing and self.imaging.derivatives:
            raise ValueError("imaging.derivatives says that the scans are preprocessed: remove it to preprocess here")
        return self
