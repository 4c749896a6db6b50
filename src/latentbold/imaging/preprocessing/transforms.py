"""Spatial transforms, and the ITK files in which ANTs and fMRIPrep keep them.

Every transform here maps points, in RAS millimetres, from the image that is to be filled to the one that is read.
So the file `from-T1w_to-MNI`, which moves an image to MNI, takes MNI points to T1w points.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
from nibabel.affines import apply_affine, from_matvec
from numpy.typing import ArrayLike
from scipy.io import loadmat
from scipy.spatial.transform import Rotation

from latentbold.core.errors import InputError
from latentbold.imaging.preprocessing.interpolation import linear
from latentbold.imaging.space.images import Grid

_LPS = np.diag([-1.0, -1, 1, 1])
"""ITK's axes run left, posterior, superior. This matrix turns them into ours, and back."""


def rigid(parameters: np.ndarray, center: np.ndarray) -> np.ndarray:
    """Rotations in radians about x, y and z in turn, around `center`, then a shift, which is listed first."""
    rotation = Rotation.from_euler("xyz", parameters[3:]).as_matrix()
    return from_matvec(rotation, center + parameters[:3] - rotation @ center)


def rigid_parameters(matrix: np.ndarray, center: np.ndarray) -> np.ndarray:
    """The inverse of `rigid`."""
    return np.append(apply_affine(matrix, center) - center, Rotation.from_matrix(matrix[:3, :3]).as_euler("xyz"))


def _from_itk(parameters: np.ndarray, center: np.ndarray) -> np.ndarray:
    matrix = parameters[:9].reshape(3, 3).astype(float)
    return _LPS @ from_matvec(matrix, parameters[9:] + center - matrix @ center) @ _LPS


def read_affine(path: Path) -> np.ndarray:
    """The matrix in one of ANTs' .mat files."""
    parameters, center = (values.ravel() for values in loadmat(path).values())
    return _from_itk(parameters, center)


def write_affines(path: Path, matrices: Iterable[np.ndarray], center: ArrayLike = (0, 0, 0)) -> None:
    """Write ITK's text format. A registration that starts from this file rotates about `center`."""
    lines, pivot = ["#Insight Transform File V1.0"], apply_affine(_LPS, center)
    for index, matrix in enumerate(matrices):
        itk = _LPS @ matrix @ _LPS
        parameters = np.append(itk[:3, :3], apply_affine(itk, pivot) - pivot)
        lines += [f"#Transform {index}", "Transform: AffineTransform_double_3_3"]
        lines += [f"Parameters: {' '.join(map(str, parameters))}", f"FixedParameters: {' '.join(map(str, pivot))}"]
    path.write_text("\n".join([*lines, ""]), encoding="ascii")


@dataclass(frozen=True, eq=False)
class _Displacements:
    field: np.ndarray
    grid: Grid


@dataclass(frozen=True, eq=False)
class Warp:
    """Affine matrices and displacement fields, in the order in which a point passes through them."""

    steps: list[np.ndarray | _Displacements]

    def __call__(self, points: np.ndarray) -> np.ndarray:
        for step in self.steps:
            if isinstance(step, _Displacements):
                points = points + np.column_stack([linear(along, step.grid, points) for along in step.field])
            else:
                points = apply_affine(step, points)
        return points


def _step(group: h5py.Group) -> np.ndarray | _Displacements:
    kind = group["TransformType"][0].decode()
    # ITK before 4.13 misspelt these names.
    prefix = "Transform" if "TransformParameters" in group else "Tranform"
    parameters, fixed = group[f"{prefix}Parameters"][:], group[f"{prefix}FixedParameters"][:]
    if kind.startswith(("AffineTransform", "MatrixOffsetTransformBase")):
        return _from_itk(parameters, fixed)
    if not kind.startswith("DisplacementFieldTransform"):
        raise ValueError(f"it holds a {kind}, but only affine transforms and displacement fields can be read")
    shape = tuple(fixed[:3].astype(int).tolist())
    grid = Grid(shape, _LPS @ from_matvec(fixed[9:].reshape(3, 3) * fixed[6:9], fixed[3:6]))
    field = parameters.astype(np.float32).reshape((3, *shape), order="F")
    field[:2] *= -1
    return _Displacements(field, grid)


def read_warp(path: Path) -> Warp:
    """A composite transform (.h5), as ANTs and fMRIPrep write it."""
    try:
        with h5py.File(path, "r") as file:
            groups = file["TransformGroup"]
            # The first entry only announces the list, whose last member acts first.
            return Warp([_step(groups[str(index)]) for index in range(len(groups) - 1, 0, -1)] or [_step(groups["0"])])
    except (OSError, KeyError, ValueError) as error:
        raise InputError(f"Cannot read the transform {path}: {error}") from None
