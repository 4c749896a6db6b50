"""The report's sections on predictive checks and parameter recovery."""

import pandas as pd

from latentbold.core.links import models_named
from latentbold.render.section import Section
from latentbold.render.table import Numbers, Table, numbers, proportions, yes_no
from latentbold.render.wording import correlation, counted, decimals_for, fixed, joined, quantity, rounded
from latentbold.stages.checks.config import Config
from latentbold.stages.checks.results import DIFFERENCES, PARAMETERS, POOLING, SUMMARY

WEAK_R = 0.7
DEFAULT_SIMULATIONS = 50
SCHEMES = {"static": "Predictions", "one_step": "Predictions one step ahead", "replay": "Full replays"}
RECOVERY_NOTE = "RMSE, root mean squared error; coverage, how often the 95% HDI holds the truth."
LEVELS = {"subject": "by participant", "trial": "by trial", "overall": "overall"}


def sections(study: Config) -> list[Section]:
    """A section for each check that ran."""
    stages = {_validation: study.models, _recovery: study.recovery}
    return [stage(study) for stage, ran in stages.items() if ran]


def failed_checks(study: Config) -> tuple[str, list[str]]:
    """The winner, and the predictive checks that it fails."""
    summary = SUMMARY.read(study.results)
    failed = summary[~summary["passed"]]
    names = [f"{SCHEMES[row.scheme].lower()} {LEVELS[row.level]}" for row in failed.itertuples()]
    return summary["model"].iloc[0], names


def flag_doubtful_winner(study: Config, sections: list[Section]) -> None:
    """Where the winner fails a predictive check, say so in every section that uses it."""
    if not study.models:
        return
    winner, failed = failed_checks(study)
    for section in sections:
        if failed and {"winner", winner} & set(models_named(section.uses, study.models)):
            flag = f"These results rest on {winner}, which fails a predictive check."
            (section.findings or section.notes).append(flag)


def not_replayed(study: Config) -> str | None:
    """Why the winner cannot be run on its own responses, if it cannot."""
    why = SUMMARY.read(study.results)["not_replayed"].iloc[0]
    return why if pd.notna(why) else None


def _validation(study: Config) -> Section:
    summary = SUMMARY.read(study.results)
    section = Section("Predictive checks", tables=[_validation_table(summary)])
    for scheme, rows in summary.groupby("scheme", sort=False):
        subject, trial, overall = (rows[rows["level"] == level].iloc[0] for level in LEVELS)
        section.findings.append(
            f"For the {overall['measure']}, {SCHEMES[scheme].lower()} correlate with the data at r = "
            f"{correlation(subject['r'])} by participant and {correlation(trial['r'])} by trial. Overall it is "
            f"{rounded(overall['observed'])}, against {rounded(overall['predicted'])} predicted."
        )
    for scheme, rows in summary[~summary["passed"]].groupby("scheme", sort=False):
        reasons = [
            f"overall, Bayesian p = {fixed(row.bayes_p, 3, leading_zero=False)}"
            if row.level == "overall"
            else f"{LEVELS[row.level]}, {row.outside} of {row.points} observed values lie outside their 95% HDI"
            for row in rows.itertuples()
        ]
        section.cautions.append(
            f"{summary['model'][0]} fails a predictive check. {SCHEMES[scheme]}: {'; '.join(reasons)}."
        )
    if summary["passed"].all():
        section.findings.insert(0, f"{summary['model'][0]} passes the {len(summary)} predictive checks that were made.")
    if why := not_replayed(study):
        section.cautions.append(
            f"{summary['model'][0]} was checked only one step ahead, on each participant's real history. It was not "
            f"run on its own responses, so there is no full replay, recovery or prior prediction of them. {why}"
        )
    elif set(summary["scheme"]) == {"one_step"} and not study.task.response:
        section.notes.append(
            "Each prediction follows the participant's own history. No full replay was made, since that needs "
            "task.schedule."
        )
    section.figures.append("validation")
    return section


def _validation_table(rows: pd.DataFrame) -> Table:
    columns = {
        "Check": [f"{SCHEMES[row.scheme]} {LEVELS[row.level]}" for row in rows.itertuples()],
        "r": proportions(rows["r"], 3),
        "RMSD": numbers(rows["msd"] ** 0.5, 3),
        "Outside the HDI": Numbers(f"{x.outside} of {x.points}" * (x.level != "overall") for x in rows.itertuples()),
        "Bayesian p": proportions(rows["bayes_p"], 3),
        "Passed": yes_no(rows["passed"]),
    }
    note = "RMSD, root mean squared deviation; Bayesian p, the share of replicates below the observed mean."
    return Table("Predictive checks", columns, note, "validation/summary")


def recovery_columns(rows: pd.DataFrame) -> dict[str, list[str]]:
    decimals = decimals_for(rows["rmse"])
    return {
        "Quantity": list(map(quantity, rows["parameter"], rows["level"])),
        "Mean r": proportions(rows["mean_r"]),
        "SD of r": proportions(rows["sd_r"]),
        "Bias": numbers(rows["bias"], decimals),
        "RMSE": numbers(rows["rmse"], decimals),
        "Coverage": proportions(rows["coverage"]),
    }


def _recovery(study: Config) -> Section:
    assert study.recovery is not None
    parts = [PARAMETERS.read(study.results), DIFFERENCES.read(study.results)]
    table = pd.concat([part for part in parts if len(part)])
    columns, first = recovery_columns(table), table.iloc[0]
    found = dict(zip(columns["Quantity"], table["mean_r"], strict=True))
    section = Section("Parameter recovery", uses=["winner.parameters"])
    section.tables.append(Table("Recovery", columns, RECOVERY_NOTE, "recovery/parameters"))
    section.findings.append(
        f"Over {counted(first['simulations'], 'simulation')}, estimates correlate with the truth at r = "
        f"{joined(f'{correlation(r)} for {name}' for name, r in found.items())}."
    )
    section.cautions += [
        f"{name} is recovered weakly (r = {correlation(r)}), so differences between participants in it mean little."
        for name, r in found.items()
        if r < WEAK_R
    ]
    if first["unconverged"]:
        section.cautions.append(f"Left out of recovery for not converging: {counted(first['unconverged'], 'fit')}.")
    if study.recovery.simulations < DEFAULT_SIMULATIONS:
        section.notes.append(f"These are fewer simulations than the default of {DEFAULT_SIMULATIONS}.")
    section.figures.append("recovery")
    if study.recovery.pooling:
        pooling = POOLING.read(study.results)
        saved = pooling[pooling["kind"] == "estimate"].groupby("pooling")["error_saved"].mean()
        section.findings.append(
            f"On simulated data the hierarchy saves {saved['individual']:.0%} of the error of individual fits and "
            f"{saved['pooled']:.0%} of that of a pooled fit, averaged over the parameters."
        )
        if lost := pooling["unconverged"].iloc[0]:
            section.cautions.append(
                f"Left out of the comparison of poolings, since a fit did not converge: {counted(lost, 'data set')}."
            )
        section.figures.append("pooling")
        columns = {"Fit": list(pooling["pooling"])} | recovery_columns(pooling)
        section.tables.append(Table("Recovery by the way of pooling", columns, RECOVERY_NOTE, "recovery/pooling"))
    return section
