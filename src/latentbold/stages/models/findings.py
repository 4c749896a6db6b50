"""The report's sections on the choice models: their ranking, and the winner's parameters."""

import pandas as pd

from latentbold.models.spec.bound_model import PRIORS
from latentbold.render.section import Section
from latentbold.render.wording import counted, decimals_for, exact, fixed, joined, p_value, quantity, rounded
from latentbold.stages.models import journal
from latentbold.stages.models.config import Config
from latentbold.stages.models.results import BOUNDS, GROUP, RANKING, SUBJECTS, winner_in

DECISIVE = 10
FEW_DIFFERENCES = 4


def sections(study: Config) -> list[Section]:
    """No section if the study has no models."""
    if not study.models:
        return []
    winner = winner_in(study.results)
    return [_ranking(study, winner), _parameters(study, winner)]


def _ranking(study: Config, winner: str) -> Section:
    ranking, fits = RANKING.read(study.results), journal.diagnostics(study)
    section = Section("Model comparison", tables=[journal.models(study)], details=[journal.convergence(study)])
    for row in fits[~fits["converged"]].itertuples():
        section.cautions.append(f"{row.Index} did not converge ({row.problem}), so its place in the ranking is unsure.")
    trial, subject = (ranking[ranking["unit"] == unit] for unit in ("trial", "subject"))
    if len(trial) > 1:
        _verdict(section, trial, winner)
    else:
        section.findings.append(f"{winner}, the only model, has a LOOIC of {fixed(trial['looic'].iloc[0], 1)}.")
    for row in trial[~trial["reliable"]].itertuples():
        section.cautions.append(
            f"Under {row.model}, {row.bad_k} of {row.observations} trials have a Pareto k above 0.7, so its LOOIC is "
            "rough."
        )

    coding = fits.loc[winner]
    if pd.notna(coding["options"]):
        section.notes.append(f"The options are {coding['options']}.")
    if pd.notna(coding["worst_outcome"]):
        section.notes.append(
            f"The worst outcome is taken to be {exact(coding['worst_outcome'])}, and the best "
            f"{exact(coding['best_outcome'])}."
        )
    if not subject["reliable"].all():
        section.notes.append(
            "The LOOIC leaves out one trial. Leaving out a whole participant gives no valid estimate here, since "
            f"{subject['bad_k'].sum()} of {subject['observations'].sum()} Pareto k values exceed 0.7. It is not shown, "
            "and the source table marks it as not reliable. To test the models on new participants, add the config "
            "section cross_validation."
        )
    if fits["learns"].any():
        section.notes.append(
            "For a learning model, the ranking tests how well one response is predicted from the real history, given "
            "all the others. It does not test forecasts of later trials, nor whether the model would learn the task "
            "by its own choices; a full replay does the latter."
        )
    section.figures.append("ranking")
    return section


def _verdict(section: Section, trial: pd.DataFrame, winner: str) -> None:
    best, second = trial.iloc[0], trial.iloc[1]
    gap = f"{second['looic_difference']:.1f} (SE {second['looic_difference_se']:.1f})"
    lead = f"{best['model']} is the winner" if best["model"] == winner else f"{best['model']} predicts best"
    section.findings.append(
        f"{lead}: its LOOIC is {fixed(best['looic'], 1)}, ahead of {second['model']} by {gap}."
        + f" The order is {joined(trial['model'], 50)}." * (len(trial) > 2)
    )
    if best["model"] != winner:
        section.cautions.append(f"The config pins {winner} as the winner, but {best['model']} has a lower LOOIC.")
    if second["looic_difference"] < max(DECISIVE, 2 * second["looic_difference_se"]):
        section.cautions.append(f"The ranking is not decisive: {best['model']} leads {second['model']} by only {gap}.")
    if (by_waic := trial.loc[trial["waic"].idxmin(), "model"]) != best["model"]:
        section.cautions.append(f"WAIC disagrees with LOOIC: it prefers {by_waic} to {best['model']}.")


def _parameters(study: Config, winner: str) -> Section:
    subjects, group, bounds = (x.read(study.results, model=winner) for x in (SUBJECTS, GROUP, BOUNDS))
    section = Section(f"Parameters of {winner}", uses=["winner.parameters"], tables=[journal.parameters(study)])
    estimates, differences = (group[group["kind"] == kind] for kind in ("estimate", "difference"))
    for label, rows in estimates.groupby("group", dropna=False, sort=False):
        values = [f"{quantity(row.parameter, row.level)} = {rounded(row.mean)}" for row in rows.itertuples()]
        whose = "The group's estimates" if pd.isna(label) else f"The estimates for the group {label}"
        section.findings.append(f"{whose} are {joined(values, 20)}.")
    credible = differences[differences["hdi_low"] * differences["hdi_high"] > 0]
    stated = differences if len(differences) <= FEW_DIFFERENCES else credible
    for row in stated.itertuples():
        mean, low, high = (fixed(x, decimals_for([row.sd])) for x in (row.mean, row.hdi_low, row.hdi_high))
        test = f"; on participants' means, t({exact(round(row.df, 1))}) = {fixed(row.t)}, {p_value(row.p)}"
        section.findings.append(
            f"The difference {quantity(row.parameter, row.level, row.group)} is {mean}, and its 95% HDI [{low}, "
            f"{high}] {'excludes' if row.Index in credible.index else 'includes'} zero{test * pd.notna(row.t)}."
        )
    disputed = differences[
        differences["p"].notna() & ((differences["p"] < 0.05) != differences.index.isin(credible.index))
    ]
    is_hierarchical = study.models[winner].pooling == "hierarchical"
    if is_hierarchical and differences["p"].notna().any():
        section.notes.append(
            "The t tests are given only for comparison with Feng et al. (2023), whose priors these are. The hierarchy "
            "draws participants' means together, which can make their p values too small."
        )
    if len(disputed):
        unpaired = not PRIORS[study.priors].coupled and is_hierarchical
        section.cautions.append(
            "The 95% HDI and the t test on participants' means disagree about "
            f"{joined(map(quantity, disputed['parameter'], disputed['level'], disputed['group']), 5)}. The t test "
            "ignores the uncertainty of those means"
            + (f", and under the {study.priors} priors the HDI treats levels as unpaired." if unpaired else ".")
        )
    if others := len(differences) - len(stated):
        section.findings.append(f"The interval includes zero for {counted(others, 'other difference')}.")

    for row in bounds.dropna(subset="piled_on").itertuples():
        high, width = row.piled_on == "high", row.high - row.low
        wider = f"[{row.low:g}, {row.high + width:g}]" if high else f"[{row.low - width:g}, {row.high:g}]"
        section.cautions.append(
            f"{row.near_high if high else row.near_low:.0%} of participants have "
            f"{quantity(row.parameter, row.level)} near its bound of {row.high if high else row.low:g}, which "
            f"may hold their estimates back. To widen it, give {winner} "
            f"`bounds: {{{row.parameter}: {wider}}}`."
        )
    for key, rows in subjects[subjects["trials"] == 0].groupby(["parameter", "level"], dropna=False):
        section.cautions.append(
            f"No trial informs {quantity(*key)} for {joined(rows['subject'])}; only the group or the prior does."
        )
    if len(constant := subjects.loc[~subjects["responses_vary"], "subject"].unique()):
        section.cautions.append(
            f"The response of {joined(constant)} never varies, so the group or the prior decides much there."
        )
    section.figures.append("parameters")
    return section
