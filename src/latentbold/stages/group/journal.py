"""A group test's table of clusters for a journal."""

import pandas as pd

from latentbold.imaging.inference.settings import GroupTest
from latentbold.imaging.space.images import grid_of, open_volume
from latentbold.render.table import Table, numbers, p_values
from latentbold.render.wording import (
    MINUS,
    counted,
    exact,
    fixed,
    joined,
    level,
    p_value,
    sentences,
)
from latentbold.stages.group.config import Config
from latentbold.stages.group.results import CLUSTERS, FOLDER, SUMMARY

CORRECTIONS = {"permutation": "permutation", "random_field": "random-field theory"}


def tested_effect(test: GroupTest, summary: pd.Series) -> str:
    tested = "the mean of" if summary["tested"] == "mean" else f"the effect of {summary['tested']} on"
    others = [key for key in (*test.covariates, *test.nuisance) if key != summary["tested"]]
    if test.between and test.test:
        others.insert(0, test.between)
    return f"{tested} the maps {' minus '.join(test.maps)}" + f", adjusted for {joined(others)}" * bool(others)


def threshold(summary: pd.Series) -> str:
    t = fixed(summary["threshold_t"])
    return {"both": f"|t| > {t}", "positive": f"t > {t}", "negative": f"t < {MINUS}{t}"}[summary["direction"]]


def _correction(summary: pd.Series) -> str:
    both, beyond = summary["direction"] == "both", threshold(summary)
    flips = f" ({summary['permutations']} sign flips)" * (summary["method"] == "permutation")
    return (
        f"Clusters form at one-sided p < {level(summary['cluster_p'])} ({beyond}, df = {summary['df']}) and survive at "
        f"a family-wise error (FWE) p ≤ {level(summary['alpha'])} for their extent, by "
        f"{CORRECTIONS[summary['method']]}{flips}{', over both directions' * both}."
    )


def cluster_columns(
    rows: pd.DataFrame, method: str, small_volumes: bool, incomplete: bool = False
) -> dict[str, list[str]]:
    decimals = int((rows[list("xyz")].astype(float).round(1) % 1 > 0).any(axis=None))
    return {
        **({"Search": list(rows["region"].replace("brain", "whole brain"))} if small_volumes else {}),
        **({"Peak region": list(rows["label"])} if rows["label"].notna().any() else {}),
        "Voxels": numbers(rows["voxels"]),
        "p (FWE)": p_values(rows[f"p_fwe_{method}"]),
        "Peak t": numbers(rows["peak_t"], 2),
        **({"n at peak": numbers(rows["peak_n"])} if incomplete else {}),
        **{axis: numbers(rows[axis], decimals) for axis in "xyz"},
    }


def clusters(study: Config, name: str) -> Table:
    imaging, caption = study.imaging_as_run, f"Surviving clusters of the test {name}"
    summary, found = SUMMARY.read(study.results, name=name).iloc[0], CLUSTERS.read(study.results, name=name)
    if "not_tested" in summary:
        return Table(caption, cluster_columns(found, "permutation", False), f"Not tested: {summary['not_tested']}.")
    rows, volumes = found[found["significant"].astype(bool)], len(imaging.small_volumes)
    zooms = grid_of(open_volume(study.results / FOLDER.format(name=name) / "t.nii.gz")).zooms
    nearest = found[f"p_fwe_{summary['method']}"].min()
    dependent = rows[rows["depends_on_one"].astype(bool)].drop_duplicates(list("xyz"))
    note = sentences(
        not len(rows) and f"No cluster survived{f'; the smallest corrected {p_value(nearest)}' * bool(len(found))}.",
        f"The test is of {tested_effect(imaging.groups[name], summary)}; n = {summary['n']}.",
        _correction(summary),
        summary["voxels_incomplete"]
        and f"Voxels that some participants lack (smallest n = {summary['min_n']}) have fewer degrees of freedom, and "
        "the higher t threshold that gives the same p.",
        volumes and f"Within a small volume, p is corrected for that volume{f', times {volumes}' * (volumes > 1)}.",
        f"Voxels measure {' × '.join(exact(round(x, 2)) for x in zooms)} mm. Coordinates are those of the highest "
        "peak, in mm in the maps' space; negative x is left.",
        len(dependent)
        and f"Leaving out one participant takes the mean signal of {counted(len(dependent), 'cluster')} below the "
        f"threshold (peak t = {joined(numbers(dependent['peak_t'], 2))}).",
    )
    columns = cluster_columns(rows, summary["method"], bool(volumes), bool(summary["voxels_incomplete"]))
    return Table(caption, columns, note, CLUSTERS.pattern.format(name=name))
