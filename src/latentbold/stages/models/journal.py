"""The tables for a journal: the ranking, the convergence and the winner's parameters."""

import pandas as pd

from latentbold.models.spec.settings import Model
from latentbold.render.table import Numbers, Table, degrees, intervals, numbers, p_values, proportions, yes_no
from latentbold.render.wording import (
    MINUS,
    counted,
    decimals_for,
    exact,
    joined,
    sentences,
    symbol,
)
from latentbold.stages.models.config import Config
from latentbold.stages.models.results import DIAGNOSTICS, GROUP, RANKING, SUBJECTS, winner_in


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


def models(study: Config) -> Table:
    ranking = RANKING.read(study.results)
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


def diagnostics(study: Config) -> pd.DataFrame:
    """A row per model."""
    return pd.concat({name: DIAGNOSTICS.read(study.results, model=name) for name in study.models}).droplevel(1)


def convergence(study: Config) -> Table:
    rows = diagnostics(study)
    columns = {
        "Model": rows.index,
        "Sampler": rows["algorithm"].map({"gibbs": "Gibbs", "nuts": "NUTS"}),
        "Draws": Numbers(f"{row.chains} × {row.draws}" for row in rows.itertuples()),
        "Tries": numbers(rows["attempts"]),
        "R-hat": numbers(rows["max_rhat"], 3),
        "Bulk ESS": numbers(rows["min_ess_bulk"]),
        "Tail ESS": numbers(rows["min_ess_tail"]),
        "Div.": numbers(rows["divergences"].where(rows["algorithm"] == "nuts")),
        "Converged": yes_no(rows["converged"]),
    }
    note = (
        "The last try of each fit. Draws, chains × kept draws; R-hat, the largest over all participant and group "
        "parameters; ESS, the smallest effective sample size."
    )
    if (rows["algorithm"] == "nuts").any():
        note += " Div., divergent transitions, which only the No-U-Turn sampler (NUTS) can have."
    return Table("Convergence of the fits", columns, note)


def parameters(study: Config) -> Table:
    winner = winner_in(study.results)
    rows, people = (
        GROUP.read(study.results, model=winner),
        SUBJECTS.read(study.results, model=winner)["subject"].nunique(),
    )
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
