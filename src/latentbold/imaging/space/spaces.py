"""Which space an image is in, and whether a region means anything there."""

import re
from pathlib import Path

from latentbold.core.errors import InputError
from latentbold.imaging.space.images import open_image, space_code
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.settings import OWN_SPACES, AtlasFiles, AtlasSource, RegionSettings

MNI = "MNI"
SCANNER = "scanner"
_BY_CODE = {3: "Talairach", 4: MNI}
# The templates for children are named MNI too, but have other sizes.
_MNI_NAMES = re.compile(r"MNI(?!Infant|Pediatric)|ICBM|IXI549", re.IGNORECASE)


def file_name(image: Source) -> str:
    """Also of an image that a notebook has loaded."""
    return image.name if isinstance(image, Path) else Path(image.content.get_filename() or image.name).name


def space_of(image: Source) -> str | None:
    """The BIDS entity `space` in the file's name, or else the template that its header names."""
    entity = re.search(r"(?:^|_)space-([A-Za-z0-9]+)", file_name(image))
    return entity[1] if entity else _BY_CODE.get(space_code(open_image(image)))


def is_mni(space: str | None) -> bool:
    """An image that does not name its space is taken to be in the usual one."""
    return space is None or bool(_MNI_NAMES.match(space))


def is_own(space: str | None) -> bool:
    """Whether it surely differs between participants. Some tools leave "scanner" in normalised images' headers."""
    return space in OWN_SPACES and space != SCANNER


def agree(drawn_in: str | None, space: str | None) -> bool:
    """False only if both are known, and differ."""
    return None in (drawn_in, space) or drawn_in == space or (is_mni(drawn_in) and is_mni(space))


def atlas_space(atlas: AtlasSource | None) -> str:
    return (isinstance(atlas, AtlasFiles) and space_of(atlas.image)) or MNI


def region_space(region: RegionSettings, atlas: AtlasSource | None, mask: Source | None = None) -> str | None:
    """The space that a region is drawn in, if that is known. `mask` stands in for the region's own."""
    if region.space or region.cluster:
        return region.space
    if mask := mask or region.mask:
        return space_of(mask)
    return MNI if region.sphere else atlas_space(atlas)


def check_space(where: str, drawn_in: str | None, space: str | None, people: int = 1) -> None:
    """Refuse a region that would land elsewhere in the brain on the images, in `space`, of so many `people`."""
    if is_own(space) and people > 1:
        raise InputError(
            f"{where} is one region for all participants, but the images are in each one's own space ({space}). "
            "Choose runs in MNI space with imaging.select.space. Decoding can then go back to each participant's "
            "space with `native: true`, which carries the regions there."
        )
    if not agree(drawn_in, space):
        raise InputError(
            f"{where} is in {drawn_in} space, but the images' name or header puts them in {space} space, where it "
            "would lie elsewhere in the brain. Use images and regions of one space. If this region does fit these "
            f"images, add `space: {space}` to it."
        )
