"""The report's sections from `rules/imaging.smk`."""

from pathlib import Path

import pandas as pd

from latentbold.config.imaging import GroupTest, Imaging
from latentbold.config.study import Study
from latentbold.errors import listing
from latentbold.report.decoding import decoding_section
from latentbold.report.ppi import ppi_section
from latentbold.report.section import Section, grouped, p_value
from latentbold.results import read_result

HIGH_VIF = 10
HIGH_MASK_LOSS = 0.1
LOW_COVERAGE = 0.8
SHOWN_CLUSTERS = 30
METHODS = {"permutation": "permutation", "random_field": "random-field theory"}
CLUSTER_COLUMNS = [
    *("region", "voxels", "significant", "p_fwe_permutation", "p_fwe_random_field"),
    *("peak_t", "x", "y", "z", "label", "depends_on_one"),
]


def sections(study: Study) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    if not study.imaging:
        return []
    imaging = study.imaging.as_run(study.results, bool(study.simulate and study.simulate.bold))
    folder = study.results / "imaging"
    first = [_first_level(imaging, folder)] if imaging.glms else []
    first += [decoding_section(name, imaging, folder / "decoding" / name) for name in imaging.decoding]
    first += [ppi_section(name, imaging, folder / "ppi" / name) for name in imaging.ppi]
    return first + [_group(name, test, imaging, folder / "group" / name) for name, test in imaging.groups.items()]


def _first_level(imaging: Imaging, folder: Path) -> Section:
    runs, regressors, contrasts = (read_result(folder / f"{name}.tsv") for name in ("runs", "regressors", "contrasts"))
    section = Section("First level", uses=[text for glm in imaging.glms.values() for text in glm.expressions])
    used = runs[runs["left_out"].isna()]
    high_pass = f"a {imaging.high_pass:g} s high-pass filter" if imaging.high_pass else "no high-pass filter"
    section.notes.append(
        f"{len(used)} runs of {used['subject'].nunique()} participant(s) were smoothed by {imaging.smoothing:g} mm and "
        f"modelled with the canonical response, {high_pass}, {'AR(1)' if imaging.noise == 'ar1' else 'white'} noise "
        f"and these confounds: {listing(imaging.wanted_confounds) or 'none'}. Contrasts are averaged over runs."
    )
    section.cautions += [f"Left out because {why}: {who}." for why, who in grouped(runs, "left_out", "run")]
    section.cautions += [f"{note} ({who})" for note, who in grouped(runs, "note", "run")]
    contrasts = contrasts.merge(used.groupby("subject").size().rename("used").reset_index(), how="left")
    for (glm, name), own in contrasts.groupby(["glm", "contrast"], sort=False):
        for why, who in grouped(own, "left_out", "subject"):
            section.cautions.append(f"{glm}/{name} has no map for {who}: {why}.")
        if len(fewer := own[own["runs"].between(0, own["used"], inclusive="neither")]):
            section.notes.append(f"{glm}/{name} rests on only some of the runs of {listing(fewer['subject'])}.")
    for (glm, name), own in regressors[regressors["vif"] > HIGH_VIF].groupby(["glm", "regressor"], sort=False):
        section.cautions.append(
            f"In {glm}, {name} is collinear with other regressors for {listing(own['subject'].unique())} "
            f"(variance inflation up to {own['vif'].max():.0f}), so its own estimate is imprecise."
        )
    missed = regressors[regressors["regressor"].str.endswith("_missed")]
    for (glm, name), own in missed.groupby(["glm", "regressor"], sort=False):
        section.notes.append(
            f"In {glm}, {name} holds {own['events'].sum():g} trials of {listing(own['subject'].unique())}."
        )
    if len(contrasts):
        loss = contrasts.groupby("subject", sort=False)["mask_loss"].max()
        section.notes.append(f"Intersecting a participant's masks cost at most {loss.max():.1%} of their voxels.")
        if len(high := loss[loss > HIGH_MASK_LOSS]):
            section.cautions.append(f"Over {HIGH_MASK_LOSS:.0%} of the brain mask was lost for {listing(high.index)}.")
    section.figures = {
        "design": "The first participant's design. Everyone's is in imaging/sub-*/sub-*_design.png.",
        "quality": "Head motion per run, and the highest variance inflation factor (VIF, cut at 100) per participant.",
    }
    return section


def surviving_once(clusters: pd.DataFrame) -> pd.DataFrame:
    """The surviving clusters from the largest down, without a small volume's copy of a whole-brain one."""
    surviving = clusters[clusters["significant"].astype(bool)].drop_duplicates(["x", "y", "z"])
    return surviving.sort_values("voxels", ascending=False, kind="stable")


def _place(cluster: pd.Series) -> str:
    return f"({cluster['x']:.0f}, {cluster['y']:.0f}, {cluster['z']:.0f})"


def _cluster_text(cluster: pd.Series, summary: pd.Series) -> str:
    label = f"{cluster['label']} " if pd.notna(cluster["label"]) else ""
    volume = "" if cluster["region"] == "brain" else f" within {cluster['region']}"
    peak, p = f"t({summary['df']}) = {cluster['peak_t']:.2f}", p_value(cluster[f"p_fwe_{summary['method']}"])
    return f"{label}{_place(cluster)}, {peak}, {cluster['voxels']} voxels, {p}{volume}"


def _inference_note(summary: pd.Series, volumes: int) -> str:
    both = summary["direction"] == "both"
    covered = " and ".join(["both directions"] * both + [f"the {volumes} small volumes"] * (volumes > 1))
    smoothness = " × ".join(f"{summary[key]:.1f}" for key in ("fwhm_x", "fwhm_y", "fwhm_z"))
    return (
        f"Clusters (18 neighbours) form at p < {summary['cluster_p']:g}, |t| > {summary['threshold_t']:.2f}, in "
        f"{'each' if both else 'the ' + summary['direction']} direction. They survive at a family-wise p of "
        f"{summary['alpha']:g} by {METHODS[summary['method']]}{', which covers ' + covered if covered else ''}. "
        f"The permutation test used {summary['permutations']} sign flips; the estimated smoothness is {smoothness} mm."
    )


def _group(name: str, test: GroupTest, imaging: Imaging, folder: Path) -> Section:
    summary, clusters = read_result(folder / "summary.tsv").iloc[0], read_result(folder / "clusters.tsv")
    behind = [text for maps in test.maps for text in imaging.expressions_behind(maps)]
    section = Section(f"Group test: {name}", uses=test.expressions + behind)
    if "not_tested" in summary:
        section.findings.append(f"{name} was not tested: {summary['not_tested']}.")
        return section
    tested = "the mean of" if summary["tested"] == "mean" else f"the effect of {summary['tested']} on"
    subject = f"{name} ({tested} {' minus '.join(test.maps)}, n = {summary['n']})"
    surviving = surviving_once(clusters)
    texts = [_cluster_text(cluster, summary) for _, cluster in surviving.iterrows()]
    more = f"; and {len(texts) - 5} more" if len(texts) > 5 else ""
    count = (
        "1 cluster survives"
        if len(texts) == 1
        else f"{len(texts) or 'no'} cluster{'s survive' if texts else ' survives'}"
    )
    section.findings.append(f"{subject}: {count} correction{': ' * bool(texts)}{'; '.join(texts[:5])}{more}.")
    for _, cluster in surviving[surviving["depends_on_one"].astype(bool)].iterrows():
        section.cautions.append(
            f"In {name}, the cluster at {_place(cluster)} depends on "
            f"participant {cluster['most_influential']}: without them its mean has t = {cluster['t_without']:.2f}."
        )
    if summary["method"] == "permutation" and 1 / summary["permutations"] > summary["alpha"]:
        section.cautions.append(f"{name} has too few participants for any permutation p to reach {summary['alpha']:g}.")
    if summary["method"] == "random_field" and summary["max_leverage"] > max(
        0.3, 3 * (1 - summary["df"] / summary["n"])
    ):
        section.cautions.append(
            f"In {name}, one participant has a leverage of {summary['max_leverage']:.2f}. Random-field p values are "
            "far too small if that participant is also noisier than the rest; compare them with the permutation's."
        )
    left_out = grouped(read_result(folder / "left_out.tsv"), "reason", "subject")
    section.cautions += [f"Left out of {name} ({why}): {who}." for why, who in left_out]
    section.notes.append(_inference_note(summary, len(imaging.small_volumes)))
    if others := [key for key in (*test.covariates, *test.nuisance) if key != summary["tested"]]:
        section.notes.append(f"The test is adjusted for {listing(others)}.")
    if not imaging.atlas:
        section.notes.append("Peaks have no anatomical labels, because imaging.atlas is not set.")
    section.figures[f"group_{name}"] = (
        "Surviving clusters, coloured by t; left is on the left. The participants' means below them are circular, "
        "since the clusters were chosen for this effect: they show its spread, not its size."
    )
    if len(clusters):
        shown = clusters.sort_values(["significant", "voxels"], ascending=False, kind="stable").head(SHOWN_CLUSTERS)
        caption = "Clusters" if len(shown) == len(clusters) else f"The largest {len(shown)} of {len(clusters)} clusters"
        section.tables[caption] = shown[CLUSTER_COLUMNS].dropna(axis="columns", how="all")
    if imaging.regions:
        _add_regions(section, name, read_result(folder / "regions.tsv"))
    return section


def _add_regions(section: Section, name: str, regions: pd.DataFrame) -> None:
    for row in regions.itertuples():
        if pd.isna(row.coverage):
            section.notes.append(f"The region {row.region} is empty, because no cluster survived to define it.")
        elif row.circular:
            section.cautions.append(
                f"In {name}, {row.region} is circular: these maps defined it, so its mean is not tested."
            )
        elif row.coverage < LOW_COVERAGE:
            section.cautions.append(f"In {name}, only {row.coverage:.0%} of {row.region} has data from everyone.")
    section.figures[f"regions_{name}"] = "Each participant's mean per region; p is two-sided and uncorrected."
    section.tables["Region means"] = regions.drop(columns="simulated", errors="ignore")
