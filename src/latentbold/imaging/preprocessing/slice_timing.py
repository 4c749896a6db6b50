"""Slice-timing correction by a Fourier phase shift, as SPM does it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from latentbold.core.errors import InputError


@dataclass(frozen=True, eq=False)
class SliceTimes:
    """Seconds into the volume at which each slice along `axis` was acquired."""

    times: np.ndarray
    axis: int

    @property
    def middle(self) -> float:
        """The time to which slices are moved, as in fMRIPrep: no slice then moves by more than half a TR."""
        return round(float(self.times.min() + self.times.max()) / 2, 4)


def slice_times(metadata: Mapping[str, Any], image: Any, tr: float) -> SliceTimes | None:
    """What a run's sidecars say, checked against its image; None if they give no times."""
    given, name = metadata.get("SliceTiming"), image.get_filename()
    if given in (None, []) or metadata.get("SliceTimingCorrected") is True:
        return None
    in_header = image.header.get_dim_info()[2]
    direction = metadata.get("SliceEncodingDirection", "ijk"[2 if in_header is None else in_header])
    if direction not in ("i", "j", "k", "i-", "j-", "k-"):
        raise InputError(f"{name}: SliceEncodingDirection is {direction!r}, but must be i, j, k, i-, j- or k-.")
    axis = "ijk".index(direction[0])
    if not isinstance(given, list) or not all(isinstance(time, int | float) for time in given):
        raise InputError(f"{name}: SliceTiming in its sidecar must be a list of numbers, one per slice.")
    if len(given) != image.shape[axis]:
        raise InputError(
            f"{name} has {image.shape[axis]} slices along its axis {direction[0]}, but SliceTiming lists "
            f"{len(given)}. Correct the sidecar, or name the slices' axis in its SliceEncodingDirection."
        )
    times = np.array(given, float)
    if not ((times >= 0) & (times < tr)).all():
        raise InputError(
            f"{name}: SliceTiming runs from {times.min():g} to {times.max():g}, but must lie within the "
            f"RepetitionTime of {tr:g} s. Give it in seconds, not in milliseconds or as an order."
        )
    return SliceTimes(times[::-1] if direction.endswith("-") else times, axis)


def correct_slice_timing(run: np.ndarray, slices: SliceTimes, reference: float, tr: float) -> None:
    """Shift every slice of a 4-D run, in place, to what it would hold at `reference` seconds into the volume."""
    scans = run.shape[3]
    padded = 2 ** scans.bit_length()
    # A line from the last value back to the first closes the series, which the transform takes to be periodic.
    ramp = np.linspace(0, 1, padded - scans)
    for plane, time in zip(np.moveaxis(run, slices.axis, 0), slices.times, strict=True):
        series = np.concatenate([plane, plane[..., -1:] * (1 - ramp) + plane[..., :1] * ramp], axis=-1)
        phase = np.exp(-2j * np.pi * np.fft.rfftfreq(padded) * (time - reference) / tr)
        plane[...] = np.fft.irfft(np.fft.rfft(series) * phase, padded)[..., :scans]
