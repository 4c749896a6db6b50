"""Clusters and peaks among sparse suprathreshold voxels, with SPM's 18 neighbours."""

from itertools import product

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components


class Lattice:
    """Numbers a mask's voxels so that neighbours differ by fixed steps, and many maps can be clustered at once."""

    def __init__(self, mask: np.ndarray) -> None:
        padded = np.pad(mask, 1)
        self._positions = np.flatnonzero(padded)
        self._size = padded.size
        self._strides = np.array([padded.shape[1] * padded.shape[2], padded.shape[2], 1])

    def keys(self, voxels: np.ndarray, maps: np.ndarray | int = 0) -> np.ndarray:
        return self._positions[voxels] + maps * self._size

    def is_peak(self, keys: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Which of the ascending `keys` have no higher neighbour."""
        peak = np.ones(len(keys), bool)
        for step in np.array([shift for shift in product((-1, 0, 1), repeat=3) if 0 in shift]) @ self._strides:
            found = np.searchsorted(keys, keys + step).clip(max=len(keys) - 1)
            peak &= (keys[found] != keys + step) | (heights[found] <= heights)
        return peak

    def label(self, keys: np.ndarray) -> np.ndarray:
        """The cluster number of each of the ascending `keys`."""
        # Joining unbroken lines of voxels is several times less work than joining voxels.
        breaks = np.flatnonzero(np.diff(keys) > 1)
        first, last = keys[np.append(0, breaks + 1)], keys[np.append(breaks, len(keys) - 1)]
        x, y, _ = self._strides
        ones, others = [], []
        for step, slack in ((y, 1), (x, 1), (x - y, 0), (x + y, 0)):
            start = np.searchsorted(last, first + (step - slack))
            counts = np.searchsorted(first, last + (step + slack), "right") - start
            ones.append(np.repeat(np.arange(len(first)), counts))
            others.append(np.arange(counts.sum()) + np.repeat(start - counts.cumsum() + counts, counts))
        links = (np.concatenate(ones), np.concatenate(others))
        graph = sparse.coo_array((np.ones(len(links[0])), links), shape=(len(first), len(first)))
        return np.repeat(connected_components(graph, directed=False)[1], last - first + 1)


def find_clusters(lattice: Lattice, heights: np.ndarray, above: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each cluster of the voxels `above`: its voxels, and its local maxima from the highest down."""
    voxels = np.flatnonzero(above)
    if not len(voxels):
        return []
    keys, values = lattice.keys(voxels), heights[voxels]
    labels, is_peak = lattice.label(keys), lattice.is_peak(keys, values)
    members = np.split(np.lexsort((-values, labels)), np.cumsum(np.bincount(labels))[:-1])
    return [(voxels[member], voxels[member[is_peak[member]]]) for member in members]


def spaced_peaks(millimetres: np.ndarray, count: int, distance: float) -> list[int]:
    """The first `count` peaks that lie more than `distance` from those already taken."""
    taken = [0]
    for index in range(1, len(millimetres)):
        if len(taken) == count:
            break
        if np.linalg.norm(millimetres[taken] - millimetres[index], axis=1).min() > distance:
            taken.append(index)
    return taken
