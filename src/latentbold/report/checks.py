"""The report's sections on predictive checks, recovery, and what parameters mean."""

import pandas as pd

from latentbold.config.study import Study
from latentbold.report.section import Section
from latentbold.results import quantity_name, read_result

WEAK_R = 0.7
DEFAULT_SIMULATIONS = 50
SCHEMES = {"static": "Predictions", "one_step": "Predictions one step ahead", "replay": "Full replays"}
LEVELS = {"subject": "by participant", "trial": "by trial", "overall": "overall"}


def sections(study: Study) -> list[Section]:
    """A section for each check that ran."""
    stages = {_validation: study.models, _recovery: study.recovery, _accuracy: study.accuracy}
    return [stage(study) for stage, ran in stages.items() if ran]


def failed_checks(study: Study) -> tuple[str, list[str]]:
    """The winner, and the predictive checks that it fails."""
    summary = read_result(study.results / "validation/summary.tsv")
    failed = summary[~summary["passed"]]
    names = [f"{SCHEMES[row.scheme].lower()} {LEVELS[row.level]}" for row in failed.itertuples()]
    return summary["model"].iloc[0], names


def _validation(study: Study) -> Section:
    summary = read_result(study.results / "validation/summary.tsv")
    section = Section("Predictive checks", tables={"Checks": summary})
    for scheme, rows in summary.groupby("scheme", sort=False):
        subject, trial, overall = (rows[rows["level"] == level].iloc[0] for level in LEVELS)
        section.findings.append(
            f"{SCHEMES[scheme]} of the {overall['measure']} correlate {subject['r']:.3f} with the data by participant "
            f"and {trial['r']:.3f} by trial. Overall it is {overall['observed']:.3f}, against "
            f"{overall['predicted']:.3f} predicted (Bayesian p = {overall['bayes_p']:.2f})."
        )
    for row in summary[~summary["passed"]].itertuples():
        reason = f"{row.outside} of {row.points} observed values lie outside their 95% HDI"
        section.cautions.append(
            f"{row.model} fails a predictive check. {SCHEMES[row.scheme]} {LEVELS[row.level]}: "
            f"{f'Bayesian p = {row.bayes_p:.3f}' if row.level == 'overall' else reason}."
        )
    if set(summary["scheme"]) == {"one_step"}:
        section.notes.append(
            "Each prediction follows the participant's own history. A full replay needs task.schedule."
        )
    section.figures["validation"] = (
        f"{summary['replicates'].iloc[0]} replicates of the study. Bands and bars are 95% HDIs."
    )
    return section


def _recovery(study: Study) -> Section:
    assert study.recovery is not None
    table = pd.concat(read_result(study.results / f"recovery/{name}.tsv") for name in ("parameters", "differences"))
    names = [quantity_name(row.parameter, row.level) for row in table.itertuples()]
    section, first = Section("Recovery", tables={"Recovery": table}, uses=["winner.parameters"]), table.iloc[0]
    values = "; ".join(f"{name} {r:.2f}" for name, r in zip(names, table["mean_r"], strict=True))
    section.findings.append(f"Over {first['simulations']} simulations, estimates correlate with the truth: {values}.")
    section.cautions += [
        f"{name} is recovered weakly (r = {r:.2f}), so differences between participants in it mean little."
        for name, r in zip(names, table["mean_r"], strict=True)
        if r < WEAK_R
    ]
    if first["unconverged"]:
        section.cautions.append(f"{first['unconverged']} recovery fits did not converge and are left out.")
    if study.recovery.simulations < DEFAULT_SIMULATIONS:
        section.notes.append(
            f"These are fewer simulations than the {DEFAULT_SIMULATIONS} of the paper and the default."
        )
    section.figures["recovery"] = "The winner's posterior means as the truth, against estimates from simulated choices."
    if study.recovery.pooling:
        pooling = read_result(study.results / "recovery/pooling.tsv")
        saved = pooling[pooling["kind"] == "estimate"].groupby("pooling")["error_saved"].mean()
        section.findings.append(
            f"On simulated data the hierarchy saves {saved['individual']:.0%} of the error of individual fits and "
            f"{saved['pooled']:.0%} of that of a pooled fit, averaged over the parameters."
        )
        section.figures["pooling"] = "The error of participants' estimates, and how much of it the hierarchy saves."
        section.tables["Pooling"] = pooling
    return section


def _accuracy(study: Study) -> Section:
    section = Section("What the parameters mean in this task")
    for name in study.accuracy:
        grid = read_result(study.results / f"accuracy/grids/{name}.tsv")
        best = grid[grid["optimum"]].iloc[0]
        section.notes.append(
            f"Under {name}, accuracy is highest ({best['smoothed']:.2f}) at α = {best['alpha']:.2f} "
            f"and τ = {best['tau']:.3g}."
        )
    section.figures["accuracy"] = "How often a simulated learner takes the best option. The star marks the optimum."
    section.figures["learning_curves"] = "What the learning rate and the inverse temperature each do."
    return section
