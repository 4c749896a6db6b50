"""The `imaging` section."""

import re
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Discriminator, Field, Tag, model_validator

from latentbold import expressions
from latentbold.config.base import Name, Settings, Texts, by_name
from latentbold.config.decoding import Decoding
from latentbold.config.ppi import SEED, Ppi
from latentbold.config.preprocessing import Preprocessing
from latentbold.config.regions import NamedRegions, RegionSettings, UserPath, defined
from latentbold.errors import InputError, unknown
from latentbold.imaging.contrasts import BASIS_SUFFIXES, parse_contrast
from latentbold.imaging.names import bids_label, seed_model
from latentbold.tables.columns import fold

Direction = Literal["both", "positive", "negative"]


def _term_name(text: str) -> str:
    if not re.fullmatch(r"[^\W\d][\w.]*", text):
        raise ValueError(f"'{text}' cannot stand in a contrast. Use letters, digits and _, as in {{name: expression}}")
    return text


TermName = Annotated[str, AfterValidator(_term_name)]
Expressions = Annotated[dict[str, str], BeforeValidator(by_name)]


class Event(Settings):
    """One kind of event. Expressions may use the events file's columns, the trial table's and `winner.<latent>`."""

    rows: str | None = Field(None, description="Selects rows of the events file; by default `trial_type` is the name.")
    by: Texts = Field([], description="Factors that divide the event into one regressor per level.")
    modulators: Annotated[dict[TermName, str], BeforeValidator(by_name)] = Field(
        {}, description="Parametric modulators: a list of columns, or `{name: expression}`."
    )
    onset: str = Field("onset", description="An expression for the onset in seconds.")
    duration: str = Field("duration", description="A number of seconds, a column or an expression.")
    missed: str | None = Field(
        None,
        description="Selects trials for the regressor `<event>_missed`. Those that lack a level, a modulator's value "
        "or, in the trial table, a choice go there anyway.",
    )

    @property
    def expressions(self) -> list[str]:
        optional = [text for text in (self.rows, self.missed) if text]
        return [*self.by, *self.modulators.values(), self.onset, self.duration, *optional]


class Glm(Settings):
    """One first-level model."""

    events: dict[TermName, Annotated[Event, BeforeValidator(lambda given: given or {})]] = Field(
        min_length=1, description="The modelled events by name."
    )
    contrasts: dict[Name, Texts] = Field(
        {},
        description="By name, a sum of terms such as `event[level]:modulator` for a t contrast, "
        "or a list of several for an F contrast.",
    )
    hrf_derivatives: Literal["none", "time", "dispersion"] = Field(
        "none", description="`time` adds each term's `:derivative`; `dispersion` adds its `:dispersion` too."
    )
    orthogonalize: bool = Field(False, description="Serially orthogonalise an event's modulators, as SPM does.")
    center: bool = Field(True, description="Centre each modulator within its condition and run.")

    @property
    def derivatives(self) -> int:
        return ("none", "time", "dispersion").index(self.hrf_derivatives)

    @property
    def expressions(self) -> list[str]:
        return [text for event in self.events.values() for text in event.expressions]

    @property
    def options(self) -> dict[str, Any]:
        """How conditions become regressors."""
        return {"derivatives": self.derivatives, "orthogonalize": self.orthogonalize, "center": self.center}

    def check_terms(self, contrasts: dict[str, list[str]], where: str, derivatives: int = 0, *others: str) -> None:
        """Each term of these contrasts must be one of the model's, or among `others`."""
        distinct_labels(contrasts, where)
        for name, rows in contrasts.items():
            if not rows:
                raise ValueError(f"{where}.{name} is empty")
            for term in (term for row in rows for term in parse_contrast(row)):
                level = found[0] if (found := re.search(r"\[.*\]", term)) else "[<level>]"
                valid = [
                    f"{key}{level if event.by else ''}{modulator}{suffix}"
                    for key, event in self.events.items()
                    for modulator in ("", *(f":{m}" for m in event.modulators))
                    for suffix in BASIS_SUFFIXES[: derivatives + 1]
                ]
                if term not in (*valid, *others, *(f"{key}_missed" for key in self.events)):
                    raise unknown("term", term, [*valid, *others], f"{where}.{name}")

    @model_validator(mode="after")
    def _known_terms(self) -> "Glm":
        self.check_terms(self.contrasts, "contrasts", self.derivatives)
        return self


def distinct_labels(names: Iterable[str], where: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (label := bids_label(name).lower()) in seen:
            raise ValueError(f"{where}: '{seen[label]}' and '{name}' would share a file name. Rename one")
        seen[label] = name


class MotionLimit(Settings):
    """A run that passes any of these limits is left out."""

    mean_fd: float | None = Field(None, gt=0, description="Mean framewise displacement in mm.")
    max_translation: float | None = Field(None, gt=0, description="Largest shift from the first volume in mm.")
    max_rotation: float | None = Field(None, gt=0, description="Largest rotation from the first volume in degrees.")


class Scans(Settings):
    """Which runs there are and how they are read; shared by every model."""

    bids: UserPath | None = Field(None, description="The BIDS data set. An explicit `null` skips all that needs it.")
    derivatives: Annotated[Literal["none"] | UserPath | None, Field(union_mode="left_to_right")] = Field(
        None,
        description="fMRIPrep's output folder, or `none` to use the images in `bids` as they are. "
        "Left out, the raw scans are preprocessed here.",
    )
    select: dict[str, Texts] = Field({}, description="BIDS entities to keep, such as `{task: choice, run: [1, 2]}`.")
    join: dict[str, str] | None = Field(
        None,
        description="Per trial-table column, the events column or entity that it equals; `onset_order` counts an "
        "event's rows. By default `session`, `run` and `trial` (or else `onset`), where both have them.",
    )
    smoothing: float = Field(8, ge=0, le=50, description="FWHM of the Gaussian kernel in mm.")
    high_pass: float | None = Field(128, ge=10, description="Cut-off period in seconds; `null` for no filter.")
    confounds: Texts | None = Field(
        None,
        description="Any of `motion`, `motion24`, `compcor`, `wm_csf`, `scrub`, and column names (`*` matches any "
        "text). By default `motion`, unless `derivatives` is `none`.",
    )
    compcor_components: int = Field(6, ge=1, description="How many anatomical CompCor components `compcor` takes.")
    scrub_fd: float = Field(0.5, gt=0, description="`scrub` models out volumes that moved more than this, in mm.")
    motion_limit: MotionLimit = Field(default_factory=MotionLimit, description="Leave out runs by their motion.")
    dummy_volumes: int = Field(
        0, ge=0, description="Volumes at the start, after time zero of the onsets, to leave out."
    )
    sampling_time: float | None = Field(
        None, ge=0, description="Seconds into a volume that it stands for. By default `StartTime`, or else 7/16 TR."
    )
    mask_threshold: float | None = Field(
        None,
        ge=0,
        description="Keep voxels above this share of the global signal. By default, 0.8 where there is no brain mask.",
    )
    noise: Literal["ar1", "white"] = Field("ar1", description="The model of serial correlation.")

    @property
    def wanted_confounds(self) -> list[str]:
        default = [] if self.derivatives == "none" else ["motion"]
        return default if self.confounds is None else self.confounds


class GroupTest(Settings):
    """One test across participants."""

    maps: Texts = Field(
        min_length=1,
        max_length=2,
        description="`<glm>/<contrast>`, `<decoding>/<level>`, `<ppi>/<seed>/<contrast>`, or a path with `{subject}` "
        "in it. Two make a paired test, first minus second.",
    )
    covariates: Expressions = Field({}, description="By name, expressions on participant columns and parameters.")
    nuisance: Expressions = Field({}, description="Covariates that are only adjusted for; these may be factors.")
    between: str | None = Field(None, description="A participant factor whose two groups are compared.")
    compare: tuple[str, str] | None = Field(
        None, description="Two levels of `between`, first minus second. By default the second level minus the first."
    )
    test: str | None = Field(
        None, description="`mean` or a covariate. By default the groups' difference, the first covariate, or the mean."
    )
    direction: Direction | None = Field(None, description="In place of `inference.direction`.")

    @property
    def expressions(self) -> list[str]:
        return [*self.covariates.values(), *self.nuisance.values(), *([self.between] if self.between else [])]

    @model_validator(mode="after")
    def _consistent(self) -> "GroupTest":
        if self.compare and not self.between:
            raise ValueError("`compare` names two levels of `between`, which is missing")
        if self.test and self.test not in ("mean", *self.covariates):
            raise unknown("effect", self.test, ["mean", *self.covariates], "test")
        names = ["mean", "subject", *self.covariates, *self.nuisance]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"the name '{repeated[0]}' is taken; give the covariate another")
        return self


class AtlasFiles(Settings):
    """An atlas on disk."""

    image: UserPath = Field(description="An image whose values number the regions.")
    labels: UserPath = Field(description="A `.tsv` with `index` and `name`, or AAL's `.txt` or `.xml` list.")


AtlasSource = Annotated[
    Annotated[Literal["aal"], Tag("")] | Annotated[AtlasFiles, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, str) else " "),
]


class Inference(Settings):
    """How clusters are formed and corrected."""

    cluster_p: float = Field(0.001, gt=0, le=0.05, description="The one-sided p at which clusters form.")
    alpha: float = Field(0.05, gt=0, lt=1, description="The family-wise error rate.")
    method: Literal["permutation", "random_field"] = Field(
        "permutation", description="Which corrected p decides `significant`; the table holds both."
    )
    permutations: int = Field(5000, ge=100, le=1_000_000, description="Sign flips, the unflipped data included.")
    direction: Direction = Field("both", description="The signs searched; the corrected p covers all of them.")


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
        atlas = [self.atlas.image, self.atlas.labels] if isinstance(self.atlas, AtlasFiles) else []
        return atlas + [region.mask for region in regions if region.mask]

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
        groups = {k: test for k, test in self.groups.items() if not self.glms or all(map(is_pattern, test.maps))}
        regions = {k: region for k, region in self.regions.items() if groups and region.cluster in (None, *groups)}
        skipped: dict[str, Any] = {"preprocessing": None, "glms": {}, "decoding": {}, "ppi": {}}
        return self.model_copy(update=skipped | {"groups": groups, "regions": regions})


def is_pattern(maps: str) -> bool:
    """Whether `maps` names files, as opposed to maps that the workflow makes."""
    return "{subject}" in maps
