"""Simulated scans with known truth, written as a BIDS data set with derivatives in fMRIPrep's layout."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import ndimage

from latentbold.core.results import write_result
from latentbold.imaging.runs.confounds import MOTION, framewise_displacement
from latentbold.imaging.runs.names import describe_dataset
from latentbold.imaging.runs.timing import cosines
from latentbold.imaging.space.images import Grid, stored_positions, write_image
from latentbold.imaging.space.smoothing import smoother
from latentbold.imaging.space.template import SPACE
from latentbold.simulate.bold_anatomy import template
from latentbold.simulate.bold_events import TASK, responses, timed_events
from latentbold.simulate.bold_settings import Bold
from latentbold.simulate.raw import Scanner

_DRIFTS = 3
_MOTION_STEP = np.repeat([0.015, 0.0003], 3)  # mm and radians per volume


@dataclass(frozen=True, eq=False)
class Head:
    """What all participants share. `baseline`, and each row of `blobs` and `slopes`, has a value per mask voxel."""

    mask: np.ndarray
    grid: Grid
    baseline: np.ndarray
    blobs: np.ndarray
    slopes: np.ndarray

    @classmethod
    def of(cls, bold: Bold) -> Self:
        image, mask, grid = template(bold.voxel_size)
        points = grid.millimetres(np.argwhere(mask))
        blobs = [0.5 ** ((2 * np.linalg.norm(points - e.at, axis=1) / e.fwhm) ** 2) for e in bold.effects.values()]
        # Percent per mm: what realignment leaves of motion is strongest at edges.
        gradients = np.gradient(ndimage.gaussian_filter(image, 4 / bold.voxel_size), bold.voxel_size)
        slopes = np.array([25 * gradient[mask] / image[mask] for gradient in gradients])
        return cls(mask, grid, image[mask], np.reshape(blobs, (-1, len(points))), slopes)

    def with_patterns(self, bold: Bold, rng: np.random.Generator) -> Self:
        """One participant's head, in which each blob of a pattern has its own random weights."""
        blobs = self.blobs.copy()
        for blob, effect in zip(blobs, bold.effects.values(), strict=True):
            if effect.pattern and blob.any():
                weights = rng.standard_normal(len(blob))
                blob *= weights - np.average(weights, weights=blob)
        return replace(self, blobs=blobs)

    def fields(self, count: int, fwhm: float, rng: np.random.Generator) -> np.ndarray:
        """Independent smooth Gaussian fields of variance 1, as rows."""
        smooth, shape = smoother(self.grid, fwhm), self.grid.shape
        impulse = np.zeros(shape, np.float32)
        impulse[tuple(length // 2 for length in shape)] = 1
        positions = stored_positions(self.mask)
        fields = np.empty((count, len(positions)), np.float32)
        for index in range(count):
            fields[index] = smooth(rng.standard_normal(shape[::-1], np.float32).T).ravel(order="F")[positions]
        fields /= np.linalg.norm(smooth(impulse))
        return fields


def scans(head: Head, evoked: np.ndarray, motion: np.ndarray, bold: Bold, rng: np.random.Generator) -> np.ndarray:
    """A 4-D run: the `evoked` responses (scans by effects), drift, traces of motion, and smooth AR(1) noise."""
    count = len(evoked)
    drift = bold.drift * cosines(count, range(1, _DRIFTS + 1)) * np.sqrt(count / _DRIFTS)
    courses = np.hstack([evoked, drift, motion[:, :3]]).astype(np.float32)
    places = np.vstack([head.blobs, head.fields(_DRIFTS, 30, rng), head.slopes]).astype(np.float32)
    places[np.abs(places) < 1e-6] = 0  # the blobs' far tails would be slow subnormal numbers
    innovations, rho = head.fields(count + 1, bold.noise_fwhm, rng), bold.autocorrelation
    volumes, noise = np.zeros((*head.grid.shape, count), np.int16, order="F"), innovations[-1]
    positions = stored_positions(head.mask)
    for scan, volume in enumerate(volumes.reshape(-1, count, order="F").T):
        noise = rho * noise + (1 - rho**2) ** 0.5 * innovations[scan]
        percent = courses[scan] @ places + bold.noise * noise
        volume[positions] = np.rint(head.baseline * (1 + percent / 100))
    return volumes


def _write_json(path: Path, content: Mapping[str, object]) -> None:
    path.write_text(json.dumps(content, indent=1), encoding="utf-8")


def start_dataset(root: Path, subjects: list[str], bold: Bold) -> None:
    """The files at the top of the data set and of its derivatives."""
    describe_dataset(root, "Simulated study", "raw")
    if not bold.raw:
        describe_dataset(root / "derivatives/fmriprep", "Simulated study, as if preprocessed", "derivative")
    _write_json(root / f"task-{TASK}_bold.json", {"TaskName": TASK, "RepetitionTime": bold.tr})
    write_result(pd.DataFrame({"participant_id": [f"sub-{x}" for x in subjects]}), root / "participants.tsv", True)


def write_participant(
    root: Path, trials: pd.DataFrame, weights: pd.DataFrame, head: Head, bold: Bold, rng: np.random.Generator
) -> None:
    """One participant's runs. `weights` holds the size of each trial's response, per effect."""
    subject = trials["subject"].iloc[0]
    raw, derived = (folder / f"sub-{subject}/func" for folder in (root, root / "derivatives/fmriprep"))
    raw.mkdir(parents=True, exist_ok=True)
    scanner = Scanner(root, subject, bold, rng) if bold.raw else None
    if scanner:
        scanner.write_anatomy()
    restlessness, head = rng.lognormal(0, 0.4), head.with_patterns(bold, rng)
    for run, own in trials.groupby("run"):
        stem = f"sub-{subject}_task-{TASK}_run-{run}"
        events, timing = timed_events(own, bold, rng)
        steps = rng.standard_t(5, (timing.scans, len(MOTION))) * _MOTION_STEP * restlessness
        motion = pd.DataFrame(steps.cumsum(axis=0), columns=MOTION)
        traces = np.zeros(motion.shape) if scanner else motion.to_numpy()  # in raw scans the head itself moves
        volumes = scans(head, responses(events, weights.loc[own.index], bold, timing, rng), traces, bold, rng)
        write_result(events, raw / f"{stem}_events.tsv", True)
        if scanner:
            changes = volumes[head.mask] / head.baseline[:, None] - 1
            scanner.write_run(stem, changes, head.mask, head.grid, motion.to_numpy(), timing.sampled_at)
            continue
        image = derived / f"{stem}_space-{SPACE}_desc-preproc_bold.nii.gz"
        write_image(image, volumes, head.grid, "simulated", tr=bold.tr)
        write_image(derived / f"{stem}_space-{SPACE}_desc-brain_mask.nii.gz", head.mask, head.grid, "simulated")
        sidecar = {"RepetitionTime": bold.tr, "SliceTimingCorrected": True, "StartTime": timing.sampled_at}
        _write_json(image.with_name(image.name.replace(".nii.gz", ".json")), sidecar)
        confounds = motion.assign(framewise_displacement=framewise_displacement(motion))
        write_result(confounds, derived / f"{stem}_desc-confounds_timeseries.tsv")
        # The scans need no preprocessing, so the raw image is the same file.
        (raw / f"{stem}_bold.nii.gz").symlink_to(os.path.relpath(image, raw))


def planted(bold: Bold, amplitudes: pd.DataFrame) -> pd.DataFrame:
    """The truth: each effect's place, and its amplitude in each participant."""
    rows = [
        {"effect": name, **dict(zip("xyz", effect.at, strict=True)), "fwhm": effect.fwhm}
        | {"subject": subject, "amplitude": amplitude}
        for name, effect in bold.effects.items()
        for subject, amplitude in amplitudes[name].items()
    ]
    return pd.DataFrame(rows, columns=["effect", "x", "y", "z", "fwhm", "subject", "amplitude"])
