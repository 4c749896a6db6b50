"""The report's section on correlations and mediations."""

import pandas as pd

from latentbold.render.section import Section
from latentbold.render.table import Table, intervals, numbers, p_values, proportions, yes_no
from latentbold.render.wording import correlation, counted, decimals_for, fixed, joined, p_value, spoken
from latentbold.stages.data.findings import unmatched_of
from latentbold.stages.traits.config import Config
from latentbold.stages.traits.results import CORRELATIONS, MEDIATION, VALUES

EFFECTS = {"a": "Predictor → mediator (a)", "b": "Mediator → outcome (b)", "indirect": "Indirect (a × b)"}
WITHIN_GROUPS = "A model with groups draws its estimates toward each group's mean. {} those groups constant."


def sections(study: Config) -> list[Section]:
    traits = study.traits
    if not traits or not traits.analysed():
        return []
    means = [text for mean in traits.means() for text in mean.expressions()]
    section, analysed = Section("Traits", uses=traits.expressions() + means), traits.analysed()
    if traits.correlations:
        table = CORRELATIONS.read(study.results)
        section.uses += list(table["variable"].unique())
        analysed += list(table["variable"].unique())
        _correlations(section, table)
    for name in traits.mediations:
        _mediation(section, name, MEDIATION.read(study.results, name=name))
    values = VALUES.read(study.results)
    if len(lacking := values["subject"][values.filter(set(analysed)).isna().any(axis=1)]):
        # The section on the data already warns of those whom a whole table lacks.
        known = lacking.isin(unmatched_of(study)["subject"]).all()
        (section.notes if known else section.cautions).append(f"Left out for a missing value: {joined(lacking, 50)}.")
    return [section]


def _correlations(section: Section, table: pd.DataFrame) -> None:
    table = table.assign(variable=table["variable"].map(spoken), trait=table["trait"].map(spoken))
    survivors = table[table["p_holm"] < 0.05]
    section.findings.append(
        f"Of {counted(len(table), 'correlation')}, {len(survivors) or 'none'} survive{'s' * (len(survivors) < 2)} "
        "Holm's correction."
    )
    if table["within_groups"].any():
        section.notes.append(WITHIN_GROUPS.format("Correlations that use its estimates hold"))
    name = "Spearman's r" if table["method"][0] == "spearman" else "r"
    for row in survivors.itertuples():
        within = " within groups" if row.within_groups else ""
        section.findings.append(
            f"{row.variable} correlates with {row.trait}{within}: {name} = {correlation(row.r)}, n = {row.n}, "
            f"corrected {p_value(row.p_holm)}."
        )
        if row.p_without >= 0.05:
            section.cautions.append(
                f"The correlation of {row.variable} with {row.trait} depends on one participant: without "
                f"{row.influential} it is {correlation(row.r_without)}, uncorrected {p_value(row.p_without)}."
            )
    columns = {
        "Variable": table["variable"],
        "Trait": table["trait"],
        "n": numbers(table["n"]),
        "r": proportions(table["r"]),
        **({"Within groups": yes_no(table["within_groups"])} if table["within_groups"].any() else {}),
        "95% CI": intervals(table["ci_low"], table["ci_high"], 2, leading_zero=False),
        "p": p_values(table["p"]),
        "p (Holm)": p_values(table["p_holm"]),
    }
    note = f"{table['method'][0].capitalize()} correlations on each pair's complete cases. Intervals are uncorrected."
    section.tables.append(Table("Correlations", columns, note, "traits/correlations"))
    section.figures.append("correlations")


def _mediation(section: Section, name: str, table: pd.DataFrame) -> None:
    row, decimals = table.set_index("effect").loc["indirect"], decimals_for(table["se"])
    verdict = "includes" if row["ci_low"] <= 0 <= row["ci_high"] else "excludes"
    estimate, low, high = (fixed(row[key], decimals) for key in ("estimate", "ci_low", "ci_high"))
    section.findings.append(
        f"The indirect effect of {row['predictor']} on {row['outcome']} through {row['mediator']} is {estimate}, and "
        f"its 95% interval [{low}, {high}] {verdict} zero (n = {row['n']})."
    )
    if row["within_groups"]:
        section.notes.append(WITHIN_GROUPS.format(f"The mediation {name} holds"))
    columns = {
        "Effect": [EFFECTS.get(effect, effect.capitalize()) for effect in table["effect"]],
        "Estimate": numbers(table["estimate"], decimals),
        "95% CI": intervals(table["ci_low"], table["ci_high"], decimals),
        "p": p_values(table["p"]),
        "Standardised": numbers(table["standardised"], 2),
    }
    note = (
        f"Percentile intervals from {row['samples']} bootstrap samples. Mediation does not establish the causal order, "
        "and a parameter fitted to the same choices as the outcome is related to it by construction."
    )
    section.tables.append(Table(f"Mediation: {name}", columns, note, f"traits/mediation/{name}"))
    section.figures.append(f"mediation_{name}")
