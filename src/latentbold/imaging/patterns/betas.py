"""One beta per trial: from a model that holds them all (LSA), or from one model each (LSS; Mumford et al. 2012)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from latentbold.imaging.glm.design import Decomposition, Design, task_regressors
from latentbold.imaging.glm.first_level import estimate_noise
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.patterns.single_trials import event_of
from latentbold.imaging.runs.series import Series, voxel_blocks
from latentbold.imaging.runs.timing import Condition


def _estimators(design: Design, whitening: np.ndarray, count: int) -> np.ndarray:
    """The weights on a run's scans that give its first `count` betas; NaN for one that cannot be estimated."""
    parts = Decomposition.of(design, whitening)
    estimable = [parts.can_estimate(unit) for unit in np.eye(count, design.matrix.shape[1])]
    return np.where(np.array(estimable, bool)[:, None], parts.to_betas[:count] @ parts.basis.T @ whitening, np.nan)


def _separate_estimators(design: Design, whitening: np.ndarray, singles: pd.DataFrame, events: pd.Series) -> np.ndarray:
    """`design` has a column per event, from which each trial in turn is taken out and given its own."""
    rows = np.empty(singles.shape[::-1])
    for index, event in enumerate(events):
        matrix = pd.concat([singles.iloc[:, index], design.matrix], axis=1)
        matrix[event] -= singles.iloc[:, index]
        rows[index] = _estimators(replace(design, matrix=matrix), whitening, 1)[0]
    return rows


def trial_columns(
    participant: Participant, name: str, decoding: Decoding, trials: pd.DataFrame
) -> tuple[list[pd.DataFrame], list[Design]]:
    """Per run each trial's regressor, and the design that the noise is estimated under. Neither knows any label."""
    glm: Glm = participant.glms[name]
    singles, tasks = [], []
    # Each trial is a condition here, so a duration of 0 would otherwise give it a scale of its own.
    instant = set(trials["event"][trials["duration"] == 0])
    for run, (acquisition, conditions) in enumerate(
        zip(participant.used, participant.conditions[name], strict=True), 1
    ):
        own = trials[trials["run"] == run]
        each = [
            Condition(f"trial {x.Index}", np.array([x.onset]), np.array([x.duration]), impulses=x.event in instant)
            for x in own.itertuples()
        ]
        single = task_regressors(each, acquisition.timing).reindex(columns=[x.name for x in each], fill_value=0.0)
        others = [condition for condition in conditions if event_of(condition) not in decoding.events]
        modelled = single if decoding.betas == "lsa" else single.T.groupby(own["event"].to_numpy()).sum().T
        singles.append(single)
        tasks.append(pd.concat([modelled, task_regressors(others, acquisition.timing, **glm.options)], axis=1))
    return singles, participant.completed(tasks)


def trial_betas(
    participant: Participant, name: str, decoding: Decoding, trials: pd.DataFrame, series: Series
) -> np.ndarray:
    """Trials by voxels, in the units of the scaled runs. A trial that cannot be estimated is NaN."""
    singles, designs = trial_columns(participant, name, decoding, trials)
    whitening: Sequence[np.ndarray] = estimate_noise(series, designs, ar1=participant.scans.noise == "ar1")[0]
    estimators = []
    for run, (acquisition, single, design) in enumerate(zip(participant.used, singles, designs, strict=True)):
        own, timing = trials[trials["run"] == run + 1], acquisition.timing
        if decoding.betas == "lsa":
            rows = _estimators(design, whitening[run], len(own))
        else:
            rows = _separate_estimators(design, whitening[run], single, own["event"])
        rows[~timing.shows(own["onset"].to_numpy(float), own["duration"].to_numpy(float))] = np.nan
        rows[design.hides(single).to_numpy()] = np.nan
        estimators.append(rows)
    betas = np.empty((len(trials), series.runs[0].shape[1]), np.float32)
    for voxels, runs in voxel_blocks(series):
        betas[:, voxels] = np.vstack([rows @ run for rows, run in zip(estimators, runs, strict=True)])
    return betas
