"""A participant's first level from start to end: fit every model on one read, and write its maps and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from latentbold.imaging.glm.columns import CONTRAST_COLUMNS, EVENT_COLUMNS, REGRESSOR_COLUMNS, RUN_COLUMNS
from latentbold.imaging.glm.design import Design, variance_inflation
from latentbold.imaging.glm.first_level import fit_glm, residual_fwhm
from latentbold.imaging.glm.map_writer import MapWriter
from latentbold.imaging.glm.participant import Participant

_AS_IMPULSES = "most durations in some run are 0, so each event weighs at least as much as one of 1 s"
RUN_LEFT_OUT = "their run is left out"


def run_table(participant: Participant) -> pd.DataFrame:
    rows = [
        {"subject": participant.subject, "run": own.run.name, "volumes": own.timing.scans, "tr": own.timing.tr}
        | {"sampled_at": own.timing.sampled_at, "confounds": own.confound_count, "unit": participant.unit}
        | {"unsteady": own.unsteady_count, "brain_mask": own.run.mask is not None}
        | own.motion
        | {"left_out": own.left_out, "note": " ".join(own.notes) or None}
        for own in participant.acquisitions
    ]
    return pd.DataFrame(rows, columns=RUN_COLUMNS)


def event_table(participant: Participant) -> pd.DataFrame:
    """What each model made of every row of the events files."""
    rows: list[tuple] = []
    for glm in participant.glms:
        runs = zip(participant.used, participant.conditions[glm], participant.counts[glm], strict=True)
        for run, conditions, counts in runs:
            raised = {own.name for own in conditions if own.impulses and own.durations.any()}
            for count in counts:
                modelled = not count.missed and not count.left_out
                note = _AS_IMPULSES if modelled and count.event in raised else None
                rows.append((participant.subject, glm, run.run.name, *count, note))
        for run in (run for run in participant.acquisitions if run.left_out):
            rows.append((participant.subject, glm, run.run.name, None, len(run.events), None, RUN_LEFT_OUT, None))
    return pd.DataFrame(rows, columns=EVENT_COLUMNS)


def design_table(participant: Participant, designs: Sequence[Design]) -> pd.DataFrame:
    """The runs' matrices one under the other; a column is blank in a run that lacks it."""
    if not designs:
        return pd.DataFrame(columns=["run"])
    table = pd.concat([design.matrix for design in designs], keys=[own.run.name for own in participant.used])
    task = list(dict.fromkeys(name for design in designs for name in design.task))
    return table[[*task, *table.columns.drop(task)]].droplevel(1).reset_index(names="run")


def regressor_table(participant: Participant, designs: Mapping[str, Sequence[Design]]) -> pd.DataFrame:
    rows = []
    for glm, own in designs.items():
        for run, conditions, design in zip(participant.used, participant.conditions[glm], own, strict=True):
            events = {condition.name: len(condition.onsets) for condition in conditions}
            for name, vif in variance_inflation(design).items():
                rows.append((participant.subject, glm, run.run.name, name, events.get(name), vif))
    return pd.DataFrame(rows, columns=REGRESSOR_COLUMNS)


def fit_and_write(writer: MapWriter, designs: Mapping[str, Sequence[Design]]) -> pd.DataFrame:
    """Fit each model and write its contrasts; returns a row per contrast."""
    participant, series, rows = writer.participant, writer.series, []
    about: dict[str, Any] = {"subject": participant.subject}
    if series:
        masks = [mask for mask in participant.brain_masks() if mask is not None]
        offered = np.any(masks, axis=0).sum() if masks else series.mask.sum() + series.lost
        about |= {"voxels": series.mask.sum(), "mask_loss": 1 - series.mask.sum() / offered}
    for model, glm in participant.glms.items():
        fit = None
        if series:
            fit = fit_glm(series, designs[model], ar1=participant.scans.noise == "ar1")
            thick = np.array(series.grid.shape) > 1
            about["fwhm_mm"] = np.exp(np.log(residual_fwhm(fit, series) * series.grid.zooms)[thick].mean())
        for name, contrast in glm.contrasts.items():
            rows.append(about | {"glm": model, "contrast": name} | writer.contrast(model, name, contrast, fit))
    return pd.DataFrame(rows, columns=CONTRAST_COLUMNS)
