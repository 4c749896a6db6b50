"""The report's sections from `rules/decoding.smk`."""

from pathlib import Path

import pandas as pd

from latentbold.config.decoding import Decoding
from latentbold.config.imaging import Imaging
from latentbold.errors import listing
from latentbold.report.section import Section, grouped, p_value
from latentbold.results import read_result

SCORE_NAMES = {
    "d_prime": "d′",
    "balanced_accuracy": "balanced accuracy − 0.5",
    "auc": "AUC − 0.5",
    "fisher_z": "Fisher z of r",
}


def _method(decoding: Decoding) -> str:
    models = "all in one model" if decoding.betas == "lsa" else "each in a model of its own"
    machine = "support vector regression" if decoding.target else "support vector machine"
    within = f" within each level of {decoding.by}" if decoding.by else ""
    return (
        f"Each trial of {listing(decoding.events)} got a beta from the unsmoothed runs, {models}. A linear {machine} "
        f"(C = {decoding.c:g}{', voxels z-scored by the training trials' * decoding.standardize}) predicted "
        f"{decoding.decoded}{within}, leaving out one run at a time. The score is {SCORE_NAMES[decoding.scored_by]}, "
        "averaged over folds; chance is zero."
    )


def decoding_section(name: str, imaging: Imaging, folder: Path) -> Section:
    decoding = imaging.decoding[name]
    scores, tests = (read_result(folder / f"{table}.tsv") for table in ("scores", "tests"))
    section = Section(f"Decoding: {name}", notes=[_method(decoding)], uses=imaging.expressions_behind(name))
    if imaging.is_native(name):
        section.notes.append("Decoding ran in each participant's own space; its maps were normalised afterwards.")
    if decoding.searchlight:
        section.notes.append(
            f"The searchlight's radius was {decoding.radius:g} {decoding.radius_unit}. Its maps were smoothed by "
            f"{imaging.score_smoothing(name):g} mm for the group tests."
        )
    for region, own in tests[(tests["region"] != "brain") & (tests["n"] > 0)].groupby("region", sort=False):
        texts = [
            f"{row.score:.2f}"
            + f" for {row.level}" * bool(decoding.by)
            + (f" (t({row.df:g}) = {row.t:.2f}, {p_value(row.p)})" if pd.notna(row.p) else "")
            for row in own.itertuples()
        ]
        score = SCORE_NAMES[decoding.scored_by]
        section.findings.append(f"{name} in {region} (n = {own['n'].max()}): {score} is {'; '.join(texts)}.")
    for region in tests["region"][tests["circular"]].unique():
        section.cautions.append(
            f"In {name}, {region} is circular: an analysis of the same trial columns defined it. It is not tested."
        )
    for (region, level), own in scores.groupby(["region", "level"], sort=False):
        place = f"{name}/{level}" + f" in {region}" * (region != "brain")
        section.cautions += [
            f"{place} has no score for {who}: {why}." for why, who in grouped(own, "left_out", "subject")
        ]
    section.figures[f"decoding_{name}"] = (
        "Each participant's score, with the mean ± its standard error. p is against chance, two-sided and uncorrected."
    )
    section.tables["Scores by region (brain is the mean of the searchlight map)"] = tests
    return section
