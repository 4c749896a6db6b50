"""Random-field theory for t maps as SPM12 applies it (Worsley et al. 1996; Friston et al. 1994)."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
from scipy import special

_ROUGHNESS = 4 * np.log(2)


def sampled_images(count: int) -> np.ndarray:
    """Which residual images SPM estimates smoothness from."""
    return np.floor(np.linspace(1, count, min(count, 64)) + 0.5).astype(int) - 1


def estimate_fwhm(
    residuals: np.ndarray, mask: np.ndarray, images_per_df: float, index: np.ndarray | None = None
) -> np.ndarray:
    """FWHM in voxels along each axis, from standardised residuals (images by voxels). NaN if the mask is too thin.

    `index` gives each voxel's column where that is not the order of `volume[mask]`. An image that is NaN in a voxel
    takes no part in the gradients that involve it.
    """
    if index is None:
        index = np.cumsum(mask).reshape(mask.shape) - 1
    padded = np.pad(np.where(mask, index, -1), (0, 1), mode="edge")
    corners = {
        shift: padded[tuple(slice(s, s + n) for s, n in zip(shift, mask.shape, strict=True))]
        for shift in product((0, 1), repeat=3)
    }
    whole = np.logical_and.reduce([corner >= 0 for corner in corners.values()])
    axes = [axis for axis in range(3) if mask.shape[axis] > 1]
    if not whole.any() or not axes:
        return np.full(3, np.nan)
    here = corners[0, 0, 0][whole]
    ahead = np.array([corners[tuple(int(a == axis) for a in range(3))][whole] for axis in axes])
    by_voxel = np.ascontiguousarray(residuals.T)
    moments = np.empty((len(axes), len(axes), len(here)))
    for start in range(0, len(here), 1024):
        part = slice(start, start + 1024)
        gradients = by_voxel.take(ahead[:, part], axis=0) - by_voxel.take(here[part], axis=0)
        own = np.vecdot(gradients[:, None], gradients[None])
        if np.isnan(own).any():
            absent = np.isnan(gradients).any(axis=0)
            gradients[:, absent] = 0
            share_present = 1 - absent.mean(axis=1)
            own = np.vecdot(gradients[:, None], gradients[None]) / share_present.clip(1e-9)
        moments[..., part] = own
    moments *= images_per_df / len(residuals) / _ROUGHNESS
    full = np.zeros((3, 3, len(here))) + np.eye(3)[..., None]
    full[: len(axes), : len(axes)] = moments
    determinant = (full[0] * np.cross(full[1], full[2], axis=0)).sum(axis=0)
    resels_per_voxel = np.sqrt(determinant.clip(0)).mean()
    roughness = np.sqrt(np.einsum("iiv->iv", moments)).mean(axis=1)
    fwhm = np.ones(3)
    fwhm[axes] = (roughness.prod() / resels_per_voxel) ** (1 / len(axes)) / roughness
    return fwhm


def mask_resels(mask: np.ndarray, fwhm: np.ndarray) -> np.ndarray:
    """The mask's resel counts in 0 to 3 dimensions, from its points, edges, faces and cubes."""
    cells: dict[tuple[int, ...], np.ndarray] = {(): mask}
    for size in (1, 2, 3):
        for axes in combinations(range(3), size):
            smaller = np.moveaxis(cells[axes[:-1]], axes[-1], 0)
            cells[axes] = np.moveaxis(smaller[1:] & smaller[:-1], 0, axes[-1])
    counts = {axes: np.count_nonzero(cell) for axes, cell in cells.items()}
    resels = np.zeros(4)
    for axes in counts:
        signed = sum((-1) ** (len(other) - len(axes)) * n for other, n in counts.items() if set(axes) <= set(other))
        resels[len(axes)] += signed / fwhm[list(axes)].prod()
    return resels


def sphere_resels(radius: float, fwhm_mm: np.ndarray) -> np.ndarray:
    s = radius / fwhm_mm.prod() ** (1 / 3)
    return np.array([1, 4 * s, 2 * np.pi * s**2, 4 / 3 * np.pi * s**3])


def t_threshold(p: float, df: float) -> float:
    return float(-special.stdtrit(df, p))


@dataclass(frozen=True, eq=False)
class Field:
    """A t field searched in one direction over one volume."""

    df: float
    resels: np.ndarray
    voxels: int
    voxels_per_resel: float

    def _densities(self, t: np.ndarray | float) -> np.ndarray:
        v, a = self.df, _ROUGHNESS
        decay = (1 + t**2 / v) ** ((1 - v) / 2)
        ratio = np.exp(special.gammaln((v + 1) / 2) - special.gammaln(v / 2)) / np.sqrt(v / 2)
        densities = [
            special.stdtr(v, -t),
            np.sqrt(a) * decay / (2 * np.pi),
            a * decay * t * ratio / (2 * np.pi) ** 1.5,
            a**1.5 * decay * ((v - 1) * t**2 / v - 1) / (2 * np.pi) ** 2,
        ]
        return np.maximum(densities, np.finfo(float).eps)

    def expected_clusters(self, t: np.ndarray | float) -> np.ndarray:
        expected = self.resels @ self._densities(t)
        # A ragged mask can have a negative Euler characteristic; the voxel count is always an upper bound.
        return np.where(expected <= 0, self.voxels * special.stdtr(self.df, -t), expected)

    def peak_p_fwe(self, t: np.ndarray) -> np.ndarray:
        return np.minimum(-np.expm1(-self.expected_clusters(t)), self.voxels * special.stdtr(self.df, -t))

    def cluster_p(self, voxels: np.ndarray, threshold: float) -> np.ndarray:
        """The uncorrected p of clusters of these sizes."""
        dimensions = int(np.flatnonzero(self.resels).max(initial=0))
        if not dimensions:
            return np.ones(len(voxels))
        densities = self._densities(threshold)
        relative = voxels / self.voxels_per_resel * densities[dimensions] / densities[0]
        return np.exp(-((special.gamma(dimensions / 2 + 1) * relative) ** (2 / dimensions)))

    def cluster_p_fwe(self, voxels: np.ndarray, threshold: float) -> np.ndarray:
        return -np.expm1(-self.expected_clusters(threshold) * self.cluster_p(voxels, threshold))
