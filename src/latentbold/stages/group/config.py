"""The keys `imaging.groups` and `imaging.inference`, and the regions that come from a test's clusters."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Name
from latentbold.imaging.inference.settings import GroupTest, Inference, is_pattern
from latentbold.imaging.space.image_files import parts_of
from latentbold.imaging.space.settings import RegionSettings, defined
from latentbold.stages.first_level import config as first_level


class Imaging(first_level.Imaging):
    groups: dict[Name, GroupTest] = Field({}, description="Group tests by name.")
    inference: Inference = Field(default_factory=Inference, description="Correction for multiple comparisons.")

    def sources_of(self, region: RegionSettings) -> list[str]:
        tested = self.groups[region.cluster].maps if region.cluster else []
        return super().sources_of(region) + [first_level.analysis_of(maps) for maps in tested if not is_pattern(maps)]

    def without_scans(self) -> Self:
        """The tests of other tools' maps remain."""
        groups = {name: test for name, test in self.groups.items() if not self.glms or test.foreign}
        regions = {name: x for name, x in self.regions.items() if groups and x.cluster in (None, *groups)}
        return super().without_scans().model_copy(update={"groups": groups, "regions": regions})

    @model_validator(mode="after")
    def _regions_from_clusters(self) -> Self:
        for where, region in self.all_regions.items():
            if region.cluster and region.cluster not in self.groups:
                raise unknown("group test", region.cluster, self.groups, f"{where}.cluster")
        needs = {
            own.analysis: [source for region in defined(own.regions).values() for source in self.sources_of(region)]
            for own in self.own_regions()
        }
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            raise ValueError(
                f"'{error.args[1][0]}' takes a region from a group test that needs its own maps. "
                "Move that region to a second analysis"
            ) from None
        return self

    def inference_of(self, name: str) -> Inference:
        return self.inference.for_test(self.groups[name])

    def files_of_test(self, name: str) -> list[Path]:
        """What a group test reads besides its maps: its brain mask, the atlas and the regions' masks."""
        mask = self.inference_of(name).mask
        return (parts_of(mask) if mask else []) + self.files_of(self.regions.values())

    def is_circular(self, region: RegionSettings, maps: list[str]) -> bool:
        """Whether any of these maps helped to define the region."""
        return bool(region.cluster and set(self.groups[region.cluster].maps) & set(maps))

    @property
    def small_volumes(self) -> dict[str, RegionSettings]:
        return {name: region for name, region in self.regions.items() if region.search and not region.cluster}


class Config(first_level.Config):
    imaging: Imaging | None = None
