"""SPM's Gaussian smoothing, as three matrix products."""

from collections.abc import Callable

import numpy as np
from scipy.special import ndtr

from latentbold.imaging.space.banded import Banded
from latentbold.imaging.space.images import Grid


def _axis_matrix(length: int, fwhm_voxels: float) -> np.ndarray:
    """A Gaussian convolved with a one-voxel triangle, which is the exact smoothing of a trilinear image."""
    sigma = fwhm_voxels / np.sqrt(8 * np.log(2))
    reach = int(6 * sigma + 0.5)
    x = np.arange(-reach - 1, reach + 2)
    twice_integrated = x * ndtr(x / sigma) + sigma * np.exp(-0.5 * (x / sigma) ** 2) / np.sqrt(2 * np.pi)
    kernel = np.diff(twice_integrated, 2).clip(0)
    lags = np.abs(np.subtract.outer(np.arange(length), np.arange(length)))
    return np.where(lags <= reach, kernel[reach + lags.clip(max=reach)], 0) / kernel.sum()


def smoother(grid: Grid, fwhm: float) -> Callable[[np.ndarray], np.ndarray]:
    """A function that smooths one finite volume by `fwhm` mm. As in SPM, only the third axis is not zero-padded."""
    if not fwhm:
        return lambda volume: volume
    x, y, z = (_axis_matrix(length, fwhm / zoom) for length, zoom in zip(grid.shape, grid.zooms, strict=True))
    across, along, up = (Banded(m.astype(np.float32)) for m in (x, y, z / z.sum(axis=1, keepdims=True)))

    def smooth(volume: np.ndarray) -> np.ndarray:
        shape = volume.T.shape  # the transpose is contiguous for a volume in NIfTI's order
        slices = along @ (across @ volume.T.reshape(-1, len(x)).T).T.reshape(shape)
        return (up @ slices.reshape(len(z), -1)).reshape(shape).T

    return smooth
