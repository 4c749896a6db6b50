"""A participant's decoding, from single-trial betas to score maps and regions' scores, all in the runs' own space."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from latentbold.imaging.glm.events import NOT_SELECTED
from latentbold.imaging.glm.map_writer import MapWriter
from latentbold.imaging.patterns.betas import trial_betas
from latentbold.imaging.patterns.columns import SCORE_COLUMNS
from latentbold.imaging.patterns.searchlight import Machine, Spheres
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.patterns.single_trials import NO_FOLDS, fold_sets_in, trial_table
from latentbold.imaging.space.regions import Region

BRAIN = "brain"


def _score_and_write(
    writer: MapWriter,
    name: str,
    decoding: Decoding,
    trials: pd.DataFrame,
    betas: np.ndarray,
    regions: Mapping[str, Region],
    progress: Callable[[range], Iterable[int]],
    threads: int,
) -> pd.DataFrame:
    """Write each level's score map. Returns a row per level and region; `brain` is the mean of the map."""
    series, machine = writer.series, Machine(decoding.c, decoding.standardize, threads)
    rows: list[dict[str, Any]] = []
    for level in decoding.parts:
        chosen, fold_sets = fold_sets_in(decoding, trials, level)
        about: dict[str, Any] = {"subject": writer.participant.subject, "level": level, "trials": chosen.sum()}
        if not series or not fold_sets:
            reason = NO_FOLDS if series else "no run is usable"
            rows += [about | {"region": x, "left_out": reason} for x in [BRAIN] * decoding.searchlight + [*regions]]
            if decoding.searchlight:
                writer.leave_out(name, level, "score", reason)
            continue
        about["folds"], own = min(len(fold_set.tests) for fold_set in fold_sets), betas[chosen]
        if decoding.searchlight:
            spacing = series.grid.zooms if decoding.radius_unit == "mm" else np.ones(3)
            spheres = Spheres(series.mask, decoding.radius, spacing)
            scores = machine.scores(own, fold_sets, spheres, decoding.scored_by, progress)
            writer.write(name, level, "score", scores)
            rows.append(about | {"region": BRAIN, "voxels": len(scores), "score": scores.mean()})
        for key, region in regions.items():
            inside = own[:, region.on(series.grid)[series.mask]]
            voxels = np.arange(inside.shape[1])
            row = {**about, "region": key, "voxels": len(voxels)}
            if len(voxels):
                rows.append(row | {"score": machine.scores(inside, fold_sets, voxels[None], decoding.scored_by)[0]})
            else:
                rows.append(row | {"left_out": "the region has no voxel with data"})
    return pd.DataFrame(rows, columns=SCORE_COLUMNS)


def decode(
    writer: MapWriter,
    name: str,
    decoding: Decoding,
    regions: Mapping[str, Region],
    progress: Callable[[range], Iterable[int]] = iter,
    threads: int = 1,
) -> tuple[pd.DataFrame, np.ndarray, pd.DataFrame]:
    """Write the score maps of unsmoothed runs. Returns the trials, their betas (trials by voxels) and the scores."""
    participant = writer.participant
    trials, betas = trial_table(decoding, participant.conditions[name]), np.empty((0, 0))
    counts = (count for run in participant.counts[name] for count in run if count.left_out != NOT_SELECTED)
    listed = sum(count.events for count in counts if count.event.partition("[")[0] in decoding.events)
    unwanted = (~trials["decoded"]).sum()
    if writer.series and len(trials):
        betas = trial_betas(participant, name, decoding, trials, writer.series)
        trials["decoded"] &= np.isfinite(betas[:, 0])
    scores = _score_and_write(writer, name, decoding, trials, betas, regions, progress, threads)
    # Over all levels, since a missed trial may have none.
    scores["trials_left_out"] = listed - unwanted - trials["decoded"].sum()
    return trials.assign(run=[participant.used[run - 1].run.name for run in trials["run"]]), betas, scores
