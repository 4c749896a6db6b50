"""Regions given as masks, spheres, atlas labels or clusters, each on a grid of its own.

The voxels are those of nilearn's maskers (tests/oracles/test_group.py), whose import would add 0.8 s to each job.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine

from latentbold.core.errors import InputError
from latentbold.core.tables.ids import id_key
from latentbold.imaging.space.atlas import PRESETS, Atlas, fetch_aal, read_atlas
from latentbold.imaging.space.images import Grid, oriented, read_volume, resample
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.random_field import mask_resels, sphere_resels
from latentbold.imaging.space.settings import AtlasFiles, RegionSettings


@dataclass(frozen=True, eq=False)
class Region:
    mask: np.ndarray
    grid: Grid
    radius: float | None = None

    def on(self, grid: Grid) -> np.ndarray:
        return resample(self.mask, self.grid, grid, nearest=True)

    def coverage(self, mask: np.ndarray, grid: Grid) -> float:
        """The share of the region that lies in `mask`; NaN for an empty region."""
        return float(resample(mask, grid, self.grid, nearest=True)[self.mask].mean()) if self.mask.any() else np.nan

    def resels(self, fwhm_mm: np.ndarray) -> np.ndarray:
        """As in SPM, of the whole region, even where it leaves the analysis mask."""
        if self.radius:
            return sphere_resels(self.radius, fwhm_mm)
        mask, zooms = self.grid.as_las(self.mask)
        return mask_resels(mask, fwhm_mm / zooms)


def sphere(centre: Sequence[float], radius: float, grid: Grid) -> Region:
    """The voxels of `grid`, continued past its edges, whose centres lie within `radius` mm."""
    reach = np.ceil(radius / grid.zooms).astype(int) + 1
    affine = grid.affine.copy()
    affine[:3, 3] = grid.millimetres(apply_affine(np.linalg.inv(grid.affine), centre).round() - reach)
    box = Grid(tuple(2 * reach + 1), affine, grid.code)
    distances = np.linalg.norm(box.millimetres(np.moveaxis(np.indices(box.shape), 0, -1)) - centre, axis=-1)
    inside = distances <= radius + 1e-6
    if not inside.any():
        raise InputError(
            f"The sphere of radius {radius:g} mm at {list(centre)} holds no voxel: the nearest one's centre is "
            f"{distances.min():.1f} mm away. Give it a larger radius."
        )
    return Region(inside, box, radius)


def clusters_without(folder: Path, subject: str) -> Path:
    """The surviving clusters of the group test in `folder`, when it is run without a participant."""
    return folder / f"without/sub-{id_key(subject)}_significant.nii.gz"


def surviving_clusters(path: Path, settings: RegionSettings) -> Region:
    """A group test's significant clusters, or the one nearest a point. May be empty."""
    numbers, grid = read_volume(path)
    if settings.near is None or not numbers.any():
        return Region(numbers > 0, grid)
    distances = np.linalg.norm(grid.millimetres(np.argwhere(numbers)) - settings.near, axis=1)
    return Region((numbers == numbers[numbers > 0][distances.argmin()]) & (distances.min() <= settings.within), grid)


def load_atlas(source: str | AtlasFiles | None) -> Atlas | None:
    if isinstance(source, AtlasFiles):
        return read_atlas(oriented(source.image, source.orientation), source.labels)
    return fetch_aal() if source else None


def load_region(
    settings: RegionSettings, grid: Grid, atlas: Atlas | None, groups: Path, without: str | None = None
) -> Region:
    """A region of the config. A sphere is drawn on `grid`; `groups` is the folder of the group tests.

    Clusters are those found `without` a participant, if that participant is in the group test.
    """
    if settings.sphere and settings.radius:
        return sphere(settings.sphere, settings.radius, grid)
    if settings.cluster:
        folder = groups / settings.cluster
        own = clusters_without(folder, without) if without else None
        return surviving_clusters(own if own and own.exists() else folder / "significant.nii.gz", settings)
    return fixed_region(settings, atlas)


def mask_region(mask: Source) -> Region:
    volume, grid = read_volume(mask)
    if not (volume > 0).any():
        raise InputError(f"The mask {mask} has no voxel above zero.")
    return Region(volume > 0, grid)


def fixed_region(settings: RegionSettings, atlas: Atlas | None) -> Region:
    """A region given as a mask or by labels."""
    if settings.mask:
        return mask_region(oriented(settings.mask, settings.orientation))
    assert atlas, "the config supplies an atlas wherever labels are used"
    return Region(atlas.mask(PRESETS[settings.preset] if settings.preset else settings.labels), atlas.grid)


def with_labels(table: pd.DataFrame, atlas: Atlas | None) -> pd.DataFrame:
    """The table with an anatomical `label` after its z column; blank without an atlas."""
    labelled = table.copy()
    labels = [atlas.label_at(point) if atlas else None for point in table[["x", "y", "z"]].to_numpy()]
    labelled.insert(table.columns.get_loc("z") + 1, "label", labels)
    return labelled
