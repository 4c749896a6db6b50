"""The `imaging.decoding` section."""

from typing import Literal

from pydantic import Field, model_validator

from latentbold.core.settings import Settings, Texts
from latentbold.imaging.space.settings import NamedRegions

ALL = "all"


class Decoding(Settings):
    """Decoding from single-trial betas by a linear support vector machine, leaving out one run at a time."""

    glm: str = Field(description="The first-level model whose events are used.")
    events: Texts = Field(min_length=1, description="Its events that get one beta per trial.")
    labels: str | None = Field(None, description="An expression for each trial's class, such as `inequity > 2`.")
    target: str | None = Field(None, description="In place of `labels`, a number to predict, such as `winner.value`.")
    rows: str | None = Field(None, description="Selects the trials to decode; the others are only modelled.")
    by: str | None = Field(None, description="A factor within each of whose levels the trials are decoded.")
    levels: Texts = Field([], description="The levels of `by`. By default those under `data.levels`.")
    betas: Literal["lsa", "lss"] = Field("lsa", description="`lsa`: all trials in one model. `lss`: one model each.")
    native: bool | None = Field(
        None,
        description="Decode in each participant's own space (`space-T1w`), then normalise the maps. "
        "By default only where raw scans are preprocessed here.",
    )
    searchlight: bool = Field(True, description="Make the maps `<name>/<level>`, or `<name>/all` without `by`.")
    radius: float = Field(4, gt=0, le=30, description="A sphere holds the voxels that are nearer than this.")
    radius_unit: Literal["voxels", "mm"] = Field("voxels", description="The unit of `radius`.")
    regions: NamedRegions = Field({}, description="Regions to decode from: names of `imaging.regions`, or new ones.")
    c: float = Field(1, gt=0, le=1000, description="The machine's cost of errors, C.")
    standardize: bool = Field(False, description="Z-score each voxel by the mean and SD of the training trials.")
    score: Literal["d_prime", "balanced_accuracy", "auc", "fisher_z"] | None = Field(
        None, description="By default `d_prime` for `labels`. A `target` takes `fisher_z`. Maps hold it minus chance."
    )
    smoothing: float | None = Field(
        None, ge=0, le=50, description="FWHM in mm for the score maps. By default `imaging.smoothing`."
    )

    @model_validator(mode="after")
    def _consistent(self) -> "Decoding":
        if bool(self.labels) == bool(self.target):
            raise ValueError("give either `labels`, to classify, or `target`, to predict a number")
        if (self.scored_by == "fisher_z") != bool(self.target):
            raise ValueError("a `target` is scored by fisher_z, and `labels` by d_prime, balanced_accuracy or auc")
        if self.levels and not self.by:
            raise ValueError("`levels` lists the levels of `by`, which is missing")
        if not self.searchlight and not self.regions:
            raise ValueError("without the searchlight there is nothing to do: name some `regions`")
        if "brain" in self.regions:
            raise ValueError("regions: 'brain' stands for the searchlight's mean, so give this one another name")
        return self

    @property
    def scored_by(self) -> str:
        return self.score or ("fisher_z" if self.target else "d_prime")

    @property
    def decoded(self) -> str:
        return self.labels or self.target or ""

    @property
    def parts(self) -> list[str]:
        """The sets of trials that are decoded separately."""
        return self.levels or [ALL]
