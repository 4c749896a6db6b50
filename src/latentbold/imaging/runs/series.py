"""One participant's runs, read once, smoothed and masked, for any number of models to be fitted to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from latentbold.core.errors import InputError
from latentbold.imaging.runs.coverage import Extremes, empty_voxels, interrupted_voxels, smoothing_losses
from latentbold.imaging.space.images import Grid, grid_of, open_image, resample, stored_positions, stream_volumes
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.smoothing import smoother

VOXELS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Series:
    """Per run a float32 array of scans by voxels, in the order of `volume[mask]` and in the files' units.

    A run times its entry in `scales` has a mean global signal of 100; the entry is 1 if the run has no baseline.
    `lost` counts the voxels that pass the threshold in some runs, but have no signal in another.
    """

    runs: list[np.ndarray]
    scales: list[float]
    mask: np.ndarray
    grid: Grid
    lost: int = 0


def voxel_blocks(series: Series) -> Iterator[tuple[slice, list[np.ndarray]]]:
    """Scaled runs in double precision, a cache's worth of voxels at a time."""
    for start in range(0, series.runs[0].shape[1], VOXELS_AT_ONCE):
        voxels = slice(start, start + VOXELS_AT_ONCE)
        yield (
            voxels,
            [np.multiply(r[:, voxels], s, dtype=float) for r, s in zip(series.runs, series.scales, strict=True)],
        )


def sums_of_squares(values: np.ndarray) -> np.ndarray:
    """Of each column."""
    return np.einsum("ij,ij->j", values, values)


def _global_signal(volume: np.ndarray) -> float:
    values = volume.ravel(order="K")
    bright = values > values.mean() / 8
    return float((values * bright).sum()) / max(int(np.count_nonzero(bright)), 1)


def read_series(
    paths: Sequence[Source],
    *,
    fwhm: float = 0,
    mask: np.ndarray | None = None,
    threshold: float | None = None,
    skip: Sequence[int] | None = None,
    within: np.ndarray | None = None,
    baseline: bool = True,
) -> Series:
    """Read runs onto the first one's grid, without the first `skip` volumes of each.

    A voxel is kept if it is in `mask`, has signal in every run, and is finite and above `threshold` of the global
    signal in every scan. `within` saves memory where only some of those are needed; they may then be none. Runs without
    a `baseline` have no global signal, so they are not scaled.
    """
    images = [open_image(path) for path in paths]
    grid = grid_of(images[0])
    smooth = smoother(grid, fwhm)
    candidates = np.ones(grid.shape, bool) if mask is None else mask.copy()
    if within is not None:
        candidates &= within
    runs: list[np.ndarray] = []
    scales, extremes = [], []
    for path, image, skipped in zip(paths, images, skip or [0] * len(paths), strict=True):
        source = grid_of(image)
        signals = np.empty(image.shape[3] - skipped)
        for scan, stored in enumerate(islice(stream_volumes(path), skipped, None)):
            volume = stored if source.matches(grid) else resample(stored, source, grid, nearest=False, outside=np.nan)
            finite = None if np.isfinite(volume.sum()) else np.isfinite(volume)
            if finite is not None:
                volume = np.where(finite, volume, 0)
            if scan == 0:
                extremes.append(Extremes(volume))
            extremes[-1].add(volume)
            volume = smooth(volume)
            signals[scan] = _global_signal(volume) if baseline else volume.any()
            if signals[scan] <= 0:
                raise InputError(
                    f"Volume {scan + skipped + 1} of {path} holds no signal. Repair the image, or name the run under "
                    "imaging.exclude_runs."
                )
            if scan == 0 and not runs:
                # The first scan already rules out the background, which then takes no memory.
                if threshold is not None:
                    candidates &= volume > threshold * signals[scan]
                positions = stored_positions(candidates)
                kept = np.ones(len(positions), bool)
            if scan == 0:
                runs.append(np.empty((len(signals), len(positions)), np.float32))
            values = volume.ravel(order="F").take(positions, out=runs[-1][scan], mode="wrap")  # "raise" would copy
            if threshold is not None:
                kept &= values > threshold * signals[scan]
            if finite is not None:
                kept &= finite.ravel(order="F")[positions]
        if baseline and extremes[-1].low.sum(dtype=float) < -0.25 * extremes[-1].high.sum(dtype=float):
            raise InputError(
                f"{path} begins like an image of a head, but then varies around zero, so its units are unknown. "
                "Give the run as it was before denoising."
            )
        extremes[-1].as_share_of(float(signals.mean()))
        scales.append(100 / float(signals.mean()) if baseline else 1.0)
    empty = empty_voxels(extremes, baseline)
    lacking = np.logical_or.reduce(empty)
    if baseline:
        lacking |= interrupted_voxels(extremes)
    kept &= ~lacking[candidates]
    if within is None and not kept.any():
        raise InputError(f"No voxel of {paths[0]} and its fellow runs is left after masking. Check the masks.")
    candidates[candidates] = kept
    count = int(kept.sum())
    if count < len(kept):
        for run in runs:
            for row in run:  # in place, where indexing the run would copy it
                row[:count] = row[kept]
    runs = [run[:, :count] for run in runs]
    if fwhm:
        # Smoothing has mixed the gaps' zeros into their neighbours, which shrinks the effects and the global signal.
        for index, loss in enumerate(smoothing_losses(empty, mask, smooth)):
            if loss is None:
                continue
            runs[index] /= 1 - loss[candidates]
            if baseline:
                diluted = smooth(extremes[index].low + extremes[index].high)

                restored = np.divide(diluted, 1 - loss, out=np.zeros_like(diluted), where=~empty[index])
                scales[index] *= _global_signal(diluted) / _global_signal(restored)
    offered = np.logical_or.reduce([run.low > (threshold or 0) for run in extremes])
    return Series(runs, scales, candidates, grid, int((offered & lacking).sum()))
