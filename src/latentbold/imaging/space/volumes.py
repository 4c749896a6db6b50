"""Small operations on volumes, in millimetres."""

import numpy as np
from nibabel import orientations
from nibabel.affines import from_matvec
from scipy import ndimage

from latentbold.imaging.space.images import Grid, resample


def as_ras(data: np.ndarray, grid: Grid) -> tuple[np.ndarray, Grid]:
    """The same voxels with axes nearest to right, anterior, superior, so that their stored order changes nothing."""
    turn = orientations.io_orientation(grid.affine)
    turned = orientations.apply_orientation(data, turn)
    return turned, Grid(turned.shape[:3], grid.affine @ orientations.inv_ornt_aff(turn, grid.shape), grid.code)


def blurred(volume: np.ndarray, grid: Grid, sigma: float | np.ndarray) -> np.ndarray:
    return ndimage.gaussian_filter(volume, sigma / grid.zooms, output=np.float32, mode="nearest", truncate=3)


def coarsened(volume: np.ndarray, source: Grid, target: Grid) -> np.ndarray:
    """The volume on another grid, blurred first as far as larger voxels need."""
    fwhm = np.sqrt(np.maximum(target.zooms.min() ** 2 - source.zooms**2, 0))
    return resample(blurred(volume, source, fwhm / 2.355), source, target, nearest=False)


def box_around(points: np.ndarray, zooms: np.ndarray | float, margin: float = 0) -> Grid:
    """An upright grid that holds the points."""
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    shape = np.ceil((high - low) / zooms - 1e-3).astype(int) + 1
    return Grid(tuple(shape.tolist()), from_matvec(np.eye(3) * zooms, (low + high - (shape - 1) * zooms) / 2))


def grown(mask: np.ndarray, grid: Grid, distance: float) -> np.ndarray:
    """The mask dilated by a distance, or eroded by a negative one."""
    if distance < 0:
        return ~grown(~mask, grid, -distance)
    return np.asarray(ndimage.distance_transform_edt(~mask, grid.zooms) <= distance + 1e-3)


def foreground(volume: np.ndarray) -> np.ndarray:
    """The largest bright object, with its holes filled: the head in a T1, and roughly the brain in an EPI."""
    labels, _ = ndimage.label(volume > 0.4 * volume[volume > volume.mean()].mean())
    return np.asarray(ndimage.binary_fill_holes(labels == 1 + np.bincount(labels.ravel())[1:].argmax()))


def center_of(mask: np.ndarray, grid: Grid) -> np.ndarray:
    return grid.millimetres(np.argwhere(mask).mean(axis=0))
