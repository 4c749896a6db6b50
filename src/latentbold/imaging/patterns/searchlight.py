"""Cross-validated decoding in a sphere around every voxel, or in any other sets of voxels."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Protocol

import numpy as np

from latentbold.imaging.patterns.folds import FoldSet
from latentbold.imaging.patterns.scores import SCORES
from latentbold.imaging.patterns.svm import decision_values

EPSILON = 0.1
_SETS_AT_ONCE = 512


class VoxelSets(Protocol):
    """Rows that list voxels by their place in `volume[mask]`, padded with -1."""

    def __len__(self) -> int: ...
    def __getitem__(self, rows: slice, /) -> np.ndarray: ...


class Spheres:
    """Around each voxel of a mask, the mask's voxels that are nearer than `radius`, in the units of `spacing`."""

    def __init__(self, mask: np.ndarray, radius: float, spacing: Sequence[float] | np.ndarray = (1, 1, 1)) -> None:
        reach = np.minimum(radius / np.asarray(spacing), mask.shape).astype(int)
        padded = np.pad(mask, np.column_stack([reach, reach]))
        offsets = np.argwhere(np.ones(2 * reach + 1)) - reach
        offsets = offsets[np.linalg.norm(offsets * spacing, axis=1) < radius * (1 - 1e-6)]
        self._steps = offsets @ [padded.shape[1] * padded.shape[2], padded.shape[2], 1]
        self._centres = np.flatnonzero(padded)
        self._numbers = np.full(padded.size, -1)
        self._numbers[self._centres] = np.arange(len(self._centres))

    def __len__(self) -> int:
        return len(self._centres)

    def __getitem__(self, rows: slice) -> np.ndarray:
        return self._numbers[self._centres[rows, None] + self._steps]


def _solved(features: np.ndarray, sets: VoxelSets, posed: tuple, rows: slice) -> np.ndarray:
    return decision_values(features, sets[rows], *posed)


@dataclass(frozen=True)
class Machine:
    """A linear support vector machine. With `standardize`, voxels are z-scored by the training trials."""

    c: float = 1
    standardize: bool = False
    threads: int = 1

    def _posed(self, fold_set: FoldSet, tests: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
        """The solver's targets, bounds and epsilon. They hold nothing of the held-out trials' truth."""
        targets, bounds = np.where(tests, 0.0, fold_set.truth), np.where(tests, 0.0, self.c)
        if not fold_set.regression:
            return targets, -bounds * (targets < 0), bounds * (targets > 0), 0.0
        # A target in small units would vanish within epsilon.
        return targets / targets.std(axis=1, where=~tests, keepdims=True).clip(max=1), -bounds, bounds, EPSILON

    def predictions(
        self, betas: np.ndarray, fold_set: FoldSet, sets: VoxelSets, progress: Callable[[range], Iterable[int]] = iter
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """For some of the sets and one fold at a time: which sets, which trials, and their decision values."""
        features = np.array(betas[fold_set.trials].T, np.float32, order="C")
        # The intercept absorbs any shift, so this changes no prediction; it only spares single precision.
        features -= features.mean(axis=1, keepdims=True)
        for tests in fold_set.tests[:, None] if self.standardize else [fold_set.tests]:
            scaled, posed = features, self._posed(fold_set, tests)
            if self.standardize:
                spread = features[:, ~tests[0]].std(axis=1, keepdims=True)
                scaled = (features / np.where(spread > 0, spread, 1)).astype(np.float32)
            batches = [slice(start, start + _SETS_AT_ONCE) for start in range(0, len(sets), _SETS_AT_ONCE)]
            with ThreadPool(self.threads) as pool:
                solved = pool.imap(partial(_solved, scaled, sets, posed), batches)
                for number, values in zip(progress(range(len(batches))), solved, strict=True):
                    for fold, test in enumerate(tests):
                        yield batches[number], test, values[:, fold][:, test]

    def scores(
        self,
        betas: np.ndarray,
        fold_sets: Sequence[FoldSet],
        sets: VoxelSets,
        score: str = "d_prime",
        progress: Callable[[range], Iterable[int]] = iter,
    ) -> np.ndarray:
        """Each voxel set's score, averaged over folds and then over pairs of classes. `betas` is trials by voxels."""
        total = np.zeros(len(sets))
        for fold_set in fold_sets:
            for rows, test, values in self.predictions(betas, fold_set, sets, progress):
                total[rows] += SCORES[score](values, fold_set.truth[test]) / len(fold_set.tests)
        return total / len(fold_sets)
