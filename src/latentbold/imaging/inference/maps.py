"""Participants' maps from any tool, brought onto one grid and one mask."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from latentbold.core.errors import InputError
from latentbold.imaging.inference.brain_mask import search_mask
from latentbold.imaging.inference.least_squares import Gaps, orthonormal
from latentbold.imaging.space.images import (
    Grid,
    grid_of,
    open_volume,
    read_volume,
    resample,
    stored_positions,
)
from latentbold.imaging.space.in_memory import Source

MAX_VALUES = 5 * 10**9
"""In all maps of a test. About a quarter lie in the brain, and the test takes 32 bytes for each of those: 40 GB."""
_MASK_VALUES = (1, 255)
_TOO_MANY_TO_COINCIDE = 30


@dataclass(frozen=True, eq=False)
class Coverage:
    """Who has which part of the brain, including the parts that are not tested."""

    counts: np.ndarray
    """A volume: how many participants have each voxel, and 0 outside a brain mask that was applied."""
    common: int
    """The number of voxels that at least half of the participants have, or that are tested."""
    lacking: np.ndarray
    """How many of those each participant lacks."""
    mask: str
    """Where the brain mask came from: `given`, `template`, or the `maps` themselves."""


@dataclass(frozen=True, eq=False)
class Maps:
    """`data` is participants by voxels, in the order of `volume[mask]`, with NaN where a participant lacks one."""

    data: np.ndarray
    mask: np.ndarray
    grid: Grid
    coverage: Coverage | None = None

    def means(self, voxels: np.ndarray) -> np.ndarray:
        """Each participant's mean over those of the voxels that they have; NaN if they have none."""
        values = self.data[:, voxels]
        counts = np.isfinite(values).sum(axis=1)
        return np.nansum(values, axis=1) / np.where(counts, counts, np.nan)

    @property
    def scales(self) -> np.ndarray:
        """Each participant's root mean square, as a multiple of the median participant's."""
        sizes = np.sqrt([np.nanmean(row**2) for row in self.data])
        return sizes / np.median(sizes[sizes > 0])

    def only(self, kept: np.ndarray) -> "Maps":
        mask = self.mask.copy()
        mask[mask] = kept
        return self if kept.all() else replace(self, data=self.data.compress(kept, axis=1), mask=mask)

    def testable(self, design: np.ndarray, min_coverage: float) -> "Maps":
        """The voxels that enough participants have, and in which those participants can estimate the effect."""
        gaps, kept = Gaps.of(orthonormal(design)[0], self.data), np.ones(self.data.shape[1], bool)
        kept[gaps.voxels] = gaps.testable & (gaps.present.sum(axis=0) >= fewest(len(design), min_coverage))
        return self.only(kept)


def fewest(people: int, min_coverage: float) -> int:
    """How many participants make that share. Rounding error must not turn 55% of 100 into 56."""
    return max(math.ceil(people * min_coverage - 1e-9), 1)


def _background(zero: np.ndarray) -> np.ndarray:
    """The zeros that reach the image's edge."""
    from scipy import ndimage

    edge = [(1, 1) if length > 1 else (0, 0) for length in zero.shape]
    parts = ndimage.label(np.pad(zero, edge, constant_values=True))[0]
    return np.asarray((parts == parts.flat[0])[tuple(slice(a, -b or None) for a, b in edge)])


def _with_missing(volume: np.ndarray) -> np.ndarray:
    """The map with NaN for the zeros that stand for no data, as FSL, AFNI and nilearn write them."""
    zero = volume == 0
    if zero.any() and not np.isnan(volume).any():
        background = _background(zero)
        volume, zero = np.where(background, np.float32(np.nan), volume), zero & ~background
    if zero.any():
        # Among scores with few possible values, zero is one more. Among continuous values, many zeros are a hole.
        others = volume[np.isfinite(volume) & ~zero]
        commonest = np.unique_counts(others).counts.max(initial=0)
        if commonest <= max(len(others) / 100, 1) and zero.sum() > 3 * commonest:
            volume = np.where(zero, np.float32(np.nan), volume)
    return volume


def _nonzero(volume: np.ndarray) -> np.ndarray:
    values = volume.ravel(order="F")
    return values[np.isfinite(values) & (values != 0)]


def _refuse_mask(path: Source, volume: np.ndarray) -> None:
    values = _nonzero(volume)
    if len(values) < _TOO_MANY_TO_COINCIDE or np.ptp(values):
        return
    if np.isclose(values[0], _MASK_VALUES, rtol=1e-3).any():
        raise InputError(
            f"{path} is {values[0]:.3g} wherever it has data, so it is a mask and not a map of effects. "
            "Give that participant's contrast estimate, or exclude them."
        )


def _refuse_copy(path: Source, volume: np.ndarray, seen: dict[bytes, Source]) -> None:
    values = _nonzero(volume)
    # A constant, such as the chance level, may be subtracted from everyone's map.
    if len(values) < _TOO_MANY_TO_COINCIDE or not np.ptp(values):
        return
    digest = hashlib.sha256(values.tobytes()).digest()
    if digest in seen:
        raise InputError(
            f"{seen[digest]} and {path} hold the same values, so they are copies of one map. "
            "Replace the wrong file, or exclude its participant."
        )
    seen[digest] = path


def read_map(path: Source, target: Grid, seen: dict[bytes, Source] | None = None) -> np.ndarray:
    """A map on the target grid, with NaN where it has no data.

    With `seen`, which collects a test's maps from other tools, a mask or a copy of an earlier map is refused.
    """
    volume, grid = read_volume(path)
    if seen is not None:
        _refuse_mask(path, volume)
    volume = resample(_with_missing(volume), grid, target, nearest=False, outside=np.nan)
    if not np.isfinite(volume).any():
        raise InputError(f"{path} has no data where the other maps lie. Remove it or exclude the participant.")
    if seen is not None:
        _refuse_copy(path, volume, seen)
    return volume


def _read_participant(
    paths: Sequence[Source], grid: Grid, seen: dict[bytes, Source] | None
) -> tuple[np.ndarray, np.ndarray]:
    """Which voxels have data, in NIfTI's order, and their values."""
    first, *minus = (read_map(path, grid, seen).ravel(order="F") for path in paths)
    has = np.logical_and.reduce([np.isfinite(volume) for volume in (first, *minus)])
    return has, first[has].astype(float) - minus[0][has] if minus else first[has]


def common_grid(paths: Sequence[Sequence[Source]]) -> Grid:
    """The grid that most participants' maps have."""
    grids = [grid_of(open_volume(own[0])) for own in paths]
    keys = [(grid.shape, *grid.affine.round(3).flat) for grid in grids]
    grid = grids[keys.index(max(keys, key=keys.count))]
    if len(paths) * math.prod(grid.shape) > MAX_VALUES:
        raise InputError(
            f"{len(paths)} maps of {math.prod(grid.shape):,} voxels, such as {paths[0][0]}, are over the limit of "
            f"{MAX_VALUES:,} values in a group test. Resample them to larger voxels."
        )
    return grid


def read_maps(
    paths: Sequence[Sequence[Source]], min_coverage: float = 1, mask: Source | None = None, foreign: bool = False
) -> Maps:
    """Per participant one map, or the first minus the second of a pair, on the grid that most of them have.

    It keeps the voxels of the brain that `min_coverage` of the participants have, and that differ between them.
    """
    grid, example = common_grid(paths), paths[0][0]
    tally, stored = np.zeros(math.prod(grid.shape), np.int32), []
    seen: dict[bytes, Source] | None = {} if foreign else None
    for own in paths:
        has, values = _read_participant(own, grid, seen)
        tally += has
        stored.append((np.packbits(has), values))
    counts = tally.reshape(grid.shape, order="F")
    common = counts >= fewest(len(paths), min(min_coverage, 0.5))
    enough = counts >= fewest(len(paths), min_coverage)
    if not enough.any():
        raise InputError(
            f"No voxel has data in {min_coverage:.0%} of the maps such as {example}. Are they in one space?"
        )
    inside, origin = search_mask(common, grid, mask, example if foreign else None)
    kept, in_common = np.ascontiguousarray(enough & inside), (common & inside).ravel(order="F")
    positions, volume = stored_positions(kept), np.empty(len(tally))
    data, lacking = np.empty((len(paths), len(positions))), np.empty(len(paths), int)
    for row, (packed, values) in enumerate(stored):
        has = np.unpackbits(packed, count=len(tally)).view(bool)
        volume.fill(np.nan)
        volume[has] = values
        data[row], lacking[row] = volume[positions], np.count_nonzero(in_common & ~has)
    varies = np.fmax.reduce(data) > np.fmin.reduce(data)
    if not varies.any():
        raise InputError(f"No voxel has data that vary across the maps such as {example}. Are they copies of one map?")
    return Maps(data, kept, grid, Coverage(counts * inside, int(in_common.sum()), lacking, origin)).only(varies)
