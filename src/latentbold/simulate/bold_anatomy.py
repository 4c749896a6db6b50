"""The simulated head: the MNI template that nilearn bundles, on a grid of any voxel size."""

import numpy as np

from latentbold.imaging.images import Grid, resample

_CORNER_MM = np.array([-80, -112, -72])
_EXTENT_MM = np.array([160, 192, 160])
_MNI = 4


def template(voxel_size: float) -> tuple[np.ndarray, np.ndarray, Grid]:
    """A mean EPI image of about 1000 units, its brain mask and their grid."""
    from nilearn.datasets import load_mni152_template

    t1 = load_mni152_template()
    affine = np.diag([voxel_size] * 3 + [1.0])
    affine[:3, 3] = _CORNER_MM
    grid = Grid(tuple((_EXTENT_MM // voxel_size).astype(int).tolist()), affine, _MNI)
    tissue = resample(t1.get_fdata(dtype=np.float32), Grid(t1.shape, t1.affine), grid, nearest=False)
    mask = tissue > 0.2
    # An EPI's contrast is the reverse of a T1's, and weaker.
    return (1200 - 300 * tissue) * mask, mask, grid
