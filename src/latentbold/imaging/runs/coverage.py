"""Which voxels have signal in each run. It is judged before smoothing, which would fill the gaps."""

from collections.abc import Callable, Sequence

import numpy as np

_FAINT = 0.2
"""Of a voxel's level in another run. Interpolation leaves a little signal outside the field of view."""
_BRIGHT = 0.5
"""Of the global signal. A voxel that falls from there to exactly zero has left the field of view."""


class Extremes:
    """Each voxel's lowest and highest value in one run."""

    def __init__(self, first: np.ndarray) -> None:
        self.low, self.high = first.copy(order="K"), first.copy(order="K")

    def add(self, volume: np.ndarray) -> None:
        np.minimum(self.low, volume, out=self.low)
        np.maximum(self.high, volume, out=self.high)

    def as_share_of(self, global_signal: float) -> None:
        self.low /= global_signal
        self.high /= global_signal


def empty_voxels(runs: Sequence[Extremes], baseline: bool) -> list[np.ndarray]:
    """Per run, the voxels that have no signal at any time."""
    constant = [run.low == run.high for run in runs]
    if not baseline:
        return constant
    usual = np.maximum.reduce([run.low for run in runs])
    return [own | (run.high < _FAINT * usual) for own, run in zip(constant, runs, strict=True)]


def interrupted_voxels(runs: Sequence[Extremes]) -> np.ndarray:
    """Those that have signal in only some volumes of a run."""
    return np.logical_or.reduce([(run.low == 0) & (run.high > _BRIGHT) for run in runs])


def smoothing_losses(
    empty: Sequence[np.ndarray], mask: np.ndarray | None, smooth: Callable[[np.ndarray], np.ndarray]
) -> list[np.ndarray | None]:
    """Per run, the share of each voxel's smoothed signal that gaps took; None where the run has no gap.

    A gap is empty, although it lies in the brain mask or has signal in another run.
    """
    expected = ~np.logical_and.reduce(empty)
    if mask is not None:
        expected |= mask
    gaps = [own & expected for own in empty]
    if not any(own.any() for own in gaps):
        return [None] * len(gaps)
    whole = np.maximum(smooth(np.asfortranarray(expected, np.float32)), np.finfo(np.float32).tiny)
    return [smooth(np.asfortranarray(own, np.float32)) / whole if own.any() else None for own in gaps]
