"""TODO"""

from typing import Self

from pydantic import model_validator

from latentbold.imaging.glm.settings import distinct_labels
from latentbold.stages.models import config as models


class Config(models.Config):
    @model_validator(mode="after")
    def _decoded_levels(self) -> Self:
        for name, decoding in self.imaging.decoding.items() if self.imaging else ():
            if decoding.by and not decoding.levels:
                decoding.levels = list(dict.fromkeys(self.data.levels.get(decoding.by, {}).values()))
                if not decoding.levels:
                    raise ValueError(f"imaging.decoding.{name}: list the levels of '{decoding.by}' under `levels`")
            distinct_labels(decoding.levels, f"imaging.decoding.{name}.levels")
        return self
