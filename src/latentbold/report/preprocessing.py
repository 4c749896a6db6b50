"""The report's section from `rules/preprocessing.smk`."""

from latentbold.config.study import Study
from latentbold.errors import listing
from latentbold.preprocessing.template import SPACE
from latentbold.report.section import Section
from latentbold.results import read_result

LOW_COVERAGE = 0.8


def sections(study: Study) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    if not study.imaging or not (settings := study.imaging.preprocessing):
        return []
    checks, runs = (read_result(study.results / f"preprocessed/{name}.tsv") for name in ("registration", "runs"))
    section = Section("Preprocessing")
    section.notes.append(
        f"{len(runs)} runs of {runs['subject'].nunique()} participant(s) were realigned and normalised to {SPACE} at "
        f"{settings.voxel_size:g} mm with ANTs (affine, then SyN), in one cubic interpolation. Slice timing was "
        f"corrected to the middle of the volume in {runs['slice_timing'].sum()} of them. Susceptibility distortion "
        "was not corrected. Each participant's quality page is preprocessed/sub-*.html."
    )
    if settings.slice_timing and len(untimed := runs.loc[~runs["slice_timing"], "run"]):
        section.notes.append(f"Slice timing was skipped for want of SliceTiming in the sidecar: {listing(untimed)}.")
    if len(direct := checks.loc[checks["step"] == "EPI to template", "subject"].unique()):
        section.notes.append(f"Normalised from the EPI, without a T1: {listing(direct)}.")
    if len(accepted := checks.loc[~checks["passed"], "subject"].unique()):
        section.cautions.append(f"Registration failed its check but was accepted in the config: {listing(accepted)}.")
    if len(partial := runs.loc[runs["coverage"] < LOW_COVERAGE, "run"]):
        section.cautions.append(f"Under {LOW_COVERAGE:.0%} of the brain stays in view in {listing(partial)}.")
    section.figures["preprocessing"] = "How well each registration matched (0 to 1), and each run's temporal SNR."
    return [section]
