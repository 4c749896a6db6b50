"""A group test's way from files to files, and the means of its regions."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel import Nifti1Image
from scipy import special

from latentbold.core.errors import InputError
from latentbold.core.results import write_result
from latentbold.core.tables.ids import id_key
from latentbold.imaging.inference.columns import (
    CLUSTER_COLUMNS,
    COVERAGE_COLUMNS,
    MEAN_COLUMNS,
    PEAK_COLUMNS,
    REGION_COLUMNS,
)
from latentbold.imaging.inference.covariates import Sample, sample_of
from latentbold.imaging.inference.group import GroupResult
from latentbold.imaging.inference.least_squares import LeastSquares
from latentbold.imaging.inference.maps import Maps, read_maps
from latentbold.imaging.inference.settings import GroupTest, Inference
from latentbold.imaging.inference.sources import MapFiles
from latentbold.imaging.space.atlas import Atlas
from latentbold.imaging.space.images import as_image, grid_of, open_volume, oriented, unmask, write_image
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.left_out import EMPTY_SEED, why_left_out
from latentbold.imaging.space.regions import Region, with_labels

GROUP_MAPS = ("t", "effect", "significant", "mask", "n")


def load_group(
    name: str,
    test: GroupTest,
    files: MapFiles,
    participants: pd.DataFrame | None,
    min_coverage: float,
    mask: Source | None,
) -> tuple[Sample, Maps]:
    """The participants who can be tested, their maps, and the reasons for leaving out the others."""
    opened = files.opened(test.orientation).paths
    left_out = dict.fromkeys(files.unpaired, "has only one map of the pair")
    left_out |= {label: why for label, own in opened.items() for path in own if (why := why_left_out(path))}
    if participants is not None:
        seen = set(map(id_key, [*files.paths, *files.unpaired]))
        left_out |= {label: "has no map" for label in participants["subject"] if id_key(label) not in seen}
    mask = oriented(mask, test.orientation) if mask else None
    while True:
        sample = sample_of(name, test, [label for label in files.paths if label not in left_out], participants)
        maps = read_maps([opened[label] for label in sample.design.index], min_coverage, mask, test.foreign)
        maps = maps.testable(sample.design.to_numpy(), min_coverage)
        if not maps.mask.any():
            raise InputError(
                f"imaging.groups.{name}: in no voxel can the participants who have it estimate "
                f"'{sample.design.columns[-1]}'. Do some maps lie in another space?"
            )
        absent = sample.design.index[np.isnan(maps.data).all(axis=1)]
        if absent.empty:
            return replace(sample, left_out=left_out | sample.left_out), maps
        # Without them the covariates have another centre, and more voxels may have enough participants.
        left_out |= dict.fromkeys(absent, "has no data in any tested voxel")


def nothing_to_test(files: MapFiles) -> bool:
    """Whether these are the maps of a seed that no cluster survived to define."""
    return any(why_left_out(path) == EMPTY_SEED for path in next(iter(files.paths.values()), []))


def result_images(result: GroupResult, maps: Maps, simulated: bool = False) -> dict[str, Nifti1Image]:
    assert maps.coverage
    mark = "simulated" * simulated
    # The header has room for one number of degrees of freedom, from which viewers compute p.
    intent = ("t test", (result.df,)) if (result.own_df == result.df).all() else ()
    return {
        "t": as_image(unmask(result.t, maps.mask, 0), maps.grid, mark, intent),
        "effect": as_image(unmask(result.effect, maps.mask), maps.grid, mark),
        "significant": as_image(unmask(result.significant, maps.mask, 0), maps.grid, mark, ("label",)),
        "mask": as_image(maps.mask, maps.grid, mark),
        "n": as_image(maps.coverage.counts, maps.grid, mark),
    }


def result_tables(
    result: GroupResult, sample: Sample, maps: Maps, inference: Inference, atlas: Atlas | None
) -> dict[str, pd.DataFrame]:
    return {
        "clusters": with_labels(result.clusters, atlas),
        "peaks": with_labels(result.peaks, atlas),
        "searches": result.searches,
        "summary": _summary(result, sample, maps, inference),
        "coverage": _coverage(sample, maps),
        "design": sample.design.reset_index(),
        "left_out": pd.DataFrame(sample.left_out.items(), columns=["subject", "reason"]),
        "cluster_means": _cluster_means(result, sample, maps),
    }


def write_untested(folder: Path, files: MapFiles, simulated: bool) -> None:
    """Empty maps and tables, and a summary that says why."""
    grid = grid_of(open_volume(next(iter(files.paths.values()))[0]))
    for name in GROUP_MAPS:
        write_image(folder / f"{name}.nii.gz", np.zeros(grid.shape), grid, "simulated" * simulated)
    columns = {"clusters": [*CLUSTER_COLUMNS, "label"], "peaks": ["region", "cluster", *PEAK_COLUMNS, "label"]}
    columns |= {"searches": ["region"], "design": ["subject"], "cluster_means": ["cluster", *MEAN_COLUMNS]}
    columns |= {"coverage": COVERAGE_COLUMNS}
    tables = {name: pd.DataFrame(columns=own) for name, own in columns.items()}
    tables["summary"] = pd.DataFrame([{"n": 0, "not_tested": EMPTY_SEED}])
    tables["left_out"] = pd.DataFrame({"subject": list(files.paths), "reason": EMPTY_SEED})
    for name, table in tables.items():
        write_result(table, folder / f"{name}.tsv", simulated)


def _coverage(sample: Sample, maps: Maps) -> pd.DataFrame:
    """The participants, from the one who lacks most of the brain down."""
    assert maps.coverage
    columns = (sample.design.index, maps.coverage.lacking, maps.coverage.lacking / maps.coverage.common, maps.scales)
    table = pd.DataFrame(dict(zip(COVERAGE_COLUMNS, columns, strict=True)))
    return table.sort_values("voxels_lacking", ascending=False, kind="stable", ignore_index=True)


def _summary(result: GroupResult, sample: Sample, maps: Maps, inference: Inference) -> pd.DataFrame:
    assert maps.coverage
    counts = maps.coverage.counts[maps.mask]
    row = {"tested": sample.design.columns[-1], "n": len(sample.design), "df": result.df}
    row |= inference.model_dump() | {"permutations": result.permutations, "threshold_t": result.threshold}
    row |= {"mask": maps.coverage.mask, "min_n": counts.min(), "min_df": result.own_df.min(), "voxels": len(counts)}
    row |= {"voxels_incomplete": (counts < row["n"]).sum(), "voxels_untested": maps.coverage.common - len(counts)}
    row |= {"millilitres": len(counts) * maps.grid.zooms.prod() / 1000}
    row |= {f"fwhm_{axis}": fwhm for axis, fwhm in zip("xyz", result.fwhm_mm, strict=True)}
    leverage = (np.linalg.qr(sample.design.to_numpy())[0] ** 2).sum(axis=1)
    row["max_leverage"] = leverage.max()
    if sample.compared:
        row["first_group"], row["second_group"] = sample.compared
    return pd.DataFrame([row])


def _means(sample: Sample, maps: Maps, inside: np.ndarray) -> tuple[pd.DataFrame, LeastSquares]:
    """The means of the participants who have any of these voxels, and the design's fit to them."""
    own, design = maps.means(inside), sample.design.to_numpy()
    fit, has = LeastSquares.of(design, own[:, None]), np.isfinite(own)
    fitted = own[has].mean() + fit.effect[0] * (design[:, -1] - design[has, -1].mean())
    tested = sample.values.get(sample.design.columns[-1], np.nan)
    means = {"subject": sample.design.index, "mean": own, "covariate": tested, "fitted": fitted}
    return pd.DataFrame(means)[has].reset_index(drop=True), fit


def _stacked(tables: Mapping, key: str) -> pd.DataFrame:
    columns = [key, *MEAN_COLUMNS]
    parts = [table.assign(**{key: name})[columns] for name, table in tables.items()]
    return pd.concat(parts) if parts else pd.DataFrame(columns=columns)


def _cluster_means(result: GroupResult, sample: Sample, maps: Maps) -> pd.DataFrame:
    """Each participant's mean in each surviving cluster. They were chosen for their effect, so only describe them."""
    numbers = result.clusters["cluster"][result.clusters["significant"]]
    return _stacked({number: _means(sample, maps, result.members[number - 1])[0] for number in numbers}, "cluster")


def region_tables(
    sample: Sample, maps: Maps, regions: Mapping[str, Region], circular: Mapping[str, bool]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Each participant's mean in each region, and the group's test of it: two-sided, uncorrected.

    The test is blank if it is circular, or if those who have the region cannot estimate the effect.
    """
    means, rows = {}, []
    for name, region in regions.items():
        inside = region.on(maps.grid)[maps.mask]
        row = {"region": name, "voxels": inside.sum(), "coverage": region.coverage(maps.mask, maps.grid)}
        if inside.any():
            means[name], fit = _means(sample, maps, inside)
            row |= {"n": len(means[name]), "effect": fit.effect[0]}
            if not circular[name] and fit.gaps.testable.all():
                t, df = fit.t[0], fit.own_df[0]
                row |= {"t": t, "df": df, "p": 2 * special.stdtr(df, -abs(t))}
        rows.append(row | {"circular": circular[name]})
    return _stacked(means, "region"), pd.DataFrame(rows, columns=REGION_COLUMNS)
