"""The report's section on each mixed model."""

import pandas as pd

from latentbold.mixed.outcome import proportion_note
from latentbold.render.section import Section
from latentbold.render.table import Table, degrees, numbers
from latentbold.render.wording import counted, decimals_for, fixed, joined, p_value, sentences
from latentbold.stages.mixed import journal, results
from latentbold.stages.mixed.config import Config


def sections(study: Config) -> list[Section]:
    return [_section(study, name) for name in study.mixed_models]


def _section(study: Config, name: str) -> Section:
    fit = results.FIT.read(study.results, name=name).iloc[0]
    tests = results.TESTS.read(study.results, name=name)
    slopes = results.SLOPES.read(study.results, name=name)
    logistic = fit["family"] == "binomial"
    scale = f"the log odds of {journal.event(fit)}" if logistic else fit["outcome"]
    section = Section(f"Mixed model: {name}", uses=study.mixed_models[name].expressions())
    if len(tests):
        section.findings.append(_effects(tests, fit, journal.zero_tests(study, name)))
        section.tables.append(journal.mixed_tests(study, name))
    interacting = {
        part for term in tests["term"][tests["significant"].astype(bool)] if ":" in term for part in term.split(":")
    }
    for term, own in slopes[slopes["term"].isin(interacting)].groupby("term", sort=False):
        places = decimals_for(own["se"])
        by_level = [f"{fixed(x.estimate, places)} (SE {fixed(x.se, places)}) in {x.level}" for x in own.itertuples()]
        section.findings.append(f"The slope of {scale} on {term} is {joined(by_level)}.")

    if fit["test"] == "likelihood_ratio" and pd.notna(fit["few_groups"]):
        section.cautions.append(
            f"The mixed model {name} has only {fit['few_groups']}; with so few, likelihood-ratio tests of effects "
            "that vary over them give p values that are too small. Remove `test: likelihood_ratio`."
        )
    if fit["test"] == "satterthwaite" and pd.notna(fit["omitted_interactions"]):
        section.cautions.append(
            f"The mixed model {name} has only {fit['few_groups']}, and correlated random slopes. The p values of "
            f"effects between those levels can then be too small. Add {fit['omitted_interactions']} to the formula."
        )
    if logistic:
        section.notes.append(f"A logistic model of {journal.event(fit)}.")
    if fit["proportion"]:
        section.notes.append(proportion_note(fit["outcome"]))
    if fit["singular"]:
        section.notes.append(
            "The fit is singular: at the optimum a random effect has no variance, or is determined by the others. "
            "The estimates stand, but the data do not support every random term."
        )
    if fit["incomplete"]:
        wholly = f", among them all rows of {fit['left_out']}" if pd.notna(fit["left_out"]) else ""
        (section.cautions if wholly else section.notes).append(
            f"Left out of {name} for a missing value: {counted(fit['incomplete'], 'row')}{wholly}."
        )
    section.tables.append(journal.mixed_effects(study, name))
    section.details.append(_random_table(name, results.RANDOM.read(study.results, name=name)))
    section.figures.append(f"mixed_{name}")
    return section


def _effects(tests: pd.DataFrame, fit: pd.Series, questions: dict[str, str]) -> str:
    clear: list[str] = []
    others: list[str] = []
    answers = []
    for row, error_df in zip(tests.itertuples(), degrees(tests["df_denominator"]), strict=True):
        by_f = row.test == "satterthwaite"
        statistic = f"F({row.df}, {error_df}) = {row.f:.2f}" if by_f else f"χ²({row.df}) = {row.chisq:.2f}"
        p = f"bootstrap {p_value(row.p)}" if row.test == "bootstrap" else p_value(row.p)
        if row.term in questions:
            answer = (
                "it departs from zero in at least one" if row.significant else "there is no clear departure from zero"
            )
            answers.append(f"{questions[row.term]}: {answer} ({statistic}, {p}).")
        else:
            (clear if row.significant else others).append(f"{row.term.replace(':', ' × ')} ({statistic}, {p})")
    parts = [f"{'effects' if len(clear) > 1 else 'an effect'} of {joined(clear, 50)}"] if clear else []
    if others:
        parts.append(f"no clear effect of {' or '.join(others)}")
    return sentences(
        parts and f"The outcome {fit['outcome']} shows {', but '.join(parts)}.",
        *answers,
        pd.notna(fit["held"]) and f"Terms within an interaction are tested at {fit['held']}, and are not averages.",
    )


def _random_table(name: str, rows: pd.DataFrame) -> Table:
    is_sd = rows["statistic"] == "sd"
    columns = {
        "Group": rows["group"],
        "Term": rows["term"],
        "With": rows["other_term"],
        "SD": numbers(rows["estimate"].where(is_sd), min(decimals_for(rows["estimate"][is_sd]), 4)),
        "Correlation": numbers(rows["estimate"].mask(is_sd), 2, leading_zero=False),
    }
    return Table("Random effects", columns, source=f"mixed/{name}/random")
