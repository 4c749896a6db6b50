"""Every transform of one participant, from each volume to the template, and the verdict on them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.imaging.preprocessing.ants import Ants
from latentbold.imaging.preprocessing.confounds import unsteady_volumes
from latentbold.imaging.preprocessing.inputs import RawRun
from latentbold.imaging.preprocessing.interpolation import Spline, points_of
from latentbold.imaging.preprocessing.realignment import realign, typical_volume
from latentbold.imaging.preprocessing.registration import Image, Normalization, coregister, normalize, unbiased
from latentbold.imaging.space.images import Grid, open_image, read_volume, stream_volumes
from latentbold.imaging.space.volumes import as_ras

Progress = Callable[[list[int]], Iterable[int]]
LEAST_MATCH = {"run to run": 0.5, "EPI to T1": 0.2, "T1 to template": 0.3, "EPI to template": 0.2}
STRETCH = (0.6, 1.3)
"""The range of a human brain's length along any axis, as a share of the template's."""
_AVERAGED = 40


@dataclass(frozen=True, eq=False)
class RealignedRun:
    """`motion` takes points of `mean` to each volume. The first `skip` volumes are unsteady or declared dummies."""

    raw: RawRun
    mean: Image
    motion: np.ndarray
    unsteady: int
    skip: int


@dataclass(frozen=True, eq=False)
class Alignment:
    """`anatomy` is the T1, or else the first run's mean; `to_runs` takes its points to those of each run's mean."""

    runs: list[RealignedRun]
    anatomy: Image
    has_t1: bool
    to_runs: list[np.ndarray]
    normalization: Normalization
    checks: pd.DataFrame


def read_run(raw: RawRun) -> np.ndarray:
    """The whole run, as stored, with 0 for any value that is not finite."""
    run = np.empty(open_image(raw.run.bold).shape, np.float32, order="F")
    for scan, volume in enumerate(stream_volumes(raw.run.bold)):
        run[..., scan] = _checked(volume, f"Volume {scan + 1} of {raw.run.bold}")
    return run


def _checked(volume: np.ndarray, name: str) -> np.ndarray:
    volume = np.nan_to_num(volume, copy=False, posinf=0, neginf=0)
    if not volume.max() > volume.mean() > 0:
        raise InputError(f"{name} is blank, or is not a magnitude image. Repair it, or leave it out.")
    return volume


def realign_run(ants: Ants, raw: RawRun, dummy_volumes: int, progress: Progress = iter) -> RealignedRun:
    run, grid = as_ras(read_run(raw), raw.grid)
    unsteady = unsteady_volumes(run)
    skip = max(unsteady, dummy_volumes)
    motion = realign(ants, run, grid, typical_volume(run, skip), progress)
    scans, points = range(skip, run.shape[3], max(1, run.shape[3] // _AVERAGED)), points_of(grid)
    mean = sum(Spline(run[..., scan], grid)(points, motion[scan]) for scan in scans) / len(scans)
    return RealignedRun(raw, Image(np.reshape(mean, grid.shape), grid), motion, unsteady, skip)


def _read_t1(path: Path) -> Image:
    volume, grid = read_volume(path)
    return Image(*as_ras(_checked(volume, str(path)), Grid(grid.shape, grid.affine)))


def align(
    ants: Ants,
    raws: Sequence[RawRun],
    t1: Path | None,
    voxel_size: float,
    dummy_volumes: int,
    progress: Progress = iter,
) -> Alignment:
    anatomy = unbiased(ants, _read_t1(t1).coarsened(2)) if t1 else None
    runs = [realign_run(ants, raw, dummy_volumes, progress) for raw in raws]
    first, to_runs, matches = unbiased(ants, runs[0].mean), [np.eye(4)], []
    for run in runs[1:]:
        matrix, match = coregister(ants, first, unbiased(ants, run.mean))
        to_runs.append(matrix)
        matches.append(("run to run", run.raw.run.name, match))
    if t1 and anatomy:
        to_t1, match = coregister(ants, first, anatomy)
        to_runs = [matrix @ np.linalg.inv(to_t1) for matrix in to_runs]
        matches.append(("EPI to T1", t1.name, match))
    normalization = normalize(ants, anatomy or first, min(max(voxel_size, 2), 4))
    source = t1.name if t1 else raws[0].run.name
    matches.append(("T1 to template" if t1 else "EPI to template", source, normalization.match))
    rows = [(step, image, "match", value, LEAST_MATCH[step], 1.0) for step, image, value in matches]
    for measure, value in (
        ("least stretch", normalization.stretch.min()),
        ("most stretch", normalization.stretch.max()),
    ):
        rows.append((matches[-1][0], source, measure, value, *STRETCH))
    checks = pd.DataFrame(rows, columns=["step", "image", "measure", "value", "low", "high"])
    checks["passed"] = checks["value"].round(4).between(checks["low"], checks["high"])
    return Alignment(runs, anatomy or first, bool(t1), to_runs, normalization, checks)


def failures(checks: pd.DataFrame) -> list[str]:
    return [
        f"{row.step} ({row.image}) has a {row.measure} of {row.value:.2f}, outside {row.low:g} to {row.high:g}"
        for row in checks[~checks["passed"]].itertuples()
    ]
