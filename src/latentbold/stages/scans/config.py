"""The `imaging` section: which runs there are, and the regions that its analyses share.

Each later stage adds its keys in a subclass of `Imaging`, and extends the hooks by which the stages know of each other.
"""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple, Protocol, Self, get_args

from pydantic import Field, model_validator

from latentbold.core.errors import InputError, unknown
from latentbold.core.settings import Name
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.image_files import parts_of
from latentbold.imaging.space.settings import AtlasFiles, AtlasSource, NamedRegions, RegionSettings, defined
from latentbold.simulate.bold_settings import Bold
from latentbold.stages.simulate import config as simulate


class OwnRegions(NamedTuple):
    """The regions that one analysis draws on the runs. `where` is their place in the config."""

    analysis: str
    where: str
    regions: NamedRegions


class Imaging(Scans):
    """The fMRI analyses."""

    regions: dict[Name, RegionSettings] = Field({}, description="Small volumes, and regions to average, by name.")
    atlas: AtlasSource | None = Field(
        None,
        description="`aal` (downloaded once by nilearn) or `{image, labels}`, to label peaks and define regions. "
        "By default `aal` if a region needs labels, and otherwise none.",
    )

    # Hooks. A stage adds its own case to what `super()` gives.

    def keys_on_scans(self) -> list[str]:
        """The keys that need the scans, and that `bids: null` therefore skips."""
        return []

    def own_regions(self) -> list[OwnRegions]:
        return []

    def expressions_behind(self, maps: str) -> list[str]:
        """The trial expressions of the analysis that makes these maps; none for another tool's."""
        return []

    def sources_of(self, region: RegionSettings) -> list[str]:
        """The analyses whose maps define a region."""
        return []

    def derivative_made(self, results: Path, simulated: bool) -> Path | None:
        """Where the workflow itself writes the preprocessed scans, if it does."""
        return results / "simulated/bids/derivatives/fmriprep" if simulated else None

    def without_scans(self) -> Self:
        fields = type(self).model_fields
        return self.model_copy(update={key: fields[key].get_default() for key in self.keys_on_scans()})

    # What follows from them.

    @model_validator(mode="after")
    def _known_regions(self) -> Self:
        if "brain" in self.regions:
            raise ValueError("regions: 'brain' stands for the whole brain, so give this one another name")
        for own in self.own_regions():
            self._look_up(own.regions, own.where)
        if not self.atlas and any(region.labels or region.preset for region in self.all_regions.values()):
            self.atlas = "aal"
        return self

    def _look_up(self, regions: NamedRegions, where: str) -> None:
        for name, region in regions.items():
            if isinstance(region, str):
                if region not in self.regions:
                    raise unknown("region", region, self.regions, where)
                regions[name] = self.regions[region]

    @property
    def all_regions(self) -> dict[str, RegionSettings]:
        """The shared regions and every analysis's own, by where they stand."""
        owners = [("regions", self.regions), *((own.analysis, defined(own.regions)) for own in self.own_regions())]
        return {f"{owner}.{name}": region for owner, own in owners for name, region in own.items()}

    @property
    def scans(self) -> Scans:
        return Scans(**{key: getattr(self, key) for key in Scans.model_fields})

    def files_of(self, regions: Iterable[RegionSettings]) -> list[Path]:
        """The atlas, and the masks among these regions."""
        atlas = [*parts_of(self.atlas.image), self.atlas.labels] if isinstance(self.atlas, AtlasFiles) else []
        return atlas + [part for region in regions if region.mask for part in parts_of(region.mask)]

    def as_run(self, results: Path, simulated: bool) -> Self:
        """With the simulated scans filled in, if there are any; with `bids: null`, without all that needs it."""
        if simulated and self.bids:
            raise InputError("`simulate.bold` makes the scans: remove it, or remove imaging.bids.")
        if simulated or self.bids:
            derivatives = self.derivatives or self.derivative_made(results, simulated)
            return self.model_copy(update={"bids": self.bids or results / "simulated/bids", "derivatives": derivatives})
        needing = [key for key in self.keys_on_scans() if getattr(self, key)]
        if needing and "bids" not in self.model_fields_set:
            raise InputError(f"imaging.{needing[0]} needs imaging.bids, the folder of the BIDS data set.")
        return self.without_scans()


class _Holding[I: Imaging](Protocol):
    """A stage's `Config`. As the type of `self`, it lets each stage see its own `Imaging`."""

    @property
    def imaging(self) -> I | None: ...


class Config(simulate.Config):
    imaging: Imaging | None = Field(None, description="The fMRI analyses.")

    @property
    def simulated_bold(self) -> Bold | None:
        return self.simulate.bold if self.simulate else None

    def imaging_under[I: Imaging](self: _Holding[I], results: Path) -> I:
        """The imaging analyses that run, with the scans that the workflow makes under this folder."""
        assert isinstance(self, Config)
        section: type[I] = get_args(type(self).model_fields["imaging"].annotation)[0]
        return (self.imaging or section()).as_run(results, bool(self.simulated_bold))  # type: ignore[return-value]

    @property
    def imaging_as_run[I: Imaging](self: _Holding[I]) -> I:
        """The imaging analyses that run. Without the section, it is empty."""
        assert isinstance(self, Config)
        return self.imaging_under(self.results)
