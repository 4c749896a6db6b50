"""The simulated head: the MNI template that nilearn bundles, on a grid of any voxel size."""

import numpy as np

from latentbold.imaging.space.images import Grid, resample
from latentbold.imaging.space.template import bundled, mni_grid


def template(voxel_size: float) -> tuple[np.ndarray, np.ndarray, Grid]:
    """A mean EPI image of about 1000 units, its brain mask and their grid."""
    grid = mni_grid(voxel_size)
    tissue = resample(*bundled("t1"), grid, nearest=False)
    mask = tissue > 0.2
    # An EPI's contrast is the reverse of a T1's, and weaker.
    return (1200 - 300 * tissue) * mask, mask, grid
