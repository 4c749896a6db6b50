"""Methods: the tests across participants' maps."""

from collections.abc import Iterator

import pandas as pd

from latentbold.imaging.space.settings import AtlasFiles
from latentbold.render.section import grouped
from latentbold.render.wording import joined, level, sentences, span
from latentbold.stages.group.config import Config, Imaging
from latentbold.stages.group.journal import tested_effect
from latentbold.stages.group.results import LEFT_OUT, SUMMARY
from latentbold.stages.scans.region_text import regions_text
from latentbold.stages.stage import Paragraphs

HEADING = "Group inference"
DIRECTIONS = {"both": "both directions", "positive": "the positive direction", "negative": "the negative direction"}


def left_out_text(table: pd.DataFrame, reason: str) -> str:
    parts = [f"{who} ({why})" for why, who in grouped(table, reason, "subject")]
    return f"We left out {'; '.join(parts)}." if parts else ""


def _voxels(imaging: Imaging, name: str, summary: pd.Series) -> str:
    """Where a test searched, and on whom."""
    mask = imaging.inference_of(name).mask
    within = f" within the mask {mask.name}" if mask else ""
    if summary["mask"] == "template":
        within = " within the brain of the ICBM 152 (2009a) template"
    if not summary["voxels_incomplete"]:
        return f"It covered {summary['voxels']:,} voxels{within}, all with data from every participant."
    return (
        f"It covered {summary['voxels']:,} voxels{within} with data from at least {100 * summary['min_coverage']:g}% "
        f"of the participants; {summary['voxels_incomplete']:,} of them lacked some (smallest n = {summary['min_n']})."
    )


def _test(study: Config, name: str, summary: pd.Series, directions_differ: bool) -> str:
    if "not_tested" in summary:
        return f"The test {name} was not run, because {summary['not_tested']}."
    imaging = study.imaging_as_run
    test = imaging.groups[name]
    defined = [f"{key} = {text}" for key, text in (test.covariates | test.nuisance).items() if key != text]
    direction = f", in {DIRECTIONS[summary['direction']]}" * directions_differ
    return sentences(
        f"The test {name} was of {tested_effect(test, summary)}{f', where {joined(defined, 50)}' * bool(defined)}"
        f"{direction} (n = {summary['n']}).",
        _voxels(imaging, name, summary),
        left_out_text(LEFT_OUT.read(study.results, name=name), "reason"),
    )


def _correction(imaging: Imaging, summaries: pd.DataFrame) -> str:
    settings, volumes = imaging.inference, imaging.small_volumes
    directions = summaries["direction"].unique()
    searched = DIRECTIONS[directions[0]] if len(directions) == 1 else "each test's direction"
    adjusted = any(test.expressions for test in imaging.groups.values())
    if settings.method == "permutation":
        method = sentences(
            f"The null distribution of the largest cluster came from {span(summaries['permutations'])} sign flips of "
            "participants' data, the unflipped data included (Winkler et al., 2014); clusters of equal extent were "
            "ranked by their peaks.",
            adjusted
            and "With covariates, we flipped the residuals of the model without the tested effect (Freedman and Lane, "
            "1983), in whose fit participants were weighted by their precision.",
        )
    else:
        smoothness = summaries[["fwhm_x", "fwhm_y", "fwhm_z"]].round(1).to_numpy().ravel()
        method = (
            "Corrected p values came from random-field theory as in SPM12 (Friston et al., 1994), with a stationary "
            f"smoothness estimated from the residuals ({span(smoothness)} mm FWHM)."
        )
    return sentences(
        f"Clusters of voxels that share a face or an edge were formed at one-sided p < {level(settings.cluster_p)}, in "
        f"{searched}, and their extent was tested at a family-wise error rate of "
        f"{level(settings.alpha)} over the whole mask.",
        "both" in directions and "Where both directions were searched, the correction covers both.",
        method,
        volumes
        and f"We also corrected within {'these small volumes' if len(volumes) > 1 else 'one small volume'}"
        f"{f', multiplying p by {len(volumes)}' * (len(volumes) > 1)}: {regions_text(volumes)}.",
    )


def _atlas(imaging: Imaging) -> str:
    if isinstance(imaging.atlas, AtlasFiles):
        return f"Anatomical labels come from the atlas {imaging.atlas.image.name}."
    return "Anatomical labels come from the AAL atlas (Tzourio-Mazoyer et al., 2002)." if imaging.atlas else ""


def inference(study: Config) -> Iterator[str]:
    imaging = study.imaging_as_run
    summaries = {name: SUMMARY.read(study.results, name=name) for name in imaging.groups}
    tested = [summary for summary in summaries.values() if "not_tested" not in summary]
    directions_differ = len({summary["direction"][0] for summary in tested}) > 1
    yield sentences(
        tested
        and "Participants' maps were tested by ordinary least squares in each voxel, with any covariates centred.",
        any(summary["voxels_incomplete"][0] for summary in tested)
        and "A voxel that some participants lacked was tested on the others, with its own degrees of freedom. For "
        "forming clusters and correcting p values, its t was converted to the t with the same p in the full sample.",
        *(_test(study, name, summary.iloc[0], directions_differ) for name, summary in summaries.items()),
    )
    if not tested:
        return
    others = {name: region for name, region in imaging.regions.items() if name not in imaging.small_volumes}
    yield sentences(
        _correction(imaging, pd.concat(tested)),
        others and f"These regions were not searched as small volumes: {regions_text(others)}.",
        imaging.regions
        and "Each participant's mean in a region was taken over the tested voxels that they had. These means were "
        "tested two-sided and uncorrected, except where the region was a cluster found in the same maps.",
        _atlas(imaging),
    )


def paragraphs(study: Config) -> Paragraphs:
    return {HEADING: inference(study)}
