"""The tables for a journal: models, parameters, mixed models and clusters."""

import math

import pandas as pd

from latentbold.config.group import GroupTest
from latentbold.config.models import Model
from latentbold.config.study import Study
from latentbold.imaging.images import grid_of, open_volume
from latentbold.mixed.formula import parse_formula, term_label
from latentbold.mixed.matrix import indicator_factors
from latentbold.report.section import imaging_of, result, winner_of
from latentbold.report.table import Numbers, Table, degrees, intervals, numbers, p_values, proportions, yes_no
from latentbold.report.wording import (
    MINUS,
    counted,
    decimals_for,
    exact,
    fixed,
    joined,
    level,
    p_value,
    sentences,
    symbol,
)

CORRECTIONS = {"permutation": "permutation", "random_field": "random-field theory"}


def journal_table(study: Study, name: str) -> Table:
    """The table that is written as `tables/<name>`."""
    for prefix, build in {"mixed_tests_": mixed_tests, "mixed_effects_": mixed_effects, "clusters_": clusters}.items():
        if name.startswith(prefix):
            return build(study, name.removeprefix(prefix))
    return {"models": models, "convergence": convergence, "parameters": parameters}[name](study)


def _form(model: Model) -> str:
    parts = [
        model.model.rpartition("/")[2].removesuffix(".stan"),
        *(f"{symbol(name)} by {joined(factors)}" for name, factors in model.by.items()),
        *(f"{symbol(name)} = {exact(value)}" for name, value in model.fixed.items()),
        *(f"{symbol(name)} free" for name in model.free),
        *(f"{symbol(name)} from {exact(low)} to {exact(high)}" for name, (low, high) in model.bounds.items()),
        *[f"means by {model.groups}"] * bool(model.groups),
        *[model.pooling] * (model.pooling != "hierarchical"),
    ]
    return "; ".join(parts)


def models(study: Study) -> Table:
    ranking = result(study, "comparison/ranking")
    rows, people = ranking[ranking["unit"] == "trial"], ranking["observations"].iloc[-1]
    behind = rows[["looic_difference", "looic_difference_se"]].mask(rows["looic_difference_se"] == 0)
    columns = {
        "Model": rows["model"],
        "Form": [_form(study.models[name]) for name in rows["model"]],
        "LOOIC": numbers(rows["looic"], 1),
        "ΔLOOIC": numbers(rows["looic_difference"], 1),
        "SE": numbers(behind["looic_difference_se"], 1),
        "Weight": proportions(rows["looic_weight"]),
        "WAIC": numbers(rows["waic"], 1),
        "k > .7": numbers(rows["bad_k"]),
    }
    unconverged = rows["model"][~rows["converged"]]
    note = sentences(
        f"{rows['observations'].iloc[0]} trials of {counted(people, 'participant')}.",
        "LOOIC, leave-one-out information criterion by trial; ΔLOOIC, its distance from the best model's, with the "
        f"standard error (SE); weight, exp({MINUS}ΔLOOIC/2), normalised; WAIC, widely applicable information "
        "criterion; k > .7, trials whose Pareto k exceeds 0.7. Lower criteria are better.",
        study.winner and f"{study.winner} was carried forward because the configuration names it.",
        len(unconverged) and f"{joined(unconverged, 50)} did not converge.",
    )
    return Table("Comparison of the models", columns, note, "comparison/ranking")


def diagnostics(study: Study) -> pd.DataFrame:
    """A row per model."""
    return pd.concat({name: result(study, f"fits/{name}/diagnostics") for name in study.models}).droplevel(1)


def convergence(study: Study) -> Table:
    rows = diagnostics(study)
    columns = {
        "Model": rows.index,
        "Draws": Numbers(f"{row.chains} × {row.draws}" for row in rows.itertuples()),
        "Tries": numbers(rows["attempts"]),
        "R-hat": numbers(rows["max_rhat"], 3),
        "Bulk ESS": numbers(rows["min_ess_bulk"]),
        "Tail ESS": numbers(rows["min_ess_tail"]),
        "Div.": numbers(rows["divergences"]),
        "Converged": yes_no(rows["converged"]),
    }
    note = (
        "The last try of each fit. Draws, chains × kept draws; R-hat, the largest over all participant and group "
        "parameters; ESS, the smallest effective sample size; div., divergent transitions."
    )
    return Table("Convergence of the fits", columns, note)


def parameters(study: Study) -> Table:
    winner = winner_of(study)
    rows, people = result(study, f"fits/{winner}/group"), result(study, f"fits/{winner}/subjects")["subject"].nunique()
    decimals = decimals_for(rows["sd"])
    columns = {
        "Parameter": map(symbol, rows["parameter"]),
        **{key.title(): rows[key].str.replace(" - ", f" {MINUS} ") for key in ("level", "group")},
        "Mean": numbers(rows["mean"], decimals),
        "95% HDI": intervals(rows["hdi_low"], rows["hdi_high"], decimals),
        "t": numbers(rows["t"], 2),
        "df": degrees(rows["df"]),
        "p": p_values(rows["p"]),
    }
    estimate = {
        "hierarchical": "the typical participant's value, which is the group mean carried from the probit scale",
        "individual": "the mean over participants",
        "pooled": "the value that participants share",
    }[study.models[winner].pooling]
    note = sentences(
        f"n = {people}. Posterior mean and 95% highest-density interval (HDI) of {estimate}.",
        rows["t"].notna().any()
        and "The two-sided, uncorrected t tests are on participants' posterior means: paired between levels, and "
        "Welch's between groups.",
        rows["t"].notna().any()
        and study.models[winner].pooling == "hierarchical"
        and "They are given for comparison with Feng et al. (2023). A hierarchy can make their p values too small, so "
        "rely on the intervals.",
    )
    return Table(f"Parameters of {winner}", columns, note, f"fits/{winner}/group")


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


def zero_tests(study: Study, name: str) -> dict[str, str]:
    """What is tested for each term that has a coefficient per level, and so does not compare the levels."""
    formula = parse_formula(study.mixed_models[name].formula)
    coefficients = ":" + ":".join(result(study, f"mixed/{name}/estimates")["term"])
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


def mixed_tests(study: Study, name: str) -> Table:
    rows, fit = result(study, f"mixed/{name}/tests"), result(study, f"mixed/{name}/fit").iloc[0]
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


def mixed_effects(study: Study, name: str) -> Table:
    estimates, slopes, fits = (result(study, f"mixed/{name}/{table}") for table in ("estimates", "slopes", "fit"))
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


def tested_effect(test: GroupTest, summary: pd.Series) -> str:
    tested = "the mean of" if summary["tested"] == "mean" else f"the effect of {summary['tested']} on"
    others = [key for key in (*test.covariates, *test.nuisance) if key != summary["tested"]]
    if test.between and test.test:
        others.insert(0, test.between)
    return f"{tested} the maps {' minus '.join(test.maps)}" + f", adjusted for {joined(others)}" * bool(others)


def threshold(summary: pd.Series) -> str:
    t = fixed(summary["threshold_t"])
    return {"both": f"|t| > {t}", "positive": f"t > {t}", "negative": f"t < {MINUS}{t}"}[summary["direction"]]


def _correction(summary: pd.Series) -> str:
    both, beyond = summary["direction"] == "both", threshold(summary)
    flips = f" ({summary['permutations']} sign flips)" * (summary["method"] == "permutation")
    return (
        f"Clusters form at one-sided p < {level(summary['cluster_p'])} ({beyond}, df = {summary['df']}) and survive at "
        f"a family-wise error (FWE) p ≤ {level(summary['alpha'])} for their extent, by "
        f"{CORRECTIONS[summary['method']]}{flips}{', over both directions' * both}."
    )


def cluster_columns(
    rows: pd.DataFrame, method: str, small_volumes: bool, incomplete: bool = False
) -> dict[str, list[str]]:
    decimals = int((rows[list("xyz")].astype(float).round(1) % 1 > 0).any(axis=None))
    return {
        **({"Search": list(rows["region"].replace("brain", "whole brain"))} if small_volumes else {}),
        **({"Peak region": list(rows["label"])} if rows["label"].notna().any() else {}),
        "Voxels": numbers(rows["voxels"]),
        "p (FWE)": p_values(rows[f"p_fwe_{method}"]),
        "Peak t": numbers(rows["peak_t"], 2),
        **({"n at peak": numbers(rows["peak_n"])} if incomplete else {}),
        **{axis: numbers(rows[axis], decimals) for axis in "xyz"},
    }


def clusters(study: Study, name: str) -> Table:
    imaging, folder, caption = imaging_of(study), f"imaging/group/{name}", f"Surviving clusters of the test {name}"
    summary, found = result(study, f"{folder}/summary").iloc[0], result(study, f"{folder}/clusters")
    if "not_tested" in summary:
        return Table(caption, cluster_columns(found, "permutation", False), f"Not tested: {summary['not_tested']}.")
    rows, volumes = found[found["significant"].astype(bool)], len(imaging.small_volumes)
    zooms = grid_of(open_volume(study.results / folder / "t.nii.gz")).zooms
    nearest = found[f"p_fwe_{summary['method']}"].min()
    dependent = rows[rows["depends_on_one"].astype(bool)].drop_duplicates(list("xyz"))
    note = sentences(
        not len(rows) and f"No cluster survived{f'; the smallest corrected {p_value(nearest)}' * bool(len(found))}.",
        f"The test is of {tested_effect(imaging.groups[name], summary)}; n = {summary['n']}.",
        _correction(summary),
        summary["voxels_incomplete"]
        and f"Voxels that some participants lack (smallest n = {summary['min_n']}) have fewer degrees of freedom, and "
        "the higher t threshold that gives the same p.",
        volumes and f"Within a small volume, p is corrected for that volume{f', times {volumes}' * (volumes > 1)}.",
        f"Voxels measure {' × '.join(exact(round(x, 2)) for x in zooms)} mm. Coordinates are those of the highest "
        "peak, in mm in the maps' space; negative x is left.",
        len(dependent)
        and f"Leaving out one participant takes the mean signal of {counted(len(dependent), 'cluster')} below the "
        f"threshold (peak t = {joined(numbers(dependent['peak_t'], 2))}).",
    )
    columns = cluster_columns(rows, summary["method"], bool(volumes), bool(summary["voxels_incomplete"]))
    return Table(caption, columns, note, f"{folder}/clusters")
