"""The report's sections from `rules/timecourse.smk`."""

from latentbold.config.study import Study
from latentbold.errors import listing
from latentbold.report.section import Section, p_value
from latentbold.results import read_result


def sections(study: Study) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    return [_section(study, name) for name in study.time_courses_as_run]


def _section(study: Study, name: str) -> Section:
    test = study.time_courses[name]
    verdict, windows, subjects = (
        read_result(study.results / f"time_courses/{name}/{table}.tsv") for table in ("verdict", "windows", "subjects")
    )
    row = next(verdict.itertuples())
    circular = bool(getattr(row, "circular", False))
    section = Section(f"Time course: {name}", uses=test.expressions())
    if "not_tested" in verdict:
        section.findings.append(f"{name} was not tested: {row.not_tested}.")
        return section
    section.findings.append(
        f"The verdict for {name} is '{row.verdict}'. From {row.start:g} to {row.end:g} s, the effect of "
        f"{test.observed} (R) is {row.observed:.3f}, {p_value(row.p_observed)}, and that of {test.expected} (V) is "
        f"{row.expected:.3f}, {p_value(row.p_expected)} (one-sided, n = {row.n})." + " The test is circular." * circular
    )
    if circular:
        section.cautions.append(
            f"{name} is circular: these participants' own maps chose {test.region}, which biases the verdict toward "
            "'prediction error'. Remove `leave_out: false`, or use an independent region."
        )
    if test.region and study.imaging:
        cluster = study.imaging.regions[test.region].cluster
        chosen = f" For each participant it comes from the group test {cluster}, repeated without them."
        chosen *= bool(cluster and not circular)
        section.notes.append(
            f"The series is the mean of the unsmoothed voxels of {test.region}.{chosen} "
            f"Drift, confounds and the modelled responses to all other trials and events of {test.glm} were removed."
        )
    if len(others := windows[windows["verdict"] != row.verdict]):
        counts = " and ".join(f"'{other}' in {count}" for other, count in others["verdict"].value_counts().items())
        section.cautions.append(f"The verdict for {name} depends on the window: it is {counts} of {len(windows)}.")
    if row.verdict == "prediction error" and row.p_equivalence < row.alpha:
        section.cautions.append(
            f"In {name} the effect of V is reliably negative, but also within the negligible range."
        )
    section.notes += [
        "At each lag the signal, interpolated by a cubic spline, is regressed on R and V together, all z-scored "
        "across a participant's trials. Window means are tested by sign flipping. A prediction error needs a "
        "positive effect of R and a negative effect of V.",
        f"A pure prediction error with this effect of R would give V an effect of {row.expected_if_pure:.3f}. The test "
        f"that V's effect lies within ±{abs(row.bound):.3f}, which 'outcome only' needs, gives "
        f"{p_value(row.p_equivalence)}.",
        f"Within participants R correlates with the prediction error at {row.r_observed_error:.2f} and with V at "
        f"{row.r_observed_expected:.2f}. The nearer the first is to 1, the less a map of the prediction error can "
        "tell it from the outcome. A region chosen on that same map is biased toward 'prediction error'.",
    ]
    for reason, own in subjects.groupby("left_out"):
        section.notes.append(f"Left out ({reason}): {listing(own['subject'], len(own))}.")
    section.tables["The verdict by window"] = windows.filter(
        ["start", "end", "verdict", "observed", "p_observed", "expected", "p_expected", "p_equivalence"]
    )
    section.figures[f"time_course_{name}"] = (
        "Top: the prediction error against its two parts. Bottom: their effects on the signal, with the tested window "
        "shaded, and the verdict when that window (ringed) is moved or resized."
    )
    return section
