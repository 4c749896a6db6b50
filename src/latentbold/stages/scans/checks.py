"""What can be checked of the regions before any job starts."""

from functools import partial

from latentbold.imaging.space.regions import fixed_region, load_atlas
from latentbold.stages.scans.config import Imaging
from latentbold.stages.scans.once import once


def _load_regions(imaging: Imaging) -> None:
    atlas = load_atlas(imaging.atlas)
    for region in imaging.all_regions.values():
        if not region.sphere and not region.cluster:
            fixed_region(region, atlas)


def check_regions(imaging: Imaging) -> None:
    """The atlas is there or can be fetched, and each mask and label names some voxels."""
    regions = imaging.all_regions
    once(repr((imaging.atlas, regions)), imaging.files_of(regions.values()), partial(_load_regions, imaging), __file__)
