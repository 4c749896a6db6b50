"""Cubic B-spline interpolation at scattered points: scipy's result, at the speed that whole runs need."""

import numpy as np
from nibabel.affines import apply_affine
from scipy import ndimage

from latentbold.imaging.space.compiled import compiled
from latentbold.imaging.space.images import Grid

_MARGIN = 2


def points_of(grid: Grid, mask: np.ndarray | None = None) -> np.ndarray:
    """The millimetres of the voxels of `volume[mask]`, or of `volume.ravel()`, as rows."""
    return grid.millimetres(np.argwhere(np.ones(grid.shape, bool) if mask is None else mask))


def covered(grid: Grid, points: np.ndarray, margin: float = 0) -> np.ndarray:
    """Which points lie within the grid's field of view, by at least `margin` mm."""
    voxels = apply_affine(np.linalg.inv(grid.affine), points)
    half = np.array(grid.shape) / 2
    return np.asarray((np.abs(voxels + 0.5 - half) <= half - margin / grid.zooms).all(axis=1))


def linear(volume: np.ndarray, grid: Grid, points: np.ndarray) -> np.ndarray:
    """Trilinear values at points in mm, fading to 0 outside. For masks and maps, which must not ring."""
    voxels = apply_affine(np.linalg.inv(grid.affine), points)
    return ndimage.map_coordinates(volume.astype(np.float32, copy=False), voxels.T, order=1, mode="grid-constant")


@compiled(inline="always", fastmath=True)
def _weights(position: float, length: int) -> tuple[int, tuple[float, float, float, float]]:
    position = min(max(position, 0.0), length - 2 * _MARGIN - 1.0)
    first = int(position)
    t = position - first
    u = 1 - t
    return first + _MARGIN - 1, (u**3 / 6, 2 / 3 - t * t * (1 - t / 2), 2 / 3 - u * u * (1 - u / 2), t**3 / 6)


@compiled(fastmath=True)
def _evaluate(spline: np.ndarray, matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    values = np.empty(len(points), np.float32)
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        i, along_i = _weights(matrix[0, 0] * x + matrix[0, 1] * y + matrix[0, 2] * z + matrix[0, 3], spline.shape[0])
        j, along_j = _weights(matrix[1, 0] * x + matrix[1, 1] * y + matrix[1, 2] * z + matrix[1, 3], spline.shape[1])
        k, (a, b, c, d) = _weights(
            matrix[2, 0] * x + matrix[2, 1] * y + matrix[2, 2] * z + matrix[2, 3], spline.shape[2]
        )
        total = 0.0
        for di in range(4):
            for dj in range(4):
                row = spline[i + di, j + dj]
                total += along_i[di] * along_j[dj] * (a * row[k] + b * row[k + 1] + c * row[k + 2] + d * row[k + 3])
        values[index] = total
    return values


class Spline:
    """A volume as a smooth function of position. Beyond the outermost voxels it keeps their values."""

    def __init__(self, volume: np.ndarray, grid: Grid) -> None:
        coefficients = ndimage.spline_filter(volume, output=np.float32, mode="mirror")
        self._coefficients = np.ascontiguousarray(np.pad(coefficients, _MARGIN, mode="reflect"))
        self._to_voxels = np.linalg.inv(grid.affine)

    def __call__(self, points: np.ndarray, moved: np.ndarray | None = None) -> np.ndarray:
        """The values at points in mm, after the affine `moved`."""
        matrix = self._to_voxels if moved is None else self._to_voxels @ moved
        return _evaluate(self._coefficients, matrix, np.ascontiguousarray(points, float))
