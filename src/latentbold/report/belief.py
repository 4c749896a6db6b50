"""The report's sections on model recovery, priors, cross-validation, uncertainty and planning."""

import pandas as pd

from latentbold.config.study import Study
from latentbold.errors import listing
from latentbold.report.section import Section
from latentbold.results import quantity_name, read_result

CONFUSED, STABLE_R, RELIABLE, ENOUGH_POWER, ENOUGH_ESS = 0.8, 0.95, 0.7, 0.8, 100
QUANTITY = ["parameter", "level", "group"]


def sections(study: Study) -> list[Section]:
    """A section for each of these that ran."""
    stages = {
        _confusion: study.model_recovery,
        _sensitivity: study.sensitivity,
        _folds: study.cross_validation,
        _uncertainty: study.uncertainty,
        _planning: study.planning,
    }
    return [stage(study) for stage, ran in stages.items() if ran]


def _name(parameter: str, level: object, group: object) -> str:
    return quantity_name(parameter, level) + ("" if pd.isna(group) else f" ({group})")


def _confusion(study: Study) -> Section:
    assert study.model_recovery
    table = read_result(study.results / "recovery/confusion.tsv")
    section, right = (
        Section("Model recovery", tables={"Confusion": table}),
        table[table["simulated"] == table["fitted"]],
    )
    section.findings.append(
        f"The model that made the data won {right['wins'].sum()} of {table['wins'].sum()} simulated studies."
    )
    section.cautions += [
        f"{row.simulated} wins only {row.share:.0%} of the studies that it made, so this design can miss it."
        for row in right[right["share"] < CONFUSED].itertuples()
    ]
    if lost := len(right) * study.model_recovery.simulations - table["wins"].sum():
        section.cautions.append(f"{lost} simulated studies are left out of model recovery: a fit did not converge.")
    section.figures["confusion"] = "How often each model wins, by the model that made the data, and the inverse."
    return section


def _sensitivity(study: Study) -> Section:
    moved, group = (read_result(study.results / f"sensitivity/{name}.tsv") for name in ("parameters", "group"))
    section = Section("Sensitivity to the priors", uses=["winner.parameters"])
    for preset, rows in moved.groupby("priors", sort=False):
        if not rows["converged"].all():
            section.cautions.append(f"The refit under the {preset} priors did not converge, so it shows little.")
            continue
        section.findings.append(
            f"Under the {preset} priors, participants' estimates correlate at least {rows['r'].min():.3f} with those "
            f"reported, and none moves by more than {rows['largest_shift_sd'].max():.2f} posterior SD."
        )
        if weak := [quantity_name(row.parameter, row.level) for row in rows[rows["r"] < STABLE_R].itertuples()]:
            section.cautions.append(f"Under the {preset} priors, the order of participants changes in {listing(weak)}.")
    for key, rows in group.query("kind == 'difference'").groupby(QUANTITY, dropna=False):
        credible = rows["hdi_low"] * rows["hdi_high"] > 0
        if credible.nunique() > 1:
            section.cautions.append(
                f"The difference in {_name(*key)} excludes zero under the priors {listing(rows['priors'][credible])}, "
                f"but not under {listing(rows['priors'][~credible])}."
            )
    section.figures["sensitivity"] = "Group estimates and differences under each preset, with 95% HDIs."
    section.figures["prior_predictive"] = "What each preset expects of a participant before any data."
    section.tables["How participants' estimates move"] = moved
    return section


def _folds(study: Study) -> Section:
    table = read_result(study.results / "comparison/kfold.tsv")
    section = Section("Cross-validation over participants", tables={"Ranking": table})
    behind = [
        f"{row.model} by {row.kfoldic_difference:.1f} (SE {row.kfoldic_difference_se:.1f})"
        for row in table[1:].itertuples()
    ]
    section.findings.append(
        f"{table['model'][0]} predicts new participants best{', ahead of ' * bool(behind)}{listing(behind, 50)}."
    )
    if (by_trial := read_result(study.results / "comparison/ranking.tsv")["model"][0]) != table["model"][0]:
        section.cautions.append(f"{by_trial} predicts left-out trials best, but {table['model'][0]} new participants.")
    if len(unsure := table["model"][~table["converged"] | (table["min_integration_ess"] < ENOUGH_ESS)]):
        section.cautions.append(
            f"A fold of {listing(unsure)} did not converge or was integrated roughly; see the table."
        )
    return section


def _uncertainty(study: Study) -> Section:
    section = Section("Uncertainty carried to the brain", uses=["winner.parameters"])
    clusters, covariates = (
        read_result(study.results / f"uncertainty/{name}.tsv") for name in ("clusters", "reliability")
    )
    for row in covariates.itertuples():
        text = f"The covariate {row.covariate} of the test {row.test} has a reliability of {row.reliability:.2f}."
        (section.cautions if row.reliability < RELIABLE else section.findings).append(text)
    for row in clusters[clusters["significant"].astype(bool)].itertuples():
        (section.cautions if row.survives < 0.5 else section.findings).append(
            f"In {row.test}, the cluster at ({row.x:g}, {row.y:g}, {row.z:g}) mm ({row.region}) survives in "
            f"{row.survives:.0%} of {row.draws} posterior draws."
        )
    section.notes.append(
        "A draw is noisier than the posterior mean and knows nothing of the scans, so this check is strict."
    )
    section.tables["Clusters"] = clusters
    return section


def _planning(study: Study) -> Section:
    power, recovery = (read_result(study.results / f"planning/{name}.tsv") for name in ("power", "recovery"))
    section = Section("Planning, on simulated studies", tables={"Power": power, "Recovery": recovery})
    for key, rows in power[power["assumed"] != 0].groupby(QUANTITY, dropna=False):
        enough = rows[rows["power"] >= ENOUGH_POWER].sort_values(["participants", "trials"])
        best = enough.iloc[0] if len(enough) else rows.loc[rows["power"].idxmax()]
        verdict = "the smallest size with enough power is" if len(enough) else "no size has enough power; the best is"
        section.findings.append(
            f"For a difference of {best['assumed']:.3g} in {_name(*key)}, {verdict} {best['participants']} "
            f"participants with {best['trials']} trials: {best['power']:.0%} ({best['low']:.0%} to {best['high']:.0%})."
        )
    section.notes.append(f"Power is how often the 95% HDI excludes zero; {ENOUGH_POWER:.0%} counts as enough.")
    section.figures["planning"] = "Power and recovery by the size of the study."
    return section
