"""A mixed model's tables for a journal."""

import math

import pandas as pd

from latentbold.mixed.formula import parse_formula, term_label
from latentbold.mixed.matrix import indicator_factors
from latentbold.render.table import Table, degrees, intervals, numbers, p_values
from latentbold.render.wording import (
    decimals_for,
    joined,
    sentences,
)
from latentbold.stages.mixed.config import Config
from latentbold.stages.mixed.results import ESTIMATES, FIT, SLOPES, TESTS


def coding_note(fit: pd.Series) -> str:
    """How the predictors of a mixed model entered, and what a test of a lower-order term means."""
    reference = "the mean of the levels" if fit["coding"] == "sum" else "the first"
    places = {"over_levels": "averaged with equal weight over the levels of", "at_mean": "at the mean of", "held": "at"}
    standing = [f"{words} {fit[key]}" for key, words in places.items() if pd.notna(fit[key])]
    return sentences(
        pd.notna(fit["factors"]) and f"Factors, with each level compared with {reference}: {fit['factors']}.",
        pd.notna(fit["numbers"]) and f"Numeric predictors{', centred' if fit['centred'] else ''}: {fit['numbers']}.",
        pd.notna(fit["standardised"]) and "scale() subtracts the mean and divides by the standard deviation.",
        standing and f"Within an interaction, the other predictors' effects are those {joined(standing)}.",
    )


def deciding_note(fit: pd.Series, samples: int) -> str:
    """The test whose p values decide."""
    ratio = "the likelihood ratio of maximum-likelihood fits with and without the term"
    return {
        "satterthwaite": "F tests on the restricted maximum-likelihood fit, with Satterthwaite's degrees of freedom",
        "likelihood_ratio": f"χ² tests of {ratio}",
        "bootstrap": f"a parametric bootstrap of {ratio}, with up to {samples} samples from the fit without it",
    }[fit["test"]]


def observations(fit: pd.Series) -> str:
    return f"{fit['trials']} trials in {fit['rows']} rows" if fit["counts"] else f"{fit['rows']} observations"


def event(fit: pd.Series) -> str:
    """What a logistic model gives the log odds of."""
    return fit["success"] if fit["counts"] else f"{fit['outcome']} = {fit['success']}"


def _terms(terms: pd.Series) -> list[str]:
    return ["Intercept" if term == "(Intercept)" else term for term in terms]


def mixed_tests(study: Config, name: str) -> Table:
    rows, fit = TESTS.read(study.results, name=name), FIT.read(study.results, name=name).iloc[0]
    model, by_f = study.mixed_models[name], fit["test"] == "satterthwaite"
    columns = {
        "Term": _terms(rows["term"]),
        "χ²": numbers(rows["chisq"], 2),
        **({"F": numbers(rows["f"], 2)} if by_f else {}),
        "df": numbers(rows["df"]),
        **({"Error df": degrees(rows["df_denominator"])} if by_f else {}),
        "p": p_values(rows["p"]),
    }
    note = sentences(
        f"Model: {model.formula}, on {observations(fit)}.",
        f"The p values are uncorrected, and come from {deciding_note(fit, model.samples)}.",
        by_f and "χ² compares maximum-likelihood fits with and without the term.",
        *(f"{question}." for question in zero_tests(study, name).values()),
        coding_note(fit),
    )
    return Table(f"Tests of the mixed model {name}", columns, note, f"mixed/{name}/tests")


def mixed_effects(study: Config, name: str) -> Table:
    estimates, slopes, fits = (table.read(study.results, name=name) for table in (ESTIMATES, SLOPES, FIT))
    fit, logistic = fits.iloc[0], fits["family"][0] == "binomial"
    within = [f"Slope of {row.term} in {row.level}" for row in slopes.itertuples()]
    rows = pd.concat([estimates, slopes]) if within else estimates
    decimals, has_df = decimals_for(rows["se"]), (rows["df"] < math.inf).any()
    columns = {
        "Term": _terms(estimates["term"]) + within,
        "Estimate": numbers(rows["estimate"], decimals),
        "SE": numbers(rows["se"], decimals),
        "95% CI": intervals(rows["ci_low"], rows["ci_high"], decimals),
        "t" if has_df else "z": numbers(rows["statistic"], 2),
        **({"df": degrees(rows["df"])} if has_df else {}),
        "p": p_values(rows["p"]),
    }
    note = sentences(
        f"Log odds of {event(fit)}, with standard errors (SE) and Wald confidence intervals (CI)."
        if logistic
        else f"Effects on {fit['outcome']} by restricted maximum likelihood, with standard errors (SE), confidence "
        "intervals (CI) and Satterthwaite's degrees of freedom.",
        logistic
        and has_df
        and f"With only {fit['few_groups']}, t and the CI of an effect that varies over those n levels use "
        "SE × √(n/df).",
        coding_note(fit),
        "Tests are two-sided and uncorrected.",
        fit["test"] != "satterthwaite"
        and f"For a term with one coefficient, p comes from {deciding_note(fit, study.mixed_models[name].samples)}.",
        fit["singular"] and "The fit is singular.",
    )
    return Table(f"Fixed effects of the mixed model {name}", columns, note, f"mixed/{name}/estimates")


def zero_tests(study: Config, name: str) -> dict[str, str]:
    """What is tested for each term that has a coefficient per level, and so does not compare the levels."""
    formula = parse_formula(study.mixed_models[name].formula)
    coefficients = ":" + ":".join(ESTIMATES.read(study.results, name=name)["term"])
    factors = [str(variable) for variable in formula.predictors if f":{variable}[" in coefficients]
    questions = {}
    for term, within in indicator_factors(formula.fixed, factors).items():
        if within:
            rest = [str(variable) for variable in term if str(variable) not in within]
            kind = "slope" if len(rest) == 1 and rest[0] not in factors else "effect"
            tested = f"the {kind} of {' × '.join(rest)}" if rest else "the mean (the intercept)"
            questions[term_label(term)] = (
                f"The test of {term_label(term).replace(':', ' × ')} asks whether {tested} is zero at every level of "
                f"{' × '.join(within)}, not whether the levels differ"
            )
    return questions
