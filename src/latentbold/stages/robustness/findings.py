"""The report's sections on model recovery, other priors and cross-validation."""

from latentbold.render.section import Section
from latentbold.render.table import Table, numbers, proportions, yes_no
from latentbold.render.wording import correlation, joined, quantity
from latentbold.stages.checks.findings import not_replayed
from latentbold.stages.checks.results import SUMMARY
from latentbold.stages.models.results import RANKING, winner_in
from latentbold.stages.robustness.config import Config
from latentbold.stages.robustness.results import CONFUSION, GROUP_BY_PRIORS, KFOLD, MOVEMENTS

CONFUSED = 0.8
STABLE_R = 0.95
ENOUGH_ESS = 100
QUANTITY = ["parameter", "level", "group"]


def sections(study: Config) -> list[Section]:
    """A section for each of these that ran."""
    stages = {
        _confusion: study.model_recovery,
        _sensitivity: study.sensitivity,
        _folds: study.cross_validation,
    }
    return [stage(study) for stage, ran in stages.items() if ran]


def _confusion(study: Config) -> Section:
    assert study.model_recovery
    table = CONFUSION.read(study.results)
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


def _sensitivity(study: Config) -> Section:
    moved, group = MOVEMENTS.read(study.results), GROUP_BY_PRIORS.read(study.results)
    section = Section("Sensitivity to the priors", uses=["winner.parameters"])
    winner = winner_in(study.results)
    if study.models[winner].pooling != "hierarchical":
        section.cautions.append(
            f"The presets are priors of a hierarchy, and {winner} has none. Its refits all had the same uniform "
            "prior, so they say nothing about sensitivity."
        )
        return section
    if not_replayed(study):
        section.notes.append(f"The priors' predictions of responses are left out, since {winner} cannot be simulated.")
    elif set(SUMMARY.read(study.results)["scheme"]) == {"one_step"}:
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


def _folds(study: Config) -> Section:
    table, section = KFOLD.read(study.results), Section("Cross-validation over participants")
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
    if (by_trial := RANKING.read(study.results)["model"][0]) != table["model"][0]:
        section.cautions.append(f"{by_trial} predicts left-out trials best, but {table['model'][0]} new participants.")
    if len(unsure := table["model"][~table["converged"] | (table["min_integration_ess"] < ENOUGH_ESS)]):
        section.cautions.append(
            f"A fit or fold of {joined(unsure)} did not converge or was integrated roughly; see the table."
        )
    return section
