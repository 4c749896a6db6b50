"""The null distribution of the largest cluster and the highest peak, by Freedman-Lane with sign flips.

Flipping signs leaves each participant's noise with that participant. Shuffling would hand a noisy outlier's residual to
someone with an ordinary covariate, and the test would then reject far too often. It also leaves with each
participant the voxels that they lack.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from latentbold.imaging.inference.clusters import Lattice
from latentbold.imaging.inference.least_squares import Gaps, equivalent_t, gram_matrices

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


def _without_nuisance(filled: np.ndarray, basis: np.ndarray, gaps: Gaps, precision: np.ndarray) -> np.ndarray:
    """In the voxels with gaps, the residuals of a weighted fit of the nuisance terms to those present."""
    nuisance = gaps.to_own[:, :-1]
    gram = nuisance @ gram_matrices(basis, gaps.present * precision[:, None]) @ nuisance.mT
    gram += np.eye(nuisance.shape[1]) * ~nuisance.any(axis=2, keepdims=True)  # terms that add nothing get no weight
    moments = nuisance @ (filled.T @ (basis * precision[:, None]))[..., None]
    coordinates = nuisance.mT @ np.linalg.solve(gram, moments)
    return filled - gaps.present * (basis @ coordinates[..., 0].T)


def _null_residuals(data: np.ndarray, basis: np.ndarray, gaps: Gaps) -> np.ndarray:
    """Residuals without the tested effect, as float32 columns of length 1, with zero for the absent."""
    nuisance, filled = basis[:, :-1], gaps.filled(data)
    if nuisance.shape[1]:
        # Weighting by precision keeps a noisy participant's errors out of everyone else's residuals.
        ordinary = nuisance @ (nuisance.T @ data)
        ordinary -= data
        ordinary[:, gaps.voxels] = _without_nuisance(filled, basis, gaps, np.ones(len(data)))
        squares = np.square(ordinary, out=ordinary)
        voxels_had = data.shape[1] - (~gaps.present).sum(axis=1)
        shares = squares @ (1 / squares.sum(axis=0).clip(1e-300)) / voxels_had.clip(1)
        variance = shares / (1 - (nuisance**2).sum(axis=1)).clip(1e-6)
        weights = 1 / np.sqrt(variance.clip(np.median(variance[voxels_had > 0]) / 100))
        np.matmul(nuisance, (np.linalg.pinv(nuisance * weights[:, None]) * weights) @ data, out=ordinary)
        data = np.subtract(data, ordinary, out=ordinary)
        filled = _without_nuisance(filled, basis, gaps, weights**2)
    norms = np.sqrt(np.einsum("ij,ij->j", data, data)).clip(1e-300)
    residuals = np.divide(data, norms, out=np.empty(data.shape, np.float32))
    residuals[:, gaps.voxels] = filled / np.linalg.norm(filled, axis=0).clip(1e-300)
    return residuals


@dataclass(frozen=True, eq=False)
class _Block:
    """Some voxels and their residuals. `to_own` is as in `Gaps`, with the voxels last; complete voxels need none."""

    voxels: np.ndarray
    residuals: np.ndarray
    to_own: np.ndarray | None = None


def _blocks(residuals: np.ndarray, gaps: Gaps, to_own: np.ndarray) -> list[_Block]:
    def parts(voxels: np.ndarray) -> list[slice]:
        return [slice(start, start + _VOXELS_AT_ONCE) for start in range(0, len(voxels), _VOXELS_AT_ONCE)]

    complete = np.delete(np.arange(residuals.shape[1]), gaps.voxels)
    blocks = [_Block(complete[part], residuals.take(complete[part], axis=1)) for part in parts(complete)]
    for part in parts(gaps.voxels):
        voxels_last = np.ascontiguousarray(np.moveaxis(to_own[part], 0, -1), np.float32)
        blocks.append(_Block(gaps.voxels[part], residuals.take(gaps.voxels[part], axis=1), voxels_last))
    return blocks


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
    Where `data` has NaN, the voxel's t is that of the others, and its height the `equivalent_t`.
    """
    people, columns = basis.shape
    gaps, full_df = Gaps.of(basis, data), people - columns
    df = np.full(data.shape[1], full_df)
    df[gaps.voxels] = gaps.df
    # For unit residuals with coordinates c on the basis, t² = df c[-1]² / (1 - |c|²). So |t| passes the threshold
    # where |c|², with its last term stretched, passes 1, and t itself is needed only there.
    every_df = np.arange(1, people + 1)
    thresholds = special.stdtrit(every_df, special.stdtr(full_df, -threshold))
    stretch_by_df = np.append(np.nan, np.sqrt(1 + every_df / thresholds**2))
    stretched = (basis * np.append(np.ones(columns - 1), stretch_by_df[full_df])).T.astype(np.float32)
    # A voxel with gaps trades the stretch of complete data for its own.
    to_own = gaps.to_own.copy()
    to_own[:, :, -1] /= stretch_by_df[full_df]
    to_own[:, -1] *= stretch_by_df[gaps.df, None]
    blocks = _blocks(_null_residuals(data, basis, gaps), gaps, to_own)
    nulls = [Null(np.zeros(len(flips)), np.zeros(len(flips))) for _ in volumes]
    lengths = np.empty(_FLIPS_AT_ONCE * _VOXELS_AT_ONCE, np.float32)
    products, own_products = np.empty((2, columns * len(lengths)), np.float32)
    for first in progress(range(0, len(flips), _FLIPS_AT_ONCE)):
        batch = flips[first : first + _FLIPS_AT_ONCE].astype(np.float32)
        operator = (stretched[:, None] * batch).reshape(-1, people)
        found = []
        for block in blocks:
            # Reused buffers: fresh arrays of this size would cost more in page faults than in arithmetic.
            width = len(block.voxels)
            size = len(batch) * width
            coordinates = products[: columns * size].reshape(columns, size)
            np.matmul(operator, block.residuals, out=coordinates.reshape(len(operator), -1))
            if block.to_own is not None:
                shared = coordinates.reshape(columns, -1, width)
                coordinates = own_products[: columns * size].reshape(columns, size)
                np.einsum("ijv,jfv->ifv", block.to_own, shared, out=coordinates.reshape(shared.shape))
            length = np.square(coordinates[-1], out=lengths[:size])
            for row in coordinates[:-1]:
                length += np.square(row, out=row)
            hits = np.flatnonzero(length > 1)
            found.append((hits // width, block.voxels[hits % width], coordinates[-1, hits], length[hits]))
        flip, voxel, effect, length = (np.concatenate(part) for part in zip(*found, strict=True))
        own_df = df[voxel]
        stretch = stretch_by_df[own_df]
        effect = effect / stretch
        t = np.abs(effect) * np.sqrt(own_df / (1 - length + effect**2 * (stretch**2 - 1)).clip(1e-12))
        t = equivalent_t(t, own_df, full_df)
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
