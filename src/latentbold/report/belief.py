"""The report's sections on model recovery, priors, cross-validation, uncertainty and planning."""

from latentbold.config.study import Study
from latentbold.report.checks import RECOVERY_NOTE, not_replayed, recovery_columns
from latentbold.report.section import Section, result, winner_of
from latentbold.report.table import Table, intervals, numbers, proportions, yes_no
from latentbold.report.wording import correlation, counted, decimals_for, joined, point, quantity, rounded

CONFUSED, STABLE_R, RELIABLE, ENOUGH_POWER, ENOUGH_ESS = 0.8, 0.95, 0.7, 0.8, 100
QUANTITY = ["parameter", "level", "group"]


def sections(study: Study) -> list[Section]:
    """A section for each of these that ran."""
    stages = {
        _confusion: study.model_recovery,
        _sensitivity: study.sensitivity,
        _folds: study.cross_validation,
        _planning: study.planning,
    }
    return [stage(study) for stage, ran in stages.items() if ran]


def _confusion(study: Study) -> Section:
    assert study.model_recovery
    table = result(study, "recovery/confusion")
    right = table[table["simulated"] == table["fitted"]]
    wins = {f"{name} won": numbers(own["wins"]) for name, own in table.groupby("fitted", sort=False)}
    columns = {"Data made by": table["simulated"].unique()} | wins
    section = Section("Model recovery", tables=[Table("Simulated studies won", columns, source="recovery/confusion")])
    section.findings.append(
        f"The model that made the data won {right['wins'].sum()} of {table['wins'].sum()} simulated studies."
    )
    section.cautions += [
        f"{row.simulated} wins only {row.share:.0%} of the studies that it made, so this design can miss it."
        for row in right[right["share"] < CONFUSED].itertuples()
    ]
    if lost := len(right) * study.model_recovery.simulations - table["wins"].sum():
        section.cautions.append(f"Left out because a fit did not converge: {lost} of the simulated studies.")
    section.figures.append("confusion")
    return section


def _sensitivity(study: Study) -> Section:
    moved, group = (result(study, f"sensitivity/{name}") for name in ("parameters", "group"))
    section = Section("Sensitivity to the priors", uses=["winner.parameters"])
    winner = winner_of(study)
    if study.models[winner].pooling != "hierarchical":
        section.cautions.append(
            f"The presets are priors of a hierarchy, and {winner} has none. Its refits all had the same uniform "
            "prior, so they say nothing about sensitivity."
        )
        return section
    if not_replayed(study):
        section.notes.append(f"The priors' predictions of responses are left out, since {winner} cannot be simulated.")
    elif set(result(study, "validation/summary")["scheme"]) == {"one_step"}:
        section.notes.append("The priors' predictions of responses follow each participant's real history.")
    for preset, rows in moved.groupby("priors", sort=False):
        if not rows["converged"].all():
            section.cautions.append(f"The refit under the {preset} priors did not converge, so it shows little.")
            continue
        section.findings.append(
            f"Under the {preset} priors, participants' estimates correlate at r ≥ {correlation(rows['r'].min())} with "
            f"those reported, and none moves by more than {rows['largest_shift_sd'].max():.2f} posterior SD."
        )
        if weak := [quantity(row.parameter, row.level) for row in rows[rows["r"] < STABLE_R].itertuples()]:
            section.cautions.append(
                f"Under the {preset} priors, participants' estimates of {joined(weak)} change (r < {STABLE_R})."
            )
    for key, rows in group.query("kind == 'difference' and converged").groupby(QUANTITY, dropna=False):
        credible = rows["hdi_low"] * rows["hdi_high"] > 0
        if credible.nunique() > 1:
            section.cautions.append(
                f"The difference in {quantity(*key)} excludes zero under the priors "
                f"{joined(rows['priors'][credible])}, but not under {joined(rows['priors'][~credible])}."
            )
    section.figures.append("sensitivity")
    section.figures.append("prior_predictive")
    columns = {
        "Priors": moved["priors"],
        "Parameter": map(quantity, moved["parameter"], moved["level"]),
        "r": proportions(moved["r"], 3),
        "Largest shift (posterior SDs)": numbers(moved["largest_shift_sd"], 2),
        "Converged": yes_no(moved["converged"]),
    }
    section.tables.append(Table("How participants' estimates move", columns, source="sensitivity/parameters"))
    return section


def _folds(study: Study) -> Section:
    table, section = result(study, "comparison/kfold"), Section("Cross-validation over participants")
    columns = {
        "Model": table["model"],
        "−2 elpd": numbers(table["kfoldic"], 1),
        "Difference": numbers(table["kfoldic_difference"], 1),
        "SE": numbers(table["kfoldic_difference_se"], 1),
        "Converged": yes_no(table["converged"]),
        "Smallest integration ESS": numbers(table["min_integration_ess"]),
    }
    section.tables.append(Table("How the models predict new participants", columns, source="comparison/kfold"))
    behind = [
        f"{row.model} by {row.kfoldic_difference:.1f} (SE {row.kfoldic_difference_se:.1f})"
        for row in table[1:].itertuples()
    ]
    section.findings.append(
        f"{table['model'][0]} predicts new participants best{', ahead of ' * bool(behind)}{joined(behind, 50)}."
    )
    if (by_trial := result(study, "comparison/ranking")["model"][0]) != table["model"][0]:
        section.cautions.append(f"{by_trial} predicts left-out trials best, but {table['model'][0]} new participants.")
    if len(unsure := table["model"][~table["converged"] | (table["min_integration_ess"] < ENOUGH_ESS)]):
        section.cautions.append(
            f"A fit or fold of {joined(unsure)} did not converge or was integrated roughly; see the table."
        )
    return section


def uncertainty_sections(study: Study) -> list[Section]:
    """This one follows the group tests."""
    if not study.uncertainty:
        return []
    section = Section("Uncertainty carried to the brain", uses=["winner.parameters"])
    clusters, covariates = (result(study, f"uncertainty/{name}") for name in ("clusters", "reliability"))
    for row in covariates.itertuples():
        text = (
            f"The covariate {row.covariate} of the test {row.test} has a reliability of {correlation(row.reliability)}."
        )
        (section.cautions if row.reliability < RELIABLE else section.findings).append(text)
    surviving = clusters[clusters["significant"].astype(bool)]
    for row in surviving.drop_duplicates(["test", "x", "y", "z"]).itertuples():
        (section.cautions if row.survives < 0.5 else section.findings).append(
            f"In {row.test}, the cluster at {point((row.x, row.y, row.z))} survives in "
            f"{row.survives:.0%} of {counted(row.draws, 'posterior draw')}"
            + ("." if row.region == "brain" else f", within {row.region}.")
        )
    section.notes.append(
        "A draw is noisier than the posterior mean and knows nothing of the scans, so this check is strict."
    )
    return [section]


def _planning(study: Study) -> Section:
    power, recovery = (result(study, f"planning/{name}") for name in ("power", "recovery"))
    sizes = [{key.title(): numbers(table[key]) for key in ("participants", "trials")} for table in (power, recovery)]
    columns = {
        "Difference": map(quantity, power["parameter"], power["level"], power["group"]),
        "Assumed": numbers(power["assumed"], decimals_for(power["assumed"])),
        "Power": proportions(power["power"]),
        "95% interval": intervals(power["low"], power["high"], 2, leading_zero=False),
    }
    section = Section("Planning, on simulated studies")
    section.tables = [
        Table("Power", sizes[0] | columns, source="planning/power"),
        Table("Recovery", sizes[1] | recovery_columns(recovery), RECOVERY_NOTE, "planning/recovery"),
    ]
    for key, rows in power[power["assumed"] != 0].groupby(QUANTITY, dropna=False):
        enough = rows[rows["power"] >= ENOUGH_POWER].sort_values(["participants", "trials"])
        best = enough.iloc[0] if len(enough) else rows.loc[rows["power"].idxmax()]
        verdict = "the smallest with enough power is" if len(enough) else "none has enough power; the best is"
        section.findings.append(
            f"Of the sizes tried for a difference of {rounded(best['assumed'])} in {quantity(*key)}, {verdict} "
            f"{best['participants']} participants with {best['trials']} trials: {best['power']:.0%} "
            f"({best['low']:.0%} to {best['high']:.0%})."
        )
    if lost := recovery.drop_duplicates(["participants", "runs", "trials"])["unconverged"].sum():
        section.cautions.append(
            f"{counted(lost, 'simulated study', 'simulated studies')} did not converge. Those count as detecting "
            "nothing, and are left out of recovery."
        )
    section.notes.append(
        f"Power is how often the 95% HDI excludes zero on the assumed side; {ENOUGH_POWER:.0%} counts as enough. It "
        "holds for the assumed model and population."
    )
    section.figures.append("planning")
    return section
