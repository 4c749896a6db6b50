"""The standard space: the ICBM 152 template of 2009 (nonlinear, symmetric), which nilearn bundles."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from latentbold.imaging.space.images import Grid, read_volume

SPACE = "MNI152NLin2009aSym"
NATIVE = "T1w"
"""fMRIPrep's name for a participant's own space, which all their runs share."""
_CORNER_MM = np.array([-80, -112, -72])
_EXTENT_MM = np.array([160, 192, 160])
_MNI = 4


@cache
def mni_grid(voxel_size: float, margin: int = 0) -> Grid:
    """A box that holds the whole brain, and `margin` more voxels on each side."""
    affine = np.diag([voxel_size] * 3 + [1.0])
    affine[:3, 3] = _CORNER_MM - margin * voxel_size
    return Grid(tuple((_EXTENT_MM // voxel_size + 2 * margin).astype(int).tolist()), affine, _MNI)


@cache
def bundled(kind: str) -> tuple[np.ndarray, Grid]:
    """The template `t1`, `gm` or `wm` at 1 mm, from 0 to 1."""
    # Importing nilearn would cost each job more than the reading does.
    package = find_spec("nilearn")
    assert package and package.origin
    name = f"datasets/data/mni_icbm152_{kind}_tal_nlin_sym_09a_converted.nii.gz"
    volume, grid = read_volume(Path(package.origin).parent / name)
    return volume / volume.max(), grid


@cache
def template(kind: str, grid: Grid) -> np.ndarray:
    """From 0 to 1 on this grid: the skull-stripped `t1`, or the probability of `gm` or `wm`."""
    from latentbold.imaging.space.volumes import coarsened

    return coarsened(*bundled(kind), grid)


@cache
def brain_mask(grid: Grid) -> np.ndarray:
    from scipy import ndimage

    return np.asarray(ndimage.binary_fill_holes(template("t1", grid) > 0.25))


@cache
def tissue_cores() -> dict[str, np.ndarray]:
    """On `mni_grid(2)`: deep white matter and the ventricles, well away from grey matter."""
    from latentbold.imaging.space.volumes import grown

    grid = mni_grid(2)
    white, grey = template("wm", grid), template("gm", grid)
    # Below the ventricles lie cisterns, and the brainstem, whose nuclei the template counts as white.
    upper = grid.affine[2, 3] + 2 * np.arange(grid.shape[2]) > 10
    fluid = (white + grey < 0.15) & grown(brain_mask(grid), grid, -25)
    return {"white_matter": grown(white > 0.9, grid, -2) & upper, "csf": fluid & upper}
