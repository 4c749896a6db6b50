"""The report's section on each gPPI analysis."""

from latentbold.core.errors import listing
from latentbold.imaging.space.left_out import EMPTY_SEED
from latentbold.imaging.space.settings import defined
from latentbold.render.section import Section, grouped
from latentbold.render.table import Table, numbers, proportions
from latentbold.stages.ppi.config import Config
from latentbold.stages.ppi.results import SEEDS

LOW_COVERAGE = 0.5
HIGH_VIF = 50


def sections(study: Config) -> list[Section]:
    return [_section(study, name) for name in study.imaging_as_run.ppi]


def _section(study: Config, name: str) -> Section:
    imaging = study.imaging_as_run
    ppi, table = imaging.ppi[name], SEEDS.read(study.results, name=name)
    section = Section(f"Connectivity: {name}", uses=imaging.expressions_behind(name))
    section.notes.append(
        "An interaction shows that the regression on the seed changes; it does not show a direction of influence."
    )
    if ppi.hrf_derivatives == "none":
        section.cautions.append(
            f"{name} models the task without derivatives, so regions with the same delay can appear coupled."
        )
    for seed, region in defined(ppi.seeds).items():
        own = table[table["seed"] == seed]
        if region.cluster and (own["left_out"] == EMPTY_SEED).all():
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
    section.figures.append(f"ppi_{name}")
    summary = table.groupby("seed", sort=False)[["voxels", "coverage", "max_vif"]].median()
    columns = {
        "Seed": summary.index,
        "Voxels": numbers(summary["voxels"]),
        "Share with data": proportions(summary["coverage"]),
        "Highest variance inflation": numbers(summary["max_vif"], 1),
    }
    section.details.append(Table("Seeds", columns, "Medians over participants.", SEEDS.pattern.format(name=name)))
    return section
