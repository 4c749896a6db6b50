"""The report's sections from `rules/ppi.smk`."""

from pathlib import Path

from latentbold.config.imaging import Imaging
from latentbold.config.regions import defined
from latentbold.errors import listing
from latentbold.report.section import Section, grouped
from latentbold.results import read_result

LOW_COVERAGE = 0.5
HIGH_VIF = 50


def ppi_section(name: str, imaging: Imaging, folder: Path) -> Section:
    ppi, table = imaging.ppi[name], read_result(folder / "seeds.tsv", ("subject", "seed", "contrast"))
    section = Section(f"Connectivity: {name}", uses=imaging.expressions_behind(name))
    section.notes.append(
        f"Each seed's {ppi.summary}, without confounds, was deconvolved, multiplied by every event and modulator of "
        f"{ppi.glm}{', each centred,' * ppi.center} and convolved again. The model holds these terms, the task's "
        "regressors, the seed's series and the confounds. An interaction shows that the regression on the seed "
        "changes; it does not show a direction of influence."
    )
    if ppi.hrf_derivatives == "none":
        section.cautions.append(
            f"{name} models the task without derivatives, so regions with the same delay can appear coupled."
        )
    else:
        section.notes.append(
            "The task's regressors have derivatives, so that a shared delay does not pass for coupling."
        )
    for seed, region in defined(ppi.seeds).items():
        own = table[table["seed"] == seed]
        if region.cluster and own["coverage"].isna().all():
            section.findings.append(
                f"{name} has no result for the seed {seed}: no cluster of {region.cluster} survived."
            )
            continue
        if region.cluster:
            section.notes.append(f"The seed {seed} comes from the surviving clusters of {region.cluster}.")
        for contrast, rows in own.groupby("contrast", sort=False):
            for why, who in grouped(rows, "left_out", "subject"):
                section.cautions.append(f"{name}/{seed}/{contrast} has no map for {who}: {why}.")
        if len(low := own["subject"][own["coverage"].between(0, LOW_COVERAGE, inclusive="neither")].unique()):
            section.cautions.append(
                f"In {name}, under {LOW_COVERAGE:.0%} of the seed {seed} has data for {listing(low)}."
            )
        if len(high := own["subject"][own["max_vif"] > HIGH_VIF].unique()):
            section.cautions.append(
                f"In {name}, the terms of {seed} are collinear (VIF over {HIGH_VIF}) for {listing(high)}."
            )
    section.figures[f"ppi_{name}"] = (
        "Each seed's series (orange) and its interactions (blue) over the task's regressors (grey), in one run."
    )
    summary = table.groupby("seed", sort=False)[["voxels", "coverage", "max_vif"]].median()
    section.tables["Seeds (medians over participants)"] = summary.reset_index()
    return section
