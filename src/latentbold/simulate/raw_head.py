"""A simulated participant in a scanner: the template, in a skull, under a known warp and known motion."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from nibabel.affines import apply_affine, from_matvec
from scipy import ndimage

from latentbold.imaging.preprocessing.interpolation import Spline, points_of
from latentbold.imaging.preprocessing.transforms import rigid
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.template import brain_mask, mni_grid, template
from latentbold.imaging.space.volumes import blurred

BRAIN_CENTER = np.array([0.0, -21, 10])
_WAVES = 6
_WAVELENGTH_MM = 120


@cache
def anatomy(contrast: str, voxel_size: float) -> Spline:
    """The head in MNI space, as a `t1` or an `epi` with voxels of this size sees it."""
    grid = mni_grid(2, margin=12)
    brain = brain_mask(grid)
    # Beyond 6 mm of dark bone lies the scalp, whose fat is bright in a T1 and suppressed in an EPI.
    scalp = np.abs(ndimage.distance_transform_edt(~brain, grid.zooms) - 10) < 4
    if contrast == "t1":
        image = 1000 * template("t1", grid) + 900 * scalp
    else:
        image = (1300 - 300 * template("gm", grid) - 520 * template("wm", grid)) * brain + 120 * scalp
    return Spline(blurred(image, grid, voxel_size / 2.355), grid)


@dataclass(frozen=True, eq=False)
class Shape:
    """How one head differs from the template: in pose and size (`affine`), and by smooth waves of displacement."""

    affine: np.ndarray
    frequencies: np.ndarray
    phases: np.ndarray
    amplitudes: np.ndarray

    @classmethod
    def random(cls, warp: float, rng: np.random.Generator) -> Self:
        """`warp` is the root mean square of the nonlinear displacement in mm."""
        pose = rigid(rng.normal(0, [5, 10, 10, 0.12, 0.05, 0.05]), BRAIN_CENTER)
        # The template is larger than most brains.
        size = np.diag([*rng.uniform(1.02, 1.14, 3), 1])
        directions, amplitudes = rng.standard_normal((2, _WAVES, 3))
        frequencies = directions.T / np.linalg.norm(directions, axis=1) * 2 * np.pi / _WAVELENGTH_MM
        amplitudes *= warp * np.sqrt(2) / np.linalg.norm(amplitudes)
        return cls(size @ np.linalg.inv(pose), frequencies, rng.uniform(0, 2 * np.pi, _WAVES), amplitudes)

    @property
    def center(self) -> np.ndarray:
        return apply_affine(np.linalg.inv(self.affine), BRAIN_CENTER)

    def to_mni(self, points: np.ndarray) -> np.ndarray:
        """Where points of the head, as it lies in the T1, belong in the template."""
        points = apply_affine(self.affine, points)
        return points + np.sin((points @ self.frequencies + self.phases).astype(np.float32)) @ self.amplitudes

    def from_mni(self, targets: np.ndarray) -> np.ndarray:
        """The inverse of `to_mni`, by fixed-point iteration."""
        points = np.zeros_like(targets, float)
        for _ in range(50):
            points += (targets - self.to_mni(points)) @ np.linalg.inv(self.affine[:3, :3]).T
        return points


def field_of_view(center: np.ndarray, extent: tuple[float, ...], voxel_size: float, tilt: float = 0) -> Grid:
    """A scanner's grid, stored from right to left and pitched by `tilt` degrees."""
    shape = np.round(np.array(extent) / voxel_size).astype(int)
    zooms = voxel_size * np.array([-1, 1, 1])
    upright = from_matvec(np.diag(zooms), center - zooms * (shape - 1) / 2)
    return Grid(tuple(shape.tolist()), rigid(np.array([0, 0, 0, np.radians(tilt), 0, 0]), center) @ upright, 1)


def received(signal: np.ndarray, grid: Grid, noise: float, rng: np.random.Generator) -> np.ndarray:
    """A volume as a coil records it: brighter towards the back, with thermal noise, as a magnitude."""
    gain = np.linspace(1.1, 0.9, grid.shape[1], dtype=np.float32)[:, None]
    return np.abs(signal.reshape(grid.shape) * gain + noise * rng.standard_normal(grid.shape, np.float32))


def scan(contrast: str, shape: Shape, grid: Grid, moved: np.ndarray) -> np.ndarray:
    """The noiseless image of a head that the affine `moved` has taken from its place in the T1."""
    in_mni = shape.to_mni(apply_affine(np.linalg.inv(moved), points_of(grid)))
    return anatomy(contrast, round(float(grid.zooms.min()), 2))(in_mni).reshape(grid.shape)
