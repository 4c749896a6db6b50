"""The `imaging` section, and how its analyses refer to each other."""

from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from latentbold.core import expressions
from latentbold.core.errors import InputError, unknown
from latentbold.core.settings import Name
from latentbold.core.tables.columns import fold
from latentbold.imaging.glm.settings import Glm, distinct_labels
from latentbold.imaging.inference.settings import GroupTest, Inference, is_pattern
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.imaging.runs.names import seed_model
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.image_files import parts_of
from latentbold.imaging.space.settings import AtlasFiles, AtlasSource, NamedRegions, RegionSettings, defined
from latentbold.stages.ppi.settings import SEED, Ppi
from latentbold.stages.simulate import config as simulate


class Imaging(Scans):
    """The fMRI analyses."""

    preprocessing: Preprocessing | None = Field(None, description="Settings for raw scans, if there is no derivative.")
    glms: dict[Name, Glm] = Field({}, description="First-level models by name.")
    decoding: dict[Name, Decoding] = Field({}, description="Searchlight and region decoding analyses by name.")
    ppi: dict[Name, Ppi] = Field({}, description="Connectivity (gPPI) analyses by name.")
    groups: dict[Name, GroupTest] = Field({}, description="Group tests by name.")
    regions: dict[Name, RegionSettings] = Field({}, description="Small volumes, and regions to average, by name.")
    atlas: AtlasSource | None = Field(
        None,
        description="`aal` (downloaded once by nilearn) or `{image, labels}`, to label peaks and define regions. "
        "By default `aal` if a region needs labels, and otherwise none.",
    )
    inference: Inference = Field(default_factory=Inference, description="Correction for multiple comparisons.")

    @model_validator(mode="after")
    def _consistent(self) -> "Imaging":
        seeds = [seed_model(name, seed) for name, ppi in self.ppi.items() for seed in ppi.seeds]
        distinct_labels([*self.glms, *self.decoding, *self.ppi, *seeds], "glms, decoding and ppi")
        if self.bids and self.glms and not self.derivatives:
            self.preprocessing = self.preprocessing or Preprocessing()
        if "brain" in self.regions:
            raise ValueError("regions: 'brain' stands for the whole brain, so give this one another name")
        for name, decoding in self.decoding.items():
            glm = self.model_of(name)
            for event in (event for event in decoding.events if event not in glm.events):
                raise unknown("event", event, glm.events, f"decoding.{name}.events")
            self._look_up(decoding.regions, f"decoding.{name}.regions")
        for name, ppi in self.ppi.items():
            if SEED in self.model_of(name).events:
                raise ValueError(f"ppi.{name}: '{SEED}' stands for the seed's series, so rename that event")
            self.model_of(name).check_terms(ppi.contrasts, f"ppi.{name}.contrasts", 0, SEED)
            self._look_up(ppi.seeds, f"ppi.{name}.seeds")
        for where, region in self.all_regions.items():
            if region.cluster and region.cluster not in self.groups:
                raise unknown("group test", region.cluster, self.groups, f"{where}.cluster")
            if (region.labels or region.preset) and not self.atlas:
                self.atlas = "aal"
        needs = {
            name: [x for region in own.values() for x in self.sources_of(region)]
            for name, own in self._regions_by_analysis.items()
        }
        try:
            TopologicalSorter(needs).prepare()
        except CycleError as error:
            raise ValueError(
                f"'{error.args[1][0]}' takes a region from a group test that needs its own maps. "
                "Move that region to a second analysis"
            ) from None
        return self

    def _look_up(self, regions: NamedRegions, where: str) -> None:
        for name, region in regions.items():
            if isinstance(region, str):
                if region not in self.regions:
                    raise unknown("region", region, self.regions, where)
                regions[name] = self.regions[region]

    def model_of(self, name: str) -> Glm:
        """The first-level model of that name, or the one that a decoding or gPPI analysis of that name builds on."""
        analysis = self.decoding.get(name) or self.ppi.get(name)
        if analysis and analysis.glm not in self.glms:
            raise unknown("model", analysis.glm, self.glms, f"{'ppi' if name in self.ppi else 'decoding'}.{name}.glm")
        return self.glms[analysis.glm if analysis else name]

    def trial_model(self, name: str) -> Glm:
        """A decoding's model, in which the decoded events carry the decoding's columns in place of their own."""
        decoding, glm = self.decoding[name], self.model_of(name)
        columns = {
            "by": [text for text in (decoding.by, decoding.labels, decoding.rows) if text],
            "modulators": {"target": decoding.target} if decoding.target else {},
        }
        events = {key: glm.events[key].model_copy(update=columns) for key in decoding.events}
        return glm.model_copy(update={"events": glm.events | events, "contrasts": {}})

    @property
    def with_trial_models(self) -> dict[str, Glm]:
        return self.glms | {name: self.trial_model(name) for name in self.decoding}

    def is_native(self, name: str) -> bool:
        """Whether a decoding runs in each participant's own space."""
        return bool(self.preprocessing) if (own := self.decoding[name].native) is None else own

    def score_smoothing(self, name: str) -> float:
        return self.smoothing if (own := self.decoding[name].smoothing) is None else own

    def expressions_behind(self, maps: str) -> list[str]:
        """The trial expressions of the analysis that makes these maps; none for another tool's."""
        name = maps.partition("/")[0]
        if name in self.decoding:
            return self.trial_model(name).expressions
        return self.model_of(name).expressions if name in (*self.glms, *self.ppi) else []

    def sources_of(self, region: RegionSettings) -> list[str]:
        """The analyses whose maps define a region."""
        tested = self.groups[region.cluster].maps if region.cluster else []
        return [maps.partition("/")[0] for maps in tested if not is_pattern(maps)]

    def circular_in_decoding(self, name: str) -> list[str]:
        """The regions of a decoding that were found by modelling a column that it decodes."""

        def columns(texts: Iterable[str]) -> set[str]:
            return {fold(column) for text in texts for column in expressions.names(text)}

        decoding = self.decoding[name]
        return [
            key
            for key, region in defined(decoding.regions).items()
            for source in self.sources_of(region)
            if columns([decoding.decoded]) & columns(["trial_type", *self.expressions_behind(source)])
        ]

    @property
    def _regions_by_analysis(self) -> dict[str, dict[str, RegionSettings]]:
        decoded = {name: defined(decoding.regions) for name, decoding in self.decoding.items()}
        return decoded | {name: defined(ppi.seeds) for name, ppi in self.ppi.items()}

    @property
    def all_regions(self) -> dict[str, RegionSettings]:
        """The shared regions and every analysis's own, by where they stand."""
        owners = [("regions", self.regions), *self._regions_by_analysis.items()]
        return {f"{owner}.{name}": region for owner, own in owners for name, region in own.items()}

    @property
    def scans(self) -> Scans:
        return Scans(**{key: getattr(self, key) for key in Scans.model_fields})

    def files_of(self, regions: Iterable[RegionSettings]) -> list[Path]:
        """The atlas, and the masks among these regions."""
        atlas = [*parts_of(self.atlas.image), self.atlas.labels] if isinstance(self.atlas, AtlasFiles) else []
        return atlas + [part for region in regions if region.mask for part in parts_of(region.mask)]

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

    def as_run(self, results: Path, simulated: bool) -> "Imaging":
        """With the simulated scans filled in, if there are any; with `bids: null`, without all that needs it."""
        if simulated and self.bids:
            raise InputError("`simulate.bold` makes the scans: remove it, or remove imaging.bids.")
        if simulated or self.bids:
            made = "preprocessed" if self.preprocessing else "simulated/bids/derivatives/fmriprep"
            derivatives = self.derivatives or (results / made if self.preprocessing or simulated else None)
            return self.model_copy(update={"bids": self.bids or results / "simulated/bids", "derivatives": derivatives})
        if (self.glms or self.preprocessing) and "bids" not in self.model_fields_set:
            key = "glms" if self.glms else "preprocessing"
            raise InputError(f"imaging.{key} needs imaging.bids, the folder of the BIDS data set.")
        groups = {k: test for k, test in self.groups.items() if not self.glms or test.foreign}
        regions = {k: region for k, region in self.regions.items() if groups and region.cluster in (None, *groups)}
        skipped: dict[str, Any] = {"preprocessing": None, "glms": {}, "decoding": {}, "ppi": {}}
        return self.model_copy(update=skipped | {"groups": groups, "regions": regions})


class Config(simulate.Config):
    imaging: Imaging | None = Field(None, description="The fMRI analyses.")

    @model_validator(mode="after")
    def _raw_scans(self) -> Self:
        if not self.imaging:
            return self
        bold = self.simulate and self.simulate.bold
        if bold and bold.raw:
            self.imaging.preprocessing = self.imaging.preprocessing or Preprocessing()
        elif bold and self.imaging.preprocessing:
            raise ValueError("imaging.preprocessing needs raw scans: add `raw: {}` to simulate.bold")
        if self.imaging.preprocessing and self.imaging.derivatives:
            raise ValueError("imaging.derivatives says that the scans are preprocessed: remove it to preprocess here")
        return self


def imaging_of(study: Config) -> Imaging:
    """The imaging analyses that ran."""
    return (study.imaging or Imaging()).as_run(study.results, bool(study.simulate and study.simulate.bold))
