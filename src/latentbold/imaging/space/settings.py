"""Regions of the brain, as every imaging analysis names them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from latentbold.core.settings import Name, Settings, Texts, by_name

Point = tuple[float, float, float]


class Orientation(Settings):
    """Where the voxels lie in a file that does not say, such as an Analyze image. `LAS` is short for `{axes: LAS}`."""

    axes: str = Field(description="Where the three axes point: `LAS` is radiological, and `RAS` neurological.")
    origin: Point | None = Field(
        None, description="The voxel at 0, 0, 0 mm, counted from 1. By default the origin that SPM left in the header."
    )

    @model_validator(mode="after")
    def _three_axes(self) -> "Orientation":
        if sorted(self.axes.translate(str.maketrans("LPI", "RAS"))) != sorted("RAS"):
            raise ValueError("the axes take one letter each of L or R, A or P, and S or I, as in LAS")
        return self


StatedOrientation = Annotated[Orientation | None, BeforeValidator(lambda x: {"axes": x} if isinstance(x, str) else x)]


class RegionSettings(Settings):
    """A region: give one of `mask`, `sphere`, `labels`, `preset` and `cluster`."""

    mask: Path | None = Field(None, description="An image, on any grid, that is above zero in the region.")
    orientation: StatedOrientation = Field(None, description="For a `mask` that does not state its own.")
    sphere: Point | None = Field(None, description="The centre `[x, y, z]` in mm; needs `radius`.")
    radius: float | None = Field(None, gt=0, le=100, description="The sphere's radius in mm.")
    labels: Texts = Field([], description="Atlas regions. A name without `_L` or `_R` takes both hemispheres.")
    preset: Literal["feng2023"] | None = Field(
        None, description="`feng2023`: the union of AAL's insula, ACC, mPFC, dlPFC, caudate and putamen."
    )
    cluster: str | None = Field(None, description="A group test whose surviving clusters form the region.")
    near: Point | None = Field(None, description="With `cluster`, take only the cluster nearest this point.")
    within: float = Field(20, gt=0, description="The region is empty if no cluster comes this many mm from `near`.")
    space: str | None = Field(
        None,
        description="The images' space, such as `T1w`, to say that the region is given in it. By default spheres and "
        "atlas labels are in MNI space, and are refused for images in any other.",
    )
    search: bool = Field(
        True, description="Search it as a small volume, as well as averaging it. A `cluster` is only averaged."
    )

    @model_validator(mode="after")
    def _one_kind(self) -> "RegionSettings":
        if sum(map(bool, (self.mask, self.sphere, self.labels, self.preset, self.cluster))) != 1:
            raise ValueError("give exactly one of mask, sphere, labels, preset and cluster")
        if bool(self.sphere) != bool(self.radius):
            raise ValueError("a sphere needs both its centre and its radius, as in {sphere: [6, 22, 44], radius: 10}")
        if self.near and not self.cluster:
            raise ValueError("`near` picks among the clusters of `cluster`, which is missing")
        return self


class AtlasFiles(Settings):
    """An atlas on disk."""

    image: Path = Field(description="An image whose values number the regions.")
    labels: Path = Field(description="A `.tsv` with `index` and `name`, or AAL's `.txt` or `.xml` list.")
    orientation: StatedOrientation = Field(None, description="For an `image` that does not state its own.")


AtlasSource = Annotated[
    Annotated[Literal["aal"], Tag("")] | Annotated[AtlasFiles, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, str) else " "),
]


RegionOrName = Annotated[
    Annotated[str, Tag("")] | Annotated[RegionSettings, Tag(" ")],
    Discriminator(lambda value: "" if isinstance(value, str) else " "),
]
NamedRegions = Annotated[dict[Name, RegionOrName], BeforeValidator(by_name)]
"""An analysis's regions. `Imaging` replaces each name of one of its own regions by that region."""


def defined(regions: Mapping[str, str | RegionSettings]) -> dict[str, RegionSettings]:
    """`NamedRegions` once `Imaging` has looked up the names."""
    return {name: RegionSettings.model_validate(region) for name, region in regions.items()}


OWN_SPACES = (
    *("none", "T1w", "T2w", "anat", "fsnative", "individual", "scanner"),
    *("orig", "func", "run", "session", "subject", "boldref", "sbref"),
)
"""What BIDS and fMRIPrep call the spaces that differ between participants; `none` stands for no such entity."""
