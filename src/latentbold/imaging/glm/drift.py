"""The runs' slow drifts, found once for all models.

Longer runs have more drift terms, so projecting on them is the one step whose cost grows with the square of the length.
"""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from latentbold.imaging.runs.series import Series, sums_of_squares, voxel_blocks


@dataclass(frozen=True, eq=False)
class Drift:
    """Per voxel of a scaled run: its mean, its coordinates on the `cosines`, and the sum of squares that is left."""

    cosines: np.ndarray
    mean: np.ndarray
    coordinates: np.ndarray
    rest: np.ndarray


_KNOWN: WeakKeyDictionary[Series, list[Drift]] = WeakKeyDictionary()


def drifts_of(series: Series, cosines: list[np.ndarray]) -> list[Drift]:
    """Each run's drift, given its filter's cosines as columns."""
    known = _KNOWN.get(series)
    if known and all(np.array_equal(drift.cosines, own) for drift, own in zip(known, cosines, strict=True)):
        return known
    count = series.runs[0].shape[1]
    drifts = [Drift(own, np.empty(count), np.empty((own.shape[1], count)), np.empty(count)) for own in cosines]
    for voxels, runs in voxel_blocks(series):
        for run, drift in zip(runs, drifts, strict=True):
            drift.mean[voxels] = run.mean(axis=0)
            run -= drift.mean[voxels]
            drift.coordinates[:, voxels] = coordinates = drift.cosines.T @ run
            drift.rest[voxels] = sums_of_squares(run) - sums_of_squares(coordinates)
    _KNOWN[series] = drifts
    return drifts


class WhitenedDrift:
    """A whitened run's coordinates on the cosines. Whitening only scales a cosine, except near the run's ends."""

    def __init__(self, drift: Drift, whitening: np.ndarray) -> None:
        cosines, whitened = drift.cosines, whitening.T @ drift.cosines
        middle = slice(len(cosines) // 4, -(len(cosines) // 4) or None)
        gains = (cosines * whitened)[middle].sum(axis=0) / sums_of_squares(cosines[middle]).clip(1e-12)
        excess = whitened - gains * cosines
        self._ends = np.flatnonzero((np.abs(excess) > 1e-13).any(axis=1))
        self._drift, self._gains, self._excess = drift, gains[:, None], excess[self._ends].T

    def coordinates(self, run: np.ndarray, voxels: slice) -> np.ndarray:
        """`run` is the block of those voxels, before whitening."""
        return self._gains * self._drift.coordinates[:, voxels] + self._excess @ run[self._ends]
