"""Moving a run to an output space in one interpolation."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from nibabel.affines import apply_affine

from latentbold.imaging.preprocessing.interpolation import Spline, covered, linear, points_of
from latentbold.imaging.preprocessing.registration import Image
from latentbold.imaging.preprocessing.transforms import Warp
from latentbold.imaging.space.images import Grid, unmask
from latentbold.imaging.space.template import NATIVE, SPACE, brain_mask, mni_grid
from latentbold.imaging.space.volumes import box_around, grown

# Voxels this near the brain are kept, so that smoothing later meets no artificial edge.
_SURROUND_MM = 10
_NO_SIGNAL = 0.1


@dataclass(frozen=True, eq=False)
class Space:
    """An output grid. `points` says where the voxels of `volume[support]` lie in the participant's anatomy."""

    name: str
    grid: Grid
    brain: np.ndarray
    support: np.ndarray
    points: np.ndarray

    @classmethod
    def standard(cls, forward: Warp, voxel_size: float) -> Self:
        grid = mni_grid(voxel_size)
        brain = brain_mask(grid)
        support = grown(brain, grid, _SURROUND_MM)
        return cls(SPACE, grid, brain, support, forward(points_of(grid, support)))

    @classmethod
    def native(cls, standard: "Space", inverse: Warp, zooms: np.ndarray) -> Self:
        grid = box_around(standard.points, zooms)
        brain = native_mask(grid, inverse)
        support = grown(brain, grid, _SURROUND_MM)
        return cls(NATIVE, grid, brain, support, points_of(grid, support))


def native_mask(grid: Grid, inverse: Warp) -> np.ndarray:
    """The template's brain, carried to a grid in the participant's anatomy."""
    standard = mni_grid(2)
    return linear(brain_mask(standard), standard, inverse(points_of(grid))).reshape(grid.shape) > 0.5


class Resampler:
    """One run's path to one space: `to_run` and `motion` are composed with the space's warp before any is applied."""

    def __init__(self, space: Space, mean: Image, to_run: np.ndarray, motion: np.ndarray, skip: int) -> None:
        points = apply_affine(to_run, space.points)
        seen = covered(mean.grid, points)
        self.space, self._grid, self._motion = space, mean.grid, motion
        self._points, self._support = points[seen], unmask(seen, space.support, False)
        self.mean = unmask(Spline(mean.volume, mean.grid)(self._points), self._support, 0)
        self.mask = space.brain & unmask(self._always_seen(motion[skip:]), self._support, False)
        if self.mask.any():
            self.mask &= self.mean > _NO_SIGNAL * np.median(self.mean[self.mask])

    def _always_seen(self, motion: np.ndarray) -> np.ndarray:
        corners = self._grid.millimetres(np.argwhere(np.ones((2, 2, 2))) * self._grid.shape - 0.5)
        reach = max(np.linalg.norm(apply_affine(matrix, corners) - corners, axis=1).max() for matrix in motion)
        seen = covered(self._grid, self._points, margin=reach)
        rim = self._points[~seen]
        seen[~seen] = np.logical_and.reduce([covered(self._grid, apply_affine(matrix, rim)) for matrix in motion])
        return seen

    def volumes(self, run: np.ndarray) -> Iterator[np.ndarray]:
        for scan, matrix in enumerate(self._motion):
            yield unmask(Spline(run[..., scan], self._grid)(self._points, matrix), self._support, 0)
