"""The report's sections on the choice models: their ranking, and the winner's parameters."""

import pandas as pd

from latentbold.config.study import Study
from latentbold.errors import listing
from latentbold.report.section import Section, p_value
from latentbold.results import quantity_name, read_result

DECISIVE = 10
MANY_BAD_K = 0.01
PAPER_DRAWS = 2000


def sections(study: Study) -> list[Section]:
    """No section if the study has no models."""
    if not study.models:
        return []
    ranking = read_result(study.results / "comparison/ranking.tsv")
    winner = ranking.loc[ranking["winner"], "model"].iloc[0]
    return [_ranking(study, ranking, winner), _parameters(study, winner)]


def _ranking(study: Study, ranking: pd.DataFrame, winner: str) -> Section:
    fits = {name: read_result(study.results / f"fits/{name}/diagnostics.tsv", ("options",)) for name in study.models}
    diagnostics = pd.concat(fits, names=["model", None]).reset_index(level=0)
    section = Section("Model comparison")
    for row in diagnostics[~diagnostics["converged"]].itertuples():
        section.cautions.append(f"{row.model} did not converge ({row.problem}), so its place in the ranking is unsure.")
    trial, subject = (ranking[ranking["unit"] == unit] for unit in ("trial", "subject"))
    best = trial.iloc[0]
    if len(trial) > 1:
        _verdict(section, trial, winner)
    else:
        section.findings.append(f"{winner}, the only model, has a LOOIC of {best['looic']:.1f}.")
    for row in trial[trial["bad_k"] > MANY_BAD_K * trial["observations"]].itertuples():
        section.cautions.append(
            f"{row.bad_k} of {row.model}'s trials have a Pareto k above 0.7, so its LOOIC is rough."
        )

    coding, sampler = fits[winner].iloc[0], study.sampler
    outcomes = f" Outcomes range from {coding['worst_outcome']:g} to {coding['best_outcome']:g}."
    section.notes += [
        f"The options are {coding['options']}.{outcomes if pd.notna(coding['worst_outcome']) else ''}",
        f"Each model was sampled under {study.priors} priors in {sampler.chains} chains of {sampler.warmup} warm-up "
        f"and {sampler.draws} kept draws, or more where the table shows further attempts.",
        f"Models are ranked by leaving out one trial. Leaving out a participant, {subject['bad_k'].sum()} of "
        f"{subject['observations'].sum()} Pareto k values exceed 0.7; where any does, that LOOIC is unreliable, "
        "and `cross_validation` gives the exact figure.",
    ]
    if study.simulate and sampler.draws < PAPER_DRAWS:
        section.notes.append("To finish quickly, this simulated study uses shorter chains than the published ones do.")
    if diagnostics["learns"].any():
        section.notes.append(
            "For a learning model, leaving out a trial removes its response from the likelihood, but its choice and "
            "outcome still shape the values in later trials. So the ranking tests how well a model predicts one "
            "response from the real history, given all the others. It does not test forecasts of later trials, nor "
            "whether the model would learn the task by its own choices; the replay below does the latter."
        )
    section.figures["ranking"] = "Each model's distance from the best. Lower is better."
    section.tables["Ranking"] = ranking
    section.tables["Convergence"] = diagnostics.loc[:, :"cpu_seconds"]
    return section


def _verdict(section: Section, trial: pd.DataFrame, winner: str) -> None:
    best, second = trial.iloc[0], trial.iloc[1]
    gap = f"{second['looic_difference']:.1f} (SE {second['looic_difference_se']:.1f})"
    lead = f"{best['model']} is the winner" if best["model"] == winner else f"{best['model']} predicts best"
    section.findings.append(
        f"{lead}: its LOOIC is {best['looic']:.1f}, ahead of {second['model']} by {gap}. "
        f"The order is {listing(trial['model'], 50)}."
    )
    if best["model"] != winner:
        section.cautions.append(f"The config pins {winner} as the winner, but {best['model']} has a lower LOOIC.")
    if second["looic_difference"] < DECISIVE:
        section.cautions.append(f"The ranking is not decisive: {best['model']} leads {second['model']} by only {gap}.")
    if (by_waic := trial.loc[trial["waic"].idxmin(), "model"]) != best["model"]:
        section.cautions.append(f"WAIC disagrees with LOOIC: it prefers {by_waic} to {best['model']}.")


def _parameters(study: Study, winner: str) -> Section:
    subjects, group, bounds = (
        read_result(study.results / f"fits/{winner}/{name}.tsv") for name in ("subjects", "group", "bounds")
    )
    section = Section(f"Parameters of {winner}", uses=["winner.parameters"])
    estimates, differences = (group[group["kind"] == kind] for kind in ("estimate", "difference"))
    for label, rows in estimates.groupby("group", dropna=False, sort=False):
        values = [f"{quantity_name(row.parameter, row.level)} {row.mean:.3g}" for row in rows.itertuples()]
        section.findings.append(
            f"Under {winner}, {'the group' if pd.isna(label) else label} has {listing(values, 20)}."
        )
    for row in differences.itertuples():
        where = "" if pd.isna(row.group) else f", {row.group},"
        test = "" if pd.isna(row.t) else f"; on posterior means, t({row.df:.3g}) = {row.t:.2f}, {p_value(row.p)}"
        credible = not row.hdi_low <= 0 <= row.hdi_high
        (section.findings if credible or len(differences) <= 4 else section.notes).append(
            f"The difference in {quantity_name(row.parameter, row.level)}{where} is {row.mean:.3g}, 95% HDI "
            f"[{row.hdi_low:.3g}, {row.hdi_high:.3g}], which {'excludes' if credible else 'includes'} zero{test}."
        )

    for row in bounds.dropna(subset="piled_on").itertuples():
        high, width = row.piled_on == "high", row.high - row.low
        wider = f"[{row.low:g}, {row.high + width:g}]" if high else f"[{row.low - width:g}, {row.high:g}]"
        section.cautions.append(
            f"{row.near_high if high else row.near_low:.0%} of participants have "
            f"{quantity_name(row.parameter, row.level)} near its bound of {row.high if high else row.low:g}, which "
            f"may hold their estimates back. To widen it, give {winner} "
            f"`bounds: {{{row.parameter}: {wider}}}`."
        )
    for key, rows in subjects[subjects["trials"] == 0].groupby(["parameter", "level"], dropna=False):
        section.cautions.append(
            f"No trial informs {quantity_name(*key)} for {listing(rows['subject'])}; only the group or the prior does."
        )
    if len(constant := subjects.loc[~subjects["responses_vary"], "subject"].unique()):
        section.cautions.append(
            f"The response of {listing(constant)} never varies, so the group or the prior decides much there."
        )
    section.figures["parameters"] = "Participants' posterior means, and the group's estimate with its 95% HDI."
    section.tables["Group estimates and differences"] = group
    return section
