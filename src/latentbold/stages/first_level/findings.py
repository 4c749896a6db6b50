"""The report's section on the first level: which runs and events were modelled, and how well."""

import pandas as pd

from latentbold.core.errors import listing
from latentbold.imaging.glm.events import MISSED, NOT_SELECTED
from latentbold.imaging.glm.outputs import RUN_LEFT_OUT
from latentbold.imaging.runs.voxel_checks import AS_STORED
from latentbold.render.section import Section, grouped
from latentbold.render.wording import counted
from latentbold.stages.first_level.config import Config
from latentbold.stages.first_level.results import CONTRASTS, EVENTS, REGRESSORS, RUNS
from latentbold.stages.preprocessing.findings import runs_left_out

HIGH_VIF = 10
HIGH_MASK_LOSS = 0.1


def lost_events(events: pd.DataFrame) -> pd.DataFrame:
    """Those that a model selects in a run that is used, but cannot model."""
    return events[events["left_out"].notna() & ~events["left_out"].isin([NOT_SELECTED, RUN_LEFT_OUT])]


def _add_runs(section: Section, runs: pd.DataFrame) -> None:
    used, known = runs[runs["left_out"].isna()], runs["run"].notna().sum()
    share = f"{len(used)} of the {known} runs" if len(used) < known else counted(len(used), "run")
    section.notes.append(
        f"{share} entered the models, from {counted(used['subject'].nunique(), 'participant')}. "
        "Each participant's design is in imaging/sub-*/sub-*_design.png."
    )
    section.cautions += runs_left_out(runs)
    section.cautions += [f"{note} ({who})" for note, who in grouped(runs, "note", "run")]
    if (used["unit"] == AS_STORED).any():
        section.cautions.append(
            "The scans vary around zero, so they have no mean to scale by. Effects are in the scans' own units, which "
            "may differ between runs and participants. If denoising removed the mean, it may also have removed part "
            "of the task's signal and degrees of freedom that the models do not know of."
        )


def _add_events(section: Section, events: pd.DataFrame) -> None:
    for (glm, why), own in lost_events(events).groupby(["glm", "left_out"], sort=False):
        section.cautions.append(
            f"{glm} leaves out {counted(own['events'].sum(), 'event')} because {why}: {listing(own['run'].unique())}."
        )
    for (glm, note), own in events.groupby(["glm", "note"], sort=False):
        section.cautions.append(
            f"In {glm}, {listing(own['event'].unique())} of {listing(own['subject'].unique())} has durations of 0 "
            f"beside longer ones: {note}."
        )
    for glm, own in events[events["left_out"] == NOT_SELECTED].groupby("glm", sort=False):
        kinds = own.groupby("event")["events"].sum().sort_values(ascending=False, kind="stable")
        section.notes.append(
            f"{glm} does not select {counted(kinds.sum(), 'row')} of the events files: "
            f"{listing(f'{kind} ({count})' for kind, count in kinds.items())}."
        )
    missed = events.assign(event=events["event"].str.replace(r"\[.*", "", regex=True))
    for (glm, event, why), own in missed.groupby(["glm", "event", "missed"], sort=False):
        section.notes.append(
            f"In {glm}, {event}{MISSED} holds {counted(own['events'].sum(), 'trial')} of "
            f"{listing(own['subject'].unique())} in which {why}."
        )


def sections(study: Config) -> list[Section]:
    if not (glms := study.imaging_as_run.glms):
        return []
    runs, contrasts, regressors = (table.read(study.results) for table in (RUNS, CONTRASTS, REGRESSORS))
    section = Section("First level", uses=[text for glm in glms.values() for text in glm.expressions])
    _add_runs(section, runs)
    _add_events(section, EVENTS.read(study.results))
    used = runs[runs["left_out"].isna()].groupby("subject").size()
    contrasts = contrasts.merge(used.rename("used").reset_index(), how="left")
    for (glm, name), own in contrasts.groupby(["glm", "contrast"], sort=False):
        for why, who in grouped(own, "left_out", "subject"):
            section.cautions.append(f"{glm}/{name} has no map for {who}: {why}.")
        if len(fewer := own[own["runs"].between(0, own["used"], inclusive="neither")]):
            who = listing(f"{row.subject} ({row.runs:g} of {row.used:g})" for row in fewer.itertuples())
            section.notes.append(
                f"{glm}/{name} rests on only some of the runs of {who}. It is not estimable in the others, where a "
                "term is absent, hardly varies or is hidden by the confounds."
            )
    for (glm, name), own in regressors[regressors["vif"] > HIGH_VIF].groupby(["glm", "regressor"], sort=False):
        section.cautions.append(
            f"In {glm}, {name} is collinear with other regressors for {listing(own['subject'].unique())} "
            f"(variance inflation up to {own['vif'].max():.0f}), so its own estimate is imprecise."
        )
    if contrasts["mask_loss"].notna().any():
        loss = contrasts.groupby("subject", sort=False)["mask_loss"].max()
        section.notes.append(
            f"A voxel needs signal in each of a participant's runs. This cost at most {loss.max():.1%} of their voxels."
        )
        if len(high := loss[loss > HIGH_MASK_LOSS]):
            section.cautions.append(f"Over {HIGH_MASK_LOSS:.0%} of the brain mask was lost for {listing(high.index)}.")
    section.figures += ["design", "quality"]
    return [section]
