"""The report's sections from `rules/mixed.smk`."""

import pandas as pd

from latentbold.config.study import Study
from latentbold.report.section import Section, p_value
from latentbold.results import LABELS, read_result

FEW_GROUPS = 20


def sections(study: Study) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    return [_section(study, name) for name in study.mixed_models]


def _section(study: Study, name: str) -> Section:
    model = study.mixed_models[name]
    fits, tests, estimates, slopes, random = (
        read_result(study.results / f"mixed/{name}/{table}.tsv", (*LABELS, "success", "left_out"))
        for table in ("fit", "tests", "estimates", "slopes", "random")
    )
    fit = fits.iloc[0]
    logistic = fit["family"] == "binomial"
    section = Section(f"Mixed model: {name}", uses=model.expressions())
    if len(tests):
        results = [f"{row.term}, χ²({row.df}) = {row.chisq:.2f}, {p_value(row.p)}" for row in tests.itertuples()]
        section.findings.append(f"Effects on {fit['outcome']} ({fit['coding']} coding): {'; '.join(results)}.")
    for term, own in slopes.groupby("term", sort=False):
        results = [f"{row.estimate:.3g} (SE {row.se:.2g}) in {row.level}" for row in own.itertuples()]
        section.findings.append(
            f"The slope of {'the log odds of ' * logistic}{fit['outcome']} on {term}: {'; '.join(results)}."
        )

    groups = random[random["group"] != "residual"].drop_duplicates("group")
    section.cautions += [
        f"The mixed model {name} has only {row.levels} levels of {row.group}; with so few, likelihood-ratio tests of "
        "effects that vary over them give p values that are too small."
        for row in groups.itertuples()
        if row.levels < FEW_GROUPS
    ]
    kind = f"A logistic model of {fit['outcome']} = {fit['success']}" if logistic else "A linear model"
    counts = " and ".join(f"{row.levels} levels of {row.group}" for row in groups.itertuples())
    section.notes += [
        f"{kind}, {model.formula}, on {fit['rows']} rows with {counts}. Each term is tested by the likelihood ratio "
        "of maximum-likelihood fits with and without its columns. "
        + (
            "The likelihood is Laplace's approximation, and intervals are Wald's."
            if logistic
            else "Estimates are from REML, with Satterthwaite's degrees of freedom."
        ),
        *_coding_notes(fit, tests),
    ]
    if fit["singular"]:
        section.notes.append(
            "The fit is singular: at the optimum a random effect has no variance, or is determined by the others. "
            "The estimates stand, but the data do not support every random term."
        )
    if fit["incomplete"]:
        wholly = f", among them all rows of {fit['left_out']}" if pd.notna(fit["left_out"]) else ""
        section.notes.append(f"{fit['incomplete']} rows with a missing value were left out{wholly}.")
    tables = {"Likelihood-ratio tests": tests, "Fixed effects": estimates, "Slopes": slopes, "Random effects": random}
    section.tables = {caption: table for caption, table in tables.items() if len(table)}
    section.figures[f"mixed_{name}"] = (
        "Left: observed means, and fitted means with 95% intervals for a typical participant, with other predictors "
        "at their average. Right: fixed effects, and in green any slopes within levels."
    )
    return section


def _coding_notes(fit: pd.Series, tests: pd.DataFrame) -> list[str]:
    notes = []
    if pd.notna(fit["factors"]):
        notes.append(f"Factors, in {fit['coding']} coding: {fit['factors']}.")
    if pd.notna(fit["numbers"]):
        notes.append(f"Numbers, {'centred' if fit['centred'] else 'as given'}: {fit['numbers']}.")
    if tests["term"].str.contains(":").any():
        factors = "at their first level" if fit["coding"] == "treatment" else "averaged over their levels"
        notes.append(
            f"A term that is part of an interaction is tested with the other factors {factors} and the other "
            f"numbers at {'their mean' if fit['centred'] else 'zero'}. The settings coding and center change that."
        )
    return notes
