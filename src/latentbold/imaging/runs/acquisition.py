"""One run with its timing, events and confounds, read and checked."""

import fnmatch
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.ids import id_key
from latentbold.core.tables.reader import read_table
from latentbold.imaging.runs.bids import Run, entity_columns, require_content
from latentbold.imaging.runs.confounds import UNSTEADY, motion_summary, over_limit, read_confounds, select_confounds
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.timing import Timing, cosines
from latentbold.imaging.space.images import Grid, grid_of, open_image
from latentbold.imaging.space.in_memory import InMemory, Source

MAX_VOLUMES = 5000
MAX_VALUES = 4 * 10**10
"""In one participant's images. About a quarter lie in the brain, and a job holds those: 40 GB."""
_LEAVE_OUT = "name the run under imaging.exclude_runs"
_ABORTED = 0.25
"""Of the participant's longest run. Runs weigh alike in a contrast, so one that is shorter would mostly add noise."""
_LEAST_FREE = 10
"""Degrees of freedom that a run's confounds and filter must leave, for the task and for estimating the noise."""


@dataclass(frozen=True, eq=False)
class Acquisition:
    """A run ready to be modelled. `skip` volumes of its file are not used; `left_out` says why none are.

    `added` holds the columns that its events gained from the file's name. `renumbered` holds those of their own that
    give another run or session than the name does, with the name's label.
    """

    run: Run
    grid: Grid
    timing: Timing
    skip: int
    events: pd.DataFrame
    confounds: pd.DataFrame | None
    motion: dict[str, float]
    notes: list[str]
    left_out: str | None
    added: dict[str, str] = field(default_factory=dict)
    renumbered: dict[str, str] = field(default_factory=dict)

    @property
    def confound_count(self) -> int:
        return 0 if self.confounds is None else self.confounds.shape[1]

    @property
    def unsteady_count(self) -> int:
        return 0 if self.confounds is None else len(fnmatch.filter(self.confounds.columns, UNSTEADY))


def repetition_time(run: Run) -> float:
    metadata = run.metadata()
    if "VolumeTiming" in metadata:
        raise InputError(f"The sidecar of {run.bold} gives VolumeTiming, but only evenly spaced volumes are modelled.")
    tr = metadata.get("RepetitionTime")
    if not isinstance(tr, int | float) or not 0 < tr < 100:
        raise InputError(f"{run.bold} needs RepetitionTime, in seconds, in a JSON sidecar; found {tr!r}.")
    return tr


def _acquisition_time(run: Run, metadata: Mapping[str, Any], tr: float) -> float:
    """The seconds that one volume takes. In sparse imaging, a pause follows before the next."""
    for key in ("DelayTime", "AcquisitionDuration"):
        if (given := metadata.get(key)) is None:
            continue
        if key == "AcquisitionDuration" and isinstance(given, int | float) and given >= tr:
            continue  # some converters write the whole run's length here
        if not isinstance(given, int | float) or not 0 <= given < tr:
            raise InputError(f"{run.name}: {key} is {given!r}, but must be in seconds and under the TR of {tr:g}.")
        return tr - given if key == "DelayTime" else given
    given = metadata.get("SliceTiming")
    starts = sorted({x for x in given if isinstance(x, int | float)}) if isinstance(given, list) else []
    taken = starts[-1] + starts[1] - starts[0] if len(starts) > 1 else tr
    # Slice times are rounded, so only a clear gap counts as a pause.
    return taken if 0 < taken < 0.9 * tr else tr


def _timing(run: Run, header: Mapping, scans: Scans, volumes: int, notes: list[str]) -> Timing:
    metadata, tr = run.metadata(), repetition_time(run)
    in_header = float(header["pixdim"][4]) / {16: 1e3, 24: 1e6}.get(int(header["xyzt_units"]) & 56, 1)
    if abs(in_header - tr) > 1e-3:
        notes.append(f"The header gives a TR of {in_header:g} s; the sidecar's {tr:g} s was used.")
    sampled_at = metadata.get("StartTime") if scans.sampling_time is None else scans.sampling_time
    if sampled_at is None:
        sampled_at = Timing.spm(volumes, _acquisition_time(run, metadata, tr)).sampled_at
    if not isinstance(sampled_at, int | float) or not 0 <= sampled_at <= tr:
        raise InputError(f"{run.name}: StartTime or sampling_time is {sampled_at!r}, but must be 0 to {tr:g} seconds.")
    return Timing(volumes, tr, sampled_at)


def _read_events(source: Source) -> pd.DataFrame:
    if isinstance(source, InMemory):
        return source.content
    require_content(source, "events file")
    return read_table(source, bids=True)


def _without_events(events: pd.DataFrame) -> str | None:
    if events.empty:
        return "its events file has no rows"
    return "its events file has no onset" if "onset" in events and events["onset"].isna().all() else None


def _renumbered(events: pd.DataFrame, named: Mapping[str, str]) -> dict[str, str]:
    own = {name: set(map(id_key, events[name].dropna().unique())) for name in ("session", "run") if name in events}
    return {name: named[name] for name, keys in own.items() if name in named and keys - {id_key(named[name])}}


def acquisition_of(run: Run, scans: Scans) -> Acquisition:
    image = open_image(run.bold)
    if len(image.shape) != 4 or not scans.dummy_volumes + 2 < image.shape[3] <= MAX_VOLUMES:
        raise InputError(
            f"{run.bold} has the shape {image.shape}, but a run is 4-D with {scans.dummy_volumes + 3} to "
            f"{MAX_VOLUMES} volumes. If the scan was aborted, {_LEAVE_OUT}."
        )
    if not run.events:
        raise InputError(f"{run.name} has no events file in {scans.bids}. Add it, or {_LEAVE_OUT}.")
    wanted = scans.wanted_confounds
    if wanted and not run.confounds:
        raise InputError(
            f"{run.bold} has no desc-confounds_timeseries.tsv beside it. If fMRIPrep did not finish, run it again or "
            f"{_LEAVE_OUT}. To model no confounds, set `confounds: []`."
        )
    volumes, dummies = image.shape[3], scans.dummy_volumes
    skip, confounds, motion = dummies, None, {}
    if run.confounds:
        table = read_confounds(run.confounds, wanted)
        if len(table) not in (volumes, volumes + dummies):
            raise InputError(
                f"{run.name} has {volumes} volumes but {len(table)} rows in {run.confounds}. If volumes were cut "
                "from the start of the image, give their number as imaging.dummy_volumes."
            )
        skip -= len(table) - volumes
        confounds, motion = select_confounds(table, wanted, scans, dummies), motion_summary(table, dummies)
    notes: list[str] = []
    timing = _timing(run, image.header, scans, volumes - skip, notes)
    events, named = _read_events(run.events), entity_columns(run.entities)
    left_out = _without_events(events) or over_limit(motion, scans.motion_limit, run.name)
    added, renumbered = {name: x for name, x in named.items() if name not in events}, _renumbered(events, named)
    events = events.assign(**{name: int(x) if x.isdecimal() else x for name, x in added.items()})
    return Acquisition(run, grid_of(image), timing, skip, events, confounds, motion, notes, left_out, added, renumbered)


def _unless_aborted(own: Acquisition, longest: float) -> Acquisition:
    if own.left_out or own.timing.seconds >= _ABORTED * longest or "onset" not in own.events:
        return own
    late = pd.to_numeric(own.events["onset"], errors="coerce") >= own.timing.seconds
    return replace(own, left_out="its scan ends before most of its events") if late.mean() > 0.5 else own


def _unless_used_up(own: Acquisition, high_pass: float | None) -> Acquisition:
    scans = own.timing.scans
    if own.left_out or scans - own.timing.drifts(high_pass) - own.confound_count - 1 >= _LEAST_FREE:
        return own
    # Confounds may repeat each other, as `scrub` and fMRIPrep's outliers do, so it is their rank that counts.
    nuisance = cosines(scans, range(own.timing.drifts(high_pass) + 1))
    if own.confounds is not None:
        centred = (own.confounds - own.confounds.mean()).to_numpy(float)
        nuisance = np.column_stack([nuisance, centred / np.linalg.norm(centred, axis=0).clip(1e-300)])
    free = scans - np.linalg.matrix_rank(nuisance, rtol=1e-8)
    reason = f"its confounds and filter leave under {_LEAST_FREE} degrees of freedom ({free} of {scans})"
    return replace(own, left_out=reason) if free < _LEAST_FREE else own


def acquisitions_of(runs: Sequence[Run], scans: Scans) -> list[Acquisition]:
    """Read and check what describes one participant's runs."""
    acquisitions = [acquisition_of(run, scans) for run in runs]
    if (values := sum(math.prod(own.grid.shape) * own.timing.scans for own in acquisitions)) > MAX_VALUES:
        raise InputError(
            f"The runs of sub-{runs[0].entities['sub']} hold {values:,} values, over the limit of {MAX_VALUES:,}. "
            "Take fewer runs, or larger voxels, with imaging.select."
        )
    longest = max((own.timing.seconds for own in acquisitions), default=0)
    return [_unless_used_up(_unless_aborted(own, longest), scans.high_pass) for own in acquisitions]
