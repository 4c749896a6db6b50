"""One participant's runs under some models: their conditions and designs, and the way to their voxels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import fold
from latentbold.imaging.glm.design import Design, residual_df, run_design, task_regressors
from latentbold.imaging.glm.events import Count, RunEvents, conditions_in
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.runs.acquisition import Acquisition, acquisitions_of
from latentbold.imaging.runs.bids import Run
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.timing import Condition
from latentbold.imaging.runs.trials import Trials
from latentbold.imaging.runs.voxel_checks import PERCENT, glimpse
from latentbold.imaging.space.images import Grid, read_mask

if TYPE_CHECKING:
    from latentbold.imaging.runs.series import Series

SPM_MASK_THRESHOLD = 0.8
_LEAST_DF = 2
"""In each run, since each has a noise model of its own."""


@dataclass(frozen=True, eq=False)
class Participant:
    """`conditions` holds, per model, the conditions of each `used` run, and `counts` what became of its events."""

    scans: Scans
    glms: Mapping[str, Glm]
    acquisitions: list[Acquisition]
    conditions: dict[str, list[list[Condition]]]
    counts: dict[str, list[list[Count]]] = field(default_factory=dict)

    @property
    def subject(self) -> str:
        return self.acquisitions[0].run.entities["sub"]

    @property
    def grid(self) -> Grid:
        return (self.used or self.acquisitions)[0].grid

    @property
    def used(self) -> list[Acquisition]:
        return [acquisition for acquisition in self.acquisitions if not acquisition.left_out]

    @cached_property
    def unit(self) -> str:
        """Of the effects. `check_images` sees to it that all runs agree."""
        return glimpse(self.acquisitions[0].run.bold).unit

    def completed(self, tasks: Iterable[pd.DataFrame]) -> list[Design]:
        """Any task columns, one table per used run, as designs with the run's confounds and filter."""
        pairs = zip(tasks, self.used, strict=True)
        designs = [run_design(task, run.confounds, run.timing, self.scans.high_pass) for task, run in pairs]
        for own, design in zip(self.used, designs, strict=True):
            if residual_df([design]) < _LEAST_DF:
                raise InputError(
                    f"{own.run.name}: the model has as many regressors as scans. Use fewer, or name the run under "
                    "imaging.exclude_runs."
                )
        return designs

    def regressors(self, name: str) -> list[pd.DataFrame]:
        """A model's task columns in each used run."""
        pairs = zip(self.conditions[name], self.used, strict=True)
        return [task_regressors(own, run.timing, **self.glms[name].options) for own, run in pairs]

    def surely_fits(self, columns: Iterable[int]) -> bool:
        """Whether `completed` will accept this many task columns in each used run, even if all are independent."""
        free = [
            own.timing.scans - own.timing.drifts(self.scans.high_pass) - own.confound_count - 1 - count
            for own, count in zip(self.used, columns, strict=True)
        ]
        return all(count >= _LEAST_DF for count in free)

    def designs(self, name: str) -> list[Design]:
        return self.completed(self.regressors(name))

    def brain_masks(self) -> list[np.ndarray | None]:
        return [read_mask(own.run.mask, self.grid) if own.run.mask else None for own in self.used]

    def read(self, fwhm: float, within: np.ndarray | None = None) -> "Series":
        """The used runs' voxels, within the intersection of their brain masks."""
        from latentbold.imaging.runs.series import read_series

        masks = [mask for mask in self.brain_masks() if mask is not None]
        threshold, baseline = self.scans.mask_threshold, self.unit == PERCENT
        if not baseline:
            threshold = None
        elif threshold is None and not masks:
            threshold = SPM_MASK_THRESHOLD
        return read_series(
            [own.run.bold for own in self.used],
            fwhm=fwhm,
            mask=np.logical_and.reduce(masks) if masks else None,
            threshold=threshold,
            skip=[own.skip for own in self.used],
            within=within,
            baseline=baseline,
        )


def mostly_instant(condition: Condition) -> bool:
    return bool(np.mean(condition.durations == 0) > 0.5)


def _on_one_scale(runs: list[list[Condition]]) -> list[list[Condition]]:
    """SPM decides in each run whether a regressor consists of impulses. Here, one such run decides it for all."""
    impulses = {condition.name for run in runs for condition in run if mostly_instant(condition)}
    return [[replace(own, impulses=True) if own.name in impulses else own for own in run] for run in runs]


def _events_of(acquisitions: Sequence[Acquisition], scans: Scans, tasks: set[str]) -> dict[Acquisition, RunEvents]:
    """Of the runs that are still in. `tasks` are the values in the trial table's column `task`."""
    longest = max(own.timing.seconds + scans.dummy_volumes * own.timing.tr for own in acquisitions)
    found = {}
    for own in (own for own in acquisitions if not own.left_out):
        # Where that column means something else than the file names' task, it is the one that expressions name.
        hidden = tasks and "task" in own.added and fold(own.added["task"]) not in tasks
        events = own.events.drop(columns="task") if hidden and "task" not in (scans.join or {}).values() else own.events
        shift, subject = scans.dummy_volumes * own.timing.tr, own.run.entities["sub"]
        found[own] = RunEvents(events, own.timing, shift, subject, longest, own.renumbered)
    return found


def participants_from(
    acquired: Sequence[Sequence[Acquisition]],
    scans: Scans,
    glms: Mapping[str, Glm],
    trials: pd.DataFrame | None = None,
    recoded: Iterable[str] = (),
) -> list[Participant]:
    """Apply models to each participant's acquisitions. `trials` is the study's table; see `Trials` for `recoded`."""
    tasks = set(map(fold, trials["task"].dropna().unique())) if trials is not None and "task" in trials else set()
    events = {run: own for runs in acquired for run, own in _events_of(runs, scans, tasks).items()}
    table = None if trials is None else Trials(trials, scans.join, tuple(recoded))
    found = dict(zip(events, conditions_in(glms, list(events.values()), table), strict=True))
    participants = []
    for own in acquired:
        unjoined = [run for run in own if run in found and found[run] is None]
        marked = [
            replace(run, left_out="the trial table has no rows for it") if run in unjoined else run for run in own
        ]
        kept = [modelled for run in own if (modelled := found.get(run))]
        conditions = {name: _on_one_scale([run[name].conditions for run in kept]) for name in glms}
        counts = {name: [run[name].counts for run in kept] for name in glms}
        participants.append(Participant(scans, glms, marked, conditions, counts))
    return participants


def load_participant(
    runs: Sequence[Run],
    scans: Scans,
    glms: Mapping[str, Glm],
    trials: pd.DataFrame | None = None,
    recoded: Iterable[str] = (),
) -> Participant:
    """Check and prepare one participant's runs."""
    return participants_from([acquisitions_of(runs, scans)], scans, glms, trials, recoded)[0]
