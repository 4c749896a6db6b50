"""The key `imaging.decoding`."""

from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from latentbold.core import expressions
from latentbold.core.errors import unknown
from latentbold.core.settings import Name
from latentbold.core.tables.columns import fold
from latentbold.imaging.glm.settings import Glm, distinct_labels
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.space.settings import defined
from latentbold.stages.first_level import config as first_level
from latentbold.stages.scans.config import OwnRegions


def _columns(texts: Iterable[str]) -> set[str]:
    return {fold(column) for text in texts for column in expressions.names(text)}


class Imaging(first_level.Imaging):
    decoding: dict[Name, Decoding] = Field({}, description="Searchlight and region decoding analyses by name.")

    def keys_on_scans(self) -> list[str]:
        return [*super().keys_on_scans(), "decoding"]

    def file_labels(self) -> dict[str, list[str]]:
        return super().file_labels() | {"decoding": list(self.decoding)}

    def own_regions(self) -> list[OwnRegions]:
        own = [OwnRegions(name, f"decoding.{name}.regions", x.regions) for name, x in self.decoding.items()]
        return super().own_regions() + own

    def expressions_behind(self, maps: str) -> list[str]:
        name = first_level.analysis_of(maps)
        return self.trial_model(name).expressions if name in self.decoding else super().expressions_behind(maps)

    @model_validator(mode="after")
    def _decoded_events(self) -> Self:
        for name, decoding in self.decoding.items():
            glm = self.glm_named(decoding.glm, f"decoding.{name}.glm")
            for event in (event for event in decoding.events if event not in glm.events):
                raise unknown("event", event, glm.events, f"decoding.{name}.events")
        return self

    def trial_model(self, name: str) -> Glm:
        """A decoding's model, in which the decoded events carry the decoding's columns in place of their own."""
        decoding = self.decoding[name]
        glm = self.glms[decoding.glm]
        columns = {
            "by": [text for text in (decoding.by, decoding.labels, decoding.rows) if text],
            "modulators": {"target": decoding.target} if decoding.target else {},
        }
        events = {key: glm.events[key].model_copy(update=columns) for key in decoding.events}
        return glm.model_copy(update={"events": glm.events | events, "contrasts": {}})

    def is_native(self, name: str) -> bool:
        """Whether a decoding runs in each participant's own space."""
        return bool(self.preprocessing) if (own := self.decoding[name].native) is None else own

    def score_smoothing(self, name: str) -> float:
        return self.smoothing if (own := self.decoding[name].smoothing) is None else own

    def circular_in_decoding(self, name: str) -> list[str]:
        """The regions of a decoding that were found by modelling a column that it decodes."""
        decoding = self.decoding[name]
        return [
            key
            for key, region in defined(decoding.regions).items()
            for source in self.sources_of(region)
            if _columns([decoding.decoded]) & _columns(["trial_type", *self.expressions_behind(source)])
        ]


class Config(first_level.Config):
    imaging: Imaging | None = None

    @model_validator(mode="after")
    def _decoded_levels(self) -> Self:
        for name, decoding in self.imaging.decoding.items() if self.imaging else ():
            if decoding.by and not decoding.levels:
                decoding.levels = list(dict.fromkeys(self.data.levels.get(decoding.by, {}).values()))
                if not decoding.levels:
                    raise ValueError(f"imaging.decoding.{name}: list the levels of '{decoding.by}' under `levels`")
            distinct_labels(decoding.levels, f"imaging.decoding.{name}.levels")
        return self
