"""What can be checked of the group tests and regions before any job starts."""

from collections.abc import Mapping

import pandas as pd

from latentbold.config.group import is_pattern
from latentbold.config.imaging import Imaging
from latentbold.imaging.covariates import sample_of
from latentbold.imaging.images import grid_of, open_volume
from latentbold.imaging.sources import MapFiles


def check_groups(imaging: Imaging, maps: Mapping[str, MapFiles], participants: pd.DataFrame | None) -> None:
    """The covariates, and the headers of other tools' maps."""
    for name, test in imaging.groups.items():
        sample_of(name, test, list(maps[name].paths), participants)
        for own in maps[name].paths.values():
            for path in (path for source, path in zip(test.maps, own, strict=True) if is_pattern(source)):
                grid_of(open_volume(path))


def check_regions(imaging: Imaging) -> None:
    """The atlas is there or can be fetched, and each mask and label names some voxels."""
    from latentbold.imaging.regions import fixed_region, load_atlas

    atlas = load_atlas(imaging.atlas)
    for region in imaging.all_regions.values():
        if not region.sphere and not region.cluster:
            fixed_region(region, atlas)
