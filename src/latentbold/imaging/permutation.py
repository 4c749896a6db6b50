"""The null distribution of the largest cluster and the highest peak, by Freedman-Lane with sign flips.

Flipping signs leaves each participant's noise with that participant. Shuffling would hand a noisy outlier's residual to
someone with an ordinary covariate, and the test would then reject far too often.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from latentbold.imaging.clusters import Lattice

# One block of products stays in the processor's cache.
_FLIPS_AT_ONCE = 100
_VOXELS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Null:
    """Per flip, the `extent` of the largest cluster and the highest |t| over the threshold (0 where there is none)."""

    sizes: np.ndarray
    peaks: np.ndarray


def extent(voxels: np.ndarray, peak: np.ndarray, threshold: float) -> np.ndarray:
    """A cluster's size, plus a fraction that grows with its peak. Unbroken ties would cost power on coarse grids."""
    return voxels + 1 - threshold / np.maximum(peak, threshold)


def p_values(null: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The unflipped data count as one more draw."""
    return (1 + len(null) - np.searchsorted(np.sort(null), observed)) / (1 + len(null))


def sign_flips(people: int, permutations: int, two_sided: bool, rng: np.random.Generator) -> np.ndarray:
    """`permutations - 1` random rows of signs, or every distinct flip where there are no more than that."""
    distinct = 2 ** (people - two_sided)
    if distinct <= permutations:
        return 1 - 2 * (np.arange(1, distinct)[:, None] >> np.arange(people) & 1)
    return 1 - 2 * rng.integers(2, size=(permutations - 1, people))


def _null_residuals(data: np.ndarray, nuisance: np.ndarray) -> np.ndarray:
    """Residuals without the tested effect, as float32 columns of length 1."""
    if nuisance.shape[1]:
        # Weighting by precision keeps a noisy participant's errors out of everyone else's residuals.
        ordinary = nuisance @ (nuisance.T @ data)
        ordinary -= data
        squares = np.square(ordinary, out=ordinary)
        variance = squares @ (1 / squares.sum(axis=0).clip(1e-300)) / (1 - (nuisance**2).sum(axis=1)).clip(1e-6)
        weights = 1 / np.sqrt(variance.clip(np.median(variance) / 100))
        np.matmul(nuisance, (np.linalg.pinv(nuisance * weights[:, None]) * weights) @ data, out=ordinary)
        data = np.subtract(data, ordinary, out=ordinary)
    norms = np.sqrt(np.einsum("ij,ij->j", data, data)).clip(1e-300)
    return np.divide(data, norms, out=np.empty(data.shape, np.float32))


def null_distributions(
    data: np.ndarray,
    basis: np.ndarray,
    lattice: Lattice,
    volumes: Sequence[np.ndarray],
    threshold: float,
    signs: Sequence[int],
    flips: np.ndarray,
    progress: Callable[[range], Iterable[int]] = iter,
) -> list[Null]:
    """One null per search volume, over the directions in `signs`.

    `data` is participants by voxels. `basis` is an orthonormal basis of the design, with the tested effect last.
    """
    people, columns = basis.shape
    df = people - columns
    residuals = _null_residuals(data, basis[:, :-1])
    starts = range(0, residuals.shape[1], _VOXELS_AT_ONCE)
    blocks = [np.ascontiguousarray(residuals[:, start : start + _VOXELS_AT_ONCE]) for start in starts]
    # For unit residuals with coordinates c on the basis, t² = df c[-1]² / (1 - |c|²). So |t| passes the threshold
    # where |c|², with its last term stretched, passes 1, and t itself is needed only there.
    stretch = np.sqrt(1 + df / threshold**2)
    stretched = (basis * np.append(np.ones(columns - 1), stretch)).T.astype(np.float32)
    nulls = [Null(np.zeros(len(flips)), np.zeros(len(flips))) for _ in volumes]
    lengths = np.empty(_FLIPS_AT_ONCE * _VOXELS_AT_ONCE, np.float32)
    products = np.empty(columns * len(lengths), np.float32)
    for first in progress(range(0, len(flips), _FLIPS_AT_ONCE)):
        batch = flips[first : first + _FLIPS_AT_ONCE].astype(np.float32)
        operator = (stretched[:, None] * batch).reshape(-1, people)
        found = []
        for start, block in zip(starts, blocks, strict=True):
            # Reused buffers: fresh arrays of this size would cost more in page faults than in arithmetic.
            size = len(batch) * block.shape[1]
            coordinates = products[: columns * size].reshape(columns, size)
            np.matmul(operator, block, out=coordinates.reshape(len(operator), -1))
            length = np.square(coordinates[-1], out=lengths[:size])
            for row in coordinates[:-1]:
                length += np.square(row, out=row)
            hits = np.flatnonzero(length > 1)
            found.append((hits // block.shape[1], start + hits % block.shape[1], coordinates[-1, hits], length[hits]))
        flip, voxel, effect, length = (np.concatenate(part) for part in zip(*found, strict=True))
        effect = effect / stretch
        t = np.abs(effect, dtype=float) * np.sqrt(df / (1 - length + effect**2 * (stretch**2 - 1)).clip(1e-12))
        keys = lattice.keys(voxel, 2 * flip + (effect < 0))
        order = np.argsort(keys, kind="stable")  # merges the sorted stretches
        order = order[np.isin(np.sign(effect[order]), signs)]
        for volume, null in zip(volumes, nulls, strict=True):
            inside = order[volume[voxel[order]]]
            if len(inside):
                labels = lattice.label(keys[inside])
                extents = extent(np.bincount(labels)[labels], t[inside], threshold)
                np.maximum.at(null.sizes, first + flip[inside], extents)
                np.maximum.at(null.peaks, first + flip[inside], t[inside])
    return nulls
