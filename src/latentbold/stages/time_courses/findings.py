"""The report's section on each time-course test."""

from latentbold.core.errors import listing
from latentbold.render.section import Section, grouped
from latentbold.render.table import Table, numbers, p_values
from latentbold.render.wording import correlation, counted, exact, fixed, p_value, spoken
from latentbold.stages.time_courses.config import Config
from latentbold.stages.time_courses.results import SUBJECTS, VERDICT, WINDOWS


def sections(study: Config) -> list[Section]:
    return [_section(study, name) for name in study.time_courses_as_run]


def _section(study: Config, name: str) -> Section:
    test = study.time_courses[name]
    verdict, windows, subjects = (table.read(study.results, name=name) for table in (VERDICT, WINDOWS, SUBJECTS))
    row = next(verdict.itertuples())
    circular = bool(getattr(row, "circular", False))
    section = Section(f"Time course: {name}", uses=test.expressions())
    if "not_tested" in verdict:
        section.findings.append(f"{name} was not tested: {row.not_tested}.")
        return section
    section.findings.append(
        f"The verdict for {name} is '{row.verdict}'. From {row.start:g} to {row.end:g} s, the effect of "
        f"{spoken(test.observed)} (R) is {fixed(row.observed, 3)}, {p_value(row.p_observed)}, and that of "
        f"{spoken(test.expected)} (V) is {fixed(row.expected, 3)}, {p_value(row.p_expected)} (one-sided, n = {row.n})."
        + " The test is circular."
        * circular
    )
    if circular:
        section.cautions.append(
            f"{name} is circular: these participants' own maps chose {test.region}, which biases the verdict toward "
            "'prediction error'. Remove `leave_out: false`, or use an independent region."
        )
    if len(others := windows[windows["verdict"] != row.verdict]):
        counts = " and ".join(f"'{other}' in {count}" for other, count in others["verdict"].value_counts().items())
        section.cautions.append(
            f"The verdict for {name} depends on the window: it is {counts} of the {len(windows)} that were tried."
        )
    if row.verdict == "prediction error" and row.p_equivalence < row.alpha:
        section.cautions.append(
            f"In {name} the effect of V is reliably negative, but also within the negligible range."
        )
    section.notes += [
        f"A pure prediction error with this effect of R would give V an effect of {fixed(row.expected_if_pure, 3)}. "
        "The test "
        f"that V's effect lies within ±{abs(row.bound):.3f}, which 'outcome only' needs, gives "
        f"{p_value(row.p_equivalence)}.",
        f"Within participants R correlates with the prediction error at {correlation(row.r_observed_error)} and "
        "with V at "
        f"{correlation(row.r_observed_expected)}. "
        "The nearer the first is to 1, the less a map of the prediction error can "
        "tell it from the outcome.",
    ]
    section.cautions += [f"Left out of {name} ({why}): {who}." for why, who in grouped(subjects, "left_out", "subject")]
    if len(short := subjects[subjects["trials_left_out"] > 0]):
        section.notes.append(
            f"{name} leaves out {counted(short['trials_left_out'].sum(), 'trial')} of {listing(short['subject'])}. "
            "Such a trial was missed or lacks a value, or no series covers the seconds after its onset."
        )
    columns = {
        "Window (s)": [f"{exact(own.start)} to {exact(own.end)}" for own in windows.itertuples()],
        "Verdict": windows["verdict"],
        "R": numbers(windows["observed"], 3),
        "p (R > 0)": p_values(windows["p_observed"]),
        "V": numbers(windows["expected"], 3),
        "p (V < 0)": p_values(windows["p_expected"]),
        "p (V negligible)": p_values(windows["p_equivalence"]),
    }
    note = "These windows show sensitivity. They are not corrected, so do not choose among them."
    section.details.append(Table("The verdict by window", columns, note, WINDOWS.pattern.format(name=name)))
    section.figures.append(f"time_course_{name}")
    return section
