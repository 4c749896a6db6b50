"""The report's section on each group test."""

import pandas as pd

from latentbold.core.tables.ids import id_key
from latentbold.render.section import Section, grouped
from latentbold.render.table import Table, numbers, p_values, proportions, yes_no
from latentbold.render.wording import counted, decimals_for, fixed, joined, p_value, point, rounded
from latentbold.stages.data.results import PARTICIPANTS
from latentbold.stages.group import journal
from latentbold.stages.group.config import Config
from latentbold.stages.group.results import CLUSTERS, COVERAGE, DESIGN, LEFT_OUT, REGIONS, SUMMARY, surviving_once
from latentbold.stages.group.viewer import brain_map

LOW_COVERAGE = 0.8
MUCH_LACKING = 0.1
NAMED_LACKING = 3
OTHER_SCALE = 10
SMALLEST_BRAIN_ML = 900
STATED_CLUSTERS, OTHER_CLUSTERS = 5, 15


def sections(study: Config) -> list[Section]:
    return [_group(study, name) for name in study.imaging_as_run.groups]


def _place(cluster: pd.Series) -> str:
    return point(cluster[list("xyz")])


def _survivors(clusters: pd.DataFrame, summary: pd.Series) -> str:
    """Those of one search volume."""
    texts = [
        f"{counted(row['voxels'], 'voxel')} (corrected {p_value(row['p_fwe_' + summary['method']])}) peaking at "
        f"{f'{row.label} ' * pd.notna(row.label)}{_place(row)} with t({row['peak_df']}) = {fixed(row['peak_t'])}"
        + (f" in the {row['peak_n']} who have that voxel" if row["peak_n"] < summary["n"] else "")
        for _, row in clusters.head(STATED_CLUSTERS).iterrows()
    ]
    texts += [f"and {len(clusters) - len(texts)} more"] * (len(clusters) > len(texts))
    count = f"{len(clusters)} clusters survive" if len(clusters) > 1 else f"{len(clusters) or 'no'} cluster survives"
    return f"{count} correction{': ' * bool(texts)}{'; '.join(texts)}"


def _searched(summary: pd.Series) -> str:
    """Maps of a slab or a box are not of the whole brain."""
    if summary["mask"] == "given":
        return "within the given mask"
    if summary["millilitres"] < SMALLEST_BRAIN_ML:
        return f"over the {rounded(summary['millilitres'], 2)} ml that were tested"
    return "over the whole brain"


def _group(study: Config, name: str) -> Section:
    imaging = study.imaging_as_run
    test, summary = imaging.groups[name], SUMMARY.read(study.results, name=name).iloc[0]
    behind = [text for maps in test.maps for text in imaging.expressions_behind(maps)]
    section = Section(f"Group test: {name}", uses=test.expressions + behind)
    if "not_tested" in summary:
        section.findings.append(f"{name} was not tested: {summary['not_tested']}.")
        return section
    clusters = CLUSTERS.read(study.results, name=name)
    surviving = surviving_once(clusters)
    whole = surviving["region"] == "brain"
    section.findings.append(
        f"For {journal.tested_effect(test, summary)} (n = {summary['n']}), {_searched(summary)} "
        f"{_survivors(surviving[whole], summary)}."
    )
    for region, own in clusters[clusters["significant"].astype(bool)].groupby("region", sort=False):
        if region != "brain":
            section.findings.append(f"Within {region}, {_survivors(surviving_once(own), summary)}.")
    for _, cluster in surviving[surviving["depends_on_one"].astype(bool)].iterrows():
        section.cautions.append(
            f"In {name}, the cluster at {_place(cluster)} depends on "
            f"participant {cluster['most_influential']}: without them its mean has t = {fixed(cluster['t_without'])}."
        )
    if summary["method"] == "permutation" and 1 / summary["permutations"] > summary["alpha"]:
        section.cautions.append(
            f"{name} has too few participants or permutations for any p to reach {summary['alpha']:g}: there were "
            f"{summary['permutations']} sign flips."
        )
    if summary["method"] == "random_field" and summary["max_leverage"] > max(
        0.3, 3 * (1 - summary["df"] / summary["n"])
    ):
        section.cautions.append(
            f"In {name}, one participant has a leverage of {summary['max_leverage']:.2f}. Random-field p values are "
            "far too small if that participant is also noisier than the rest; compare them with the permutation's."
        )
    coverage = COVERAGE.read(study.results, name=name)
    _add_coverage(section, name, summary, coverage)
    _add_scales(section, name, coverage)
    left_out = grouped(LEFT_OUT.read(study.results, name=name), "reason", "subject")
    section.cautions += [f"Left out of {name} ({why}): {who}." for why, who in left_out]
    _add_unmatched(section, study, name)
    section.brain = brain_map(study.results, name)
    section.figures.append(f"group_{name}")
    section.tables.append(journal.clusters(study, name))
    if len(others := clusters[~clusters["significant"].astype(bool)]):
        shown = others.sort_values(f"p_fwe_{summary['method']}", kind="stable").head(OTHER_CLUSTERS)
        columns = journal.cluster_columns(shown, summary["method"], bool(imaging.small_volumes))
        caption = "Clusters that do not survive" + f" (the first {len(shown)} of {len(others)})" * (
            len(shown) < len(others)
        )
        section.details.append(Table(caption, columns, source=CLUSTERS.pattern.format(name=name)))
    if imaging.regions:
        _add_regions(section, name, REGIONS.read(study.results, name=name))
    return section


def _add_scales(section: Section, name: str, coverage: pd.DataFrame) -> None:
    far_off = coverage[~coverage["scale"].between(1 / OTHER_SCALE, OTHER_SCALE)]
    if len(far_off):
        who = joined(f"{row.subject} ({rounded(row.scale, 2)} times)" for row in far_off.itertuples())
        section.cautions.append(
            f"In {name}, these participants' maps are on another scale than the median participant's: {who}. "
            "Check that they hold the same contrast, in the same unit."
        )


def _add_unmatched(section: Section, study: Config, name: str) -> None:
    """A test without covariates never reads the participant table, so a mistyped ID would pass unseen."""
    if not study.data.participants:
        return
    listed = PARTICIPANTS.read(study.results)["subject"]
    tested, left_out = (table.read(study.results, name=name)["subject"] for table in (DESIGN, LEFT_OUT))
    known, named = set(map(id_key, listed)), set(map(id_key, [*tested, *left_out]))
    if lacking := [label for label in listed if id_key(label) not in named]:
        section.cautions.append(f"Left out of {name} (has no map): {joined(lacking)}.")
    if unlisted := [label for label in tested if id_key(label) not in known]:
        section.cautions.append(f"Tested in {name}, but not in the participant table: {joined(unlisted)}.")


def _share(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def _add_coverage(section: Section, name: str, summary: pd.Series, coverage: pd.DataFrame) -> None:
    """Where the test searched, and who lacks part of that."""
    if summary["mask"] == "template":
        section.notes.append(
            "The maps had data well outside the brain, so the search was confined to the MNI template's brain. "
            "imaging.inference.mask names another mask."
        )
    if summary["voxels_incomplete"]:
        section.notes.append(
            f"Of the {summary['voxels']:,} tested voxels, {summary['voxels_incomplete']:,} were tested on fewer than "
            f"all {summary['n']} participants, and at least {summary['min_n']}. n.nii.gz gives each voxel's number."
        )
    lacking = coverage[coverage["voxels_lacking"] > 0]
    if lacking.empty:
        return
    shown = lacking.head(max(NAMED_LACKING, (lacking["share_lacking"] >= MUCH_LACKING).sum()))
    who = joined(f"{row.subject} ({_share(row.share_lacking)})" for row in shown.itertuples())
    text = f"In {name}, the participants who lack most of the voxels that the others have are {who}."
    if len(shown) == 1:
        text = f"In {name}, participant {who} lacks some of the voxels that the others have."
    untested = summary["voxels_untested"] / (summary["voxels_untested"] + summary["voxels"])
    if untested:
        text += (
            f" With min_coverage {summary['min_coverage']:g}, {_share(untested)} of the voxels that at least half of "
            "the participants have could not be tested."
        )
    much = max(untested, shown["share_lacking"].max()) >= MUCH_LACKING
    (section.cautions if much else section.notes).append(text)
    columns = {
        "Participant": lacking["subject"],
        "Voxels lacking": numbers(lacking["voxels_lacking"]),
        "Share": list(map(_share, lacking["share_lacking"])),
    }
    section.details.append(Table("Who lacks part of the brain", columns, source=COVERAGE.pattern.format(name=name)))


def _add_regions(section: Section, name: str, regions: pd.DataFrame) -> None:
    for row in regions.itertuples():
        if pd.isna(row.coverage):
            section.notes.append(f"The region {row.region} is empty, because no surviving cluster fits its definition.")
        elif row.circular:
            section.cautions.append(
                f"In {name}, the region {row.region} is circular: these maps defined it, so its mean is not tested."
            )
        elif not row.voxels:
            section.cautions.append(f"In {name}, the region {row.region} holds no tested voxel, so it has no result.")
        elif pd.isna(row.t):
            section.cautions.append(
                f"In {name}, the region {row.region} is not tested: the {row.n:g} participants who have it cannot "
                "estimate the effect, as when a group has fewer than two of them."
            )
        elif row.coverage < LOW_COVERAGE:
            section.cautions.append(f"In {name}, only {row.coverage:.0%} of {row.region} lies in the tested voxels.")
    section.figures.append(f"regions_{name}")
    columns = {
        "Region": regions["region"],
        "Voxels": numbers(regions["voxels"]),
        "Share tested": proportions(regions["coverage"]),
        "n": numbers(regions["n"]),
        "Effect": numbers(regions["effect"], decimals_for(regions["effect"])),
        "t": numbers(regions["t"], 2),
        "p": p_values(regions["p"]),
        "Circular": yes_no(regions["circular"]),
    }
    note = (
        "Tests are two-sided and uncorrected. A participant's mean is over the region's tested voxels that they have."
    )
    section.tables.append(Table("Region means", columns, note, REGIONS.pattern.format(name=name)))
