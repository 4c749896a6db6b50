"""The report's section on the checks of the preprocessed scans."""

import pandas as pd

from latentbold.core.errors import listing
from latentbold.render.section import Section, grouped
from latentbold.stages.preprocessing.config import Config
from latentbold.stages.preprocessing.results import LEFT_OUT, REGISTRATION, RUNS

LOW_COVERAGE = 0.8


def runs_left_out(runs: pd.DataFrame) -> list[str]:
    """A row without a run stands for a participant of whom none is known."""
    named = runs.assign(run=runs["run"].astype(object).fillna("sub-" + runs["subject"].astype(str)))
    return [f"Left out because {why}: {who}." for why, who in grouped(named, "left_out", "run")]


def sections(study: Config) -> list[Section]:
    imaging = study.imaging_as_run
    if not (settings := imaging.preprocessing):
        return []
    checks, runs = REGISTRATION.read(study.results), RUNS.read(study.results)
    section = Section("Preprocessing")
    section.notes.append(
        "We did not correct susceptibility distortion. Look at each participant's quality page, "
        "preprocessed/sub-*.html."
    )
    if settings.slice_timing and len(untimed := runs.loc[~runs["slice_timing"], "run"]):
        section.notes.append(
            f"Slice timing was skipped where the sidecar has no SliceTiming, or calls it corrected: {listing(untimed)}."
        )
    if len(direct := checks.loc[checks["step"] == "EPI to template", "subject"].unique()):
        section.notes.append(f"Normalised from the EPI, without a T1: {listing(direct)}.")
    if len(accepted := checks.loc[~checks["passed"], "subject"].unique()):
        section.cautions.append(f"Registration failed its check but was accepted in the config: {listing(accepted)}.")
    if len(partial := runs.loc[runs["coverage"] < LOW_COVERAGE, "run"]):
        section.cautions.append(f"Under {LOW_COVERAGE:.0%} of the brain stays in view in {listing(partial)}.")
    analysed = any(getattr(imaging, key) for key in imaging.keys_on_scans() if key != "preprocessing")
    if not analysed:  # the first level names them otherwise
        section.cautions += runs_left_out(LEFT_OUT.read(study.results))
    section.figures.append("preprocessing")
    return [section]
