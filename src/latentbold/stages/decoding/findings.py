"""The report's section on each decoding analysis."""

import pandas as pd

from latentbold.core.errors import listing
from latentbold.render.section import Section, grouped
from latentbold.render.table import Table, numbers, p_values
from latentbold.render.wording import counted, decimals_for, fixed, joined, p_value
from latentbold.stages.decoding.config import Config
from latentbold.stages.decoding.results import SCORES, TESTS
from latentbold.stages.decoding.score_names import SCORE_NAMES


def trials_left_out(scores: pd.DataFrame) -> pd.Series:
    """Per participant who has any."""
    counts = scores.groupby("subject", sort=False)["trials_left_out"].max()
    return counts[counts > 0]


def sections(study: Config) -> list[Section]:
    return [_section(study, name) for name in study.imaging_as_run.decoding]


def _section(study: Config, name: str) -> Section:
    imaging = study.imaging_as_run
    decoding, score = imaging.decoding[name], SCORE_NAMES[imaging.decoding[name].scored_by]
    scores, tests = SCORES.read(study.results, name=name), TESTS.read(study.results, name=name)
    section = Section(f"Decoding: {name}", uses=imaging.expressions_behind(name))
    for region, own in tests[(tests["region"] != "brain") & (tests["n"] > 0)].groupby("region", sort=False):
        texts = [
            fixed(row.score)
            + f" for {row.level}" * bool(decoding.by)
            + (f" (t({row.df:g}) = {fixed(row.t)}, {p_value(row.p)})" if pd.notna(row.p) else "")
            for row in own.itertuples()
        ]
        section.findings.append(f"In {region} (n = {own['n'].max()}), {score} is {joined(texts, 50)}.")
    for region in tests["region"][tests["circular"]].unique():
        section.cautions.append(
            f"In {name}, {region} is circular: an analysis of the same trial columns defined it. It is not tested."
        )
    for (region, level), own in scores.groupby(["region", "level"], sort=False):
        place = f"{name}/{level}" + f" in {region}" * (region != "brain")
        section.cautions += [
            f"{place} has no score for {who}: {why}." for why, who in grouped(own, "left_out", "subject")
        ]
    if len(lost := trials_left_out(scores)):
        section.notes.append(
            f"{name} leaves out {counted(lost.sum(), 'trial')} of {listing(lost.index)}. Such a trial was missed, "
            "lacks a value, or has no beta because the scan does not cover it or another event coincides with it."
        )
    section.figures.append(f"decoding_{name}")
    decimals = decimals_for(tests["se"])
    columns = {
        "Region": tests["region"].replace("brain", "mean of the searchlight map"),
        "Level": tests["level"],
        "n": numbers(tests["n"]),
        "Score": numbers(tests["score"], decimals),
        "SE": numbers(tests["se"], decimals),
        "t": numbers(tests["t"], 2),
        "p": p_values(tests["p"]),
    }
    note = f"The score is {score}; chance is zero. Tests are two-sided and uncorrected."
    section.tables.append(Table("Scores by region", columns, note, TESTS.pattern.format(name=name)))
    return section
