"""Maps made in a participant's own space, moved to a standard one with our transforms or fMRIPrep's."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from latentbold.errors import InputError, listing
from latentbold.imaging.images import Grid
from latentbold.preprocessing.template import NATIVE

if TYPE_CHECKING:
    from latentbold.preprocessing.transforms import Warp


def find_transform(derivatives: Path, subject: str, space: str) -> Path:
    """The file that moves a participant's `space-T1w` images to `space`."""
    home, name = derivatives / f"sub-{subject}", f"sub-*_from-{NATIVE}_to-{space}_mode-image_xfm.h5"
    found = sorted(home.glob(f"anat/{name}")) or sorted(home.glob(f"ses-*/anat/{name}"))
    if len(found) != 1:
        raise InputError(
            f"Normalising the maps of sub-{subject} takes one {name} in an anat folder of {home}; "
            f"found {listing(path.name for path in found) or 'none'}."
        )
    return found[0]


def normalize_map(volume: np.ndarray, grid: Grid, warp: "Warp", target: Grid) -> np.ndarray:
    """A map with NaN outside the brain, on `target`. Values at the edge come from inside the brain alone."""
    from latentbold.preprocessing.interpolation import linear, points_of

    points, known = warp(points_of(target)), np.isfinite(volume)
    total, weight = linear(np.where(known, volume, 0), grid, points), linear(known, grid, points)
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight >= 0.5).reshape(target.shape)
