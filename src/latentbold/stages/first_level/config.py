"""The key `imaging.glms`."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Name
from latentbold.imaging.glm.settings import Glm, distinct_labels
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.stages.models import config as models
from latentbold.stages.preprocessing import config as preprocessing


def analysis_of(maps: str) -> str:
    """The name of the analysis in a name such as `<glm>/<contrast>`."""
    return maps.partition("/")[0]


class Imaging(preprocessing.Imaging):
    glms: dict[Name, Glm] = Field({}, description="First-level models by name.")

    def file_labels(self) -> dict[str, list[str]]:
        """A hook: by key, the names that stand as `desc-` in a participant's files."""
        return {"glms": list(self.glms)}

    def keys_on_scans(self) -> list[str]:
        return ["glms", *super().keys_on_scans()]

    def expressions_behind(self, maps: str) -> list[str]:
        glm = self.glms.get(analysis_of(maps))
        return glm.expressions if glm else super().expressions_behind(maps)

    def glm_named(self, name: str, where: str) -> Glm:
        """For the validator of an analysis that builds on a model."""
        if name not in self.glms:
            raise unknown("model", name, self.glms, where)
        return self.glms[name]

    @model_validator(mode="after")
    def _distinct_files(self) -> Self:
        labels = self.file_labels()
        *others, last = labels
        keys = f"{', '.join(others)} and {last}" if others else last
        distinct_labels([label for own in labels.values() for label in own], keys)
        return self

    @model_validator(mode="after")
    def _raw_without_derivative(self) -> Self:
        if self.bids and self.glms and not self.derivatives:
            self.preprocessing = self.preprocessing or Preprocessing()
        return self

    @model_validator(mode="after")
    def _maps_build_on_a_model(self) -> Self:
        """The first level checks and counts the runs for every stage that makes maps from them."""
        for key, labels in self.file_labels().items():
            if labels and not self.glms:
                raise ValueError(f"{key} needs at least one entry under `glms`")
        return self


class Config(preprocessing.Config, models.Config):
    imaging: Imaging | None = None
