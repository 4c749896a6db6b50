"""The report's sections from `rules/traits.smk`."""

import pandas as pd

from latentbold.config.study import Study
from latentbold.report.section import Section, p_value
from latentbold.results import read_result

TEXT = ("variable", "trait", "influential", "left_out")


def sections(study: Study) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    traits, folder = study.traits, study.results / "traits"
    if not traits or not traits.analysed():
        return []
    means = [text for mean in traits.means() for text in mean.expressions()]
    section = Section("Traits", uses=traits.expressions() + means)
    if traits.correlations:
        table = read_result(folder / "correlations.tsv", TEXT)
        section.uses += list(table["variable"].unique())
        _correlations(section, table)
    for name in traits.mediations:
        _mediation(section, name, read_result(folder / f"mediation/{name}.tsv", TEXT))
    return [section]


def _correlations(section: Section, table: pd.DataFrame) -> None:
    survivors = table[table["p_holm"] < 0.05]
    section.findings.append(f"Correlations that survive Holm's correction: {len(survivors)} of {len(table)}.")
    for row in survivors.itertuples():
        section.findings.append(
            f"{row.variable} correlates with {row.trait}: r = {row.r:.2f}, n = {row.n}, "
            f"corrected {p_value(row.p_holm)}."
        )
        if row.p_without >= 0.05:
            section.cautions.append(
                f"The correlation of {row.variable} with {row.trait} depends on one participant: without "
                f"{row.influential} it is {row.r_without:.2f}, uncorrected {p_value(row.p_without)}."
            )
    section.notes.append(f"{table['method'][0].capitalize()} correlations, each on the pair's complete cases.")
    for left_out, own in table.groupby("left_out", sort=False):
        section.notes.append(f"Left out of {len(own)} of the correlations for a missing value: {left_out}.")
    section.tables["Correlations"] = table.drop(columns=["method", "left_out"])
    section.figures["correlations"] = "The correlations, and the participants behind the strongest of them."


def _mediation(section: Section, name: str, table: pd.DataFrame) -> None:
    row = table.set_index("effect").loc["indirect"]
    verdict = "includes" if row["ci_low"] <= 0 <= row["ci_high"] else "excludes"
    section.findings.append(
        f"The indirect effect of {row['predictor']} on {row['outcome']} through {row['mediator']} is "
        f"{row['estimate']:.3g}; its 95% interval, {row['ci_low']:.3g} to {row['ci_high']:.3g}, {verdict} zero "
        f"(n = {row['n']})."
    )
    left_out = f" Left out for a missing value: {row['left_out']}." if pd.notna(row["left_out"]) else ""
    section.notes.append(
        f"Mediation {name}: product of coefficients, with percentile intervals from {row['samples']} bootstrap "
        f"samples.{left_out} It does not establish the causal order, and a parameter fitted to the same choices as "
        "the outcome is related to it by construction."
    )
    section.tables[f"Mediation: {name}"] = table.loc[:, "effect":"standardised"]
    section.figures[f"mediation_{name}"] = "Paths and effects in the variables' own units, with 95% intervals."
