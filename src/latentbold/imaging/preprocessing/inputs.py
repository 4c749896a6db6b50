"""A participant's raw scans, and all that can be checked of them before any job starts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import filter as matching
from pathlib import Path
from typing import Any

import numpy as np

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.tables.ids import id_key, sorted_ids
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.imaging.preprocessing.slice_timing import SliceTimes, slice_times
from latentbold.imaging.runs.acquisition import MAX_VOLUMES, repetition_time
from latentbold.imaging.runs.bids import Found, Run, find_runs
from latentbold.imaging.runs.confounds import MOTION, STRATEGIES
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.voxel_checks import require_whole
from latentbold.imaging.space.images import Grid, grid_of, open_image, open_volume
from latentbold.imaging.space.template import SPACE

MAX_VALUES = 2**31
"""In one run, which slice timing must hold in memory: 8 GB."""
COMPONENTS = 20
_MIN_SLICES = 8
_CONFOUNDS = [
    *(*MOTION, "framewise_displacement", "global_signal", "white_matter", "csf", "dvars", "cosine00"),
    "non_steady_state_outlier00",
    *(f"a_comp_cor_{index:02d}" for index in range(COMPONENTS)),
]


@dataclass(frozen=True, eq=False)
class RawRun:
    run: Run
    grid: Grid
    tr: float
    slices: SliceTimes | None


def as_raw[S: Scans](scans: S) -> S:
    """The settings that find and check the raw runs, which have no space and no confounds yet."""
    select = {key: values for key, values in scans.select.items() if key != "space"}
    update = {"derivatives": "none", "confounds": [], "select": select, "motion_limit": Scans().motion_limit}
    return scans.model_copy(update=update)


def find_raw_runs(scans: Scans, exclude: Iterable[str]) -> Found:
    """The raw runs, with the selection that will find their preprocessed forms."""
    found = find_runs(as_raw(scans), exclude=exclude)
    return replace(found, select=found.select | {"space": [SPACE]})


def find_t1(runs: Sequence[Run]) -> Path | None:
    """The participant's first T1, from the first run's session if that has one."""
    session = runs[0].files[0].parents[1]
    home = session.parent if session.name.startswith("ses-") else session
    for folder in (session / "anat", home / "anat", *sorted(home.glob("ses-*/anat"))):
        names = [path.name for pattern in ("sub-*_T1w.nii", "sub-*_T1w.nii.gz") for path in folder.glob(pattern)]
        if names := [name for name in names if "_part-" not in name or "_part-mag_" in name]:
            return folder / sorted_ids(names)[0]
    return None


def _head_grid(image: Any) -> Grid:
    grid, name = grid_of(image), image.get_filename()
    if min(grid.shape) < _MIN_SLICES or grid.zooms.max() > 12 or max(grid.zooms * grid.shape) < 100:
        raise InputError(
            f"{name} has {' x '.join(map(str, grid.shape))} voxels of {listing(grid.zooms.round(2))} mm, which cannot "
            f"be registered: it takes a human head in at least {_MIN_SLICES} slices of up to 12 mm. "
            "If the images need no preprocessing, set `imaging.derivatives: none`."
        )
    axes = grid.affine[:3, :3] / grid.zooms
    if not np.allclose(axes.T @ axes, np.eye(3), atol=1e-3):
        raise InputError(f"The axes of {name} are sheared, so another tool has registered it. Give the raw scan.")
    return grid


def raw_run(run: Run, settings: Preprocessing, dummy_volumes: int) -> RawRun:
    image, tr = open_image(run.bold), repetition_time(run)
    if len(image.shape) != 4 or not dummy_volumes + 10 <= image.shape[3] <= MAX_VOLUMES:
        raise InputError(
            f"{run.bold} has the shape {image.shape}, but a run has 10 to {MAX_VOLUMES} volumes in use. "
            "If the scan was aborted, name the run under imaging.exclude_runs."
        )
    if np.prod(image.shape, dtype=float) > MAX_VALUES:
        raise InputError(f"{run.bold} has the shape {image.shape}, over the limit of {MAX_VALUES:,} values in a run.")
    return RawRun(run, _head_grid(image), tr, slice_times(run.metadata(), image, tr) if settings.slice_timing else None)


def check_settings(scans: Scans, settings: Preprocessing, subjects: Iterable[str]) -> None:
    """The later stages must ask only for what will be written."""
    if scans.select.get("space", [SPACE]) != [SPACE]:
        raise InputError(f"imaging.select.space: raw scans are modelled in {SPACE}. Remove the key.")
    for name in scans.wanted_confounds:
        if name not in STRATEGIES and not matching(_CONFOUNDS, name):
            raise unknown("confound", name, [*STRATEGIES, *_CONFOUNDS], "imaging.confounds, for raw scans")
    if "compcor" in scans.wanted_confounds and scans.compcor_components > COMPONENTS:
        raise InputError(f"imaging.compcor_components: raw scans give at most {COMPONENTS}.")
    known = {id_key(label): label for label in subjects}
    for label in (label for label in settings.accept if id_key(label) not in known):
        raise unknown("participant", label, known.values(), "imaging.preprocessing.accept")


def check_scans(found: Found, t1s: Mapping[str, Path | None], settings: Preprocessing, dummy_volumes: int) -> None:
    for run in (run for runs in found.runs.values() for run in runs):
        raw_run(run, settings, dummy_volumes)
        require_whole(run.bold)
    for path in filter(None, t1s.values()):
        _head_grid(open_volume(path))
        require_whole(path)
