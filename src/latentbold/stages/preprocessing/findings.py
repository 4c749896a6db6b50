"""The report's section from `rules/preprocessing.smk`."""

from latentbold.core.errors import listing
from latentbold.render.section import Section, result
from latentbold.stages.first_level.findings import runs_left_out
from latentbold.stages.preprocessing.config import Config

LOW_COVERAGE = 0.8


def sections(study: Config) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    if not study.imaging or not (settings := study.imaging.preprocessing):
        return []
    checks, runs = (result(study, f"preprocessed/{name}") for name in ("registration", "runs"))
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
    if not study.imaging.glms:  # the first level names them otherwise
        section.cautions += runs_left_out(result(study, "preprocessed/left_out"))
    section.figures.append("preprocessing")
    return [section]
