"""The `imaging.groups` and `imaging.inference` sections."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Settings, Texts, by_name
from latentbold.imaging.space.settings import StatedOrientation

Direction = Literal["both", "positive", "negative"]
Expressions = Annotated[dict[str, str], BeforeValidator(by_name)]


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
    min_coverage: float | None = Field(None, gt=0, le=1, description="In place of `inference.min_coverage`.")
    mask: Path | None = Field(None, description="In place of `inference.mask`.")
    orientation: StatedOrientation = Field(None, description="For maps, and a mask, that do not state their own.")

    @property
    def foreign(self) -> bool:
        """Whether all its maps come from other tools."""
        return all(map(is_pattern, self.maps))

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


class Inference(Settings):
    """Which voxels are tested, and how clusters are formed and corrected."""

    cluster_p: float = Field(0.001, gt=0, le=0.05, description="The one-sided p at which clusters form.")
    alpha: float = Field(0.05, gt=0, lt=1, description="The family-wise error rate.")
    method: Literal["permutation", "random_field"] = Field(
        "permutation", description="Which corrected p decides `significant`; the table holds both."
    )
    permutations: int = Field(5000, ge=100, le=1_000_000, description="Sign flips, the unflipped data included.")
    direction: Direction = Field("both", description="The signs searched; the corrected p covers all of them.")
    min_coverage: float = Field(
        0.8,
        gt=0,
        le=1,
        description="A voxel is tested, on the participants who have it, if at least this share do. 1 is SPM's rule.",
    )
    mask: Path | None = Field(
        None,
        description="An image, on any grid, that is above zero where to search. By default the maps' own masks, or "
        "the MNI template's brain for other tools' maps that have none.",
    )

    def for_test(self, test: GroupTest) -> "Inference":
        """With the keys that the test sets for itself."""
        own = {key: getattr(test, key) for key in ("direction", "min_coverage", "mask")}
        return self.model_copy(update={key: value for key, value in own.items() if value is not None})


def is_pattern(maps: str) -> bool:
    """Whether `maps` names files, as opposed to maps that the workflow makes."""
    return "{subject}" in maps
