"""The group test: least squares on maps from any source, with cluster and peak FWE by permutation and random fields."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from latentbold.core.errors import InputError
from latentbold.imaging.inference.clusters import Lattice, find_clusters, spaced_peaks
from latentbold.imaging.inference.columns import CLUSTER_COLUMNS
from latentbold.imaging.inference.least_squares import LeastSquares
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.permutation import Null, extent, null_distributions, p_values, sign_flips
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.space.random_field import Field, estimate_fwhm, mask_resels, sampled_images, t_threshold
from latentbold.imaging.space.regions import Region

BRAIN = "brain"
SIGNS = {"both": (1, -1), "positive": (1,), "negative": (-1,)}


@dataclass(frozen=True, eq=False)
class GroupResult:
    """`t`, `effect`, `significant` (the number of a surviving cluster, else 0) and `own_df` have one value per voxel.

    `df` and `threshold` are those of the voxels that everyone has.
    """

    t: np.ndarray
    effect: np.ndarray
    significant: np.ndarray
    own_df: np.ndarray
    df: int
    fwhm_mm: np.ndarray
    threshold: float
    permutations: int
    clusters: pd.DataFrame
    peaks: pd.DataFrame
    searches: pd.DataFrame
    members: list[np.ndarray]
    """The voxels of each row of `clusters`."""


def _smoothness(fit: LeastSquares, maps: Maps) -> np.ndarray:
    """FWHM in mm along the left-right, back-front and down-up axes, whichever way the files store them."""
    index, zooms = maps.grid.as_las(np.cumsum(maps.mask).reshape(maps.mask.shape) - 1)
    standardised = fit.residuals[sampled_images(len(fit.residuals))] / np.sqrt(fit.variance)
    images_per_df = len(fit.residuals) / fit.df
    standardised[:, fit.gaps.voxels] *= np.sqrt(fit.gaps.present.sum(axis=0) / fit.gaps.df / images_per_df)
    return zooms * estimate_fwhm(standardised, maps.grid.as_las(maps.mask)[0], images_per_df, index)


def _fdr(p: np.ndarray) -> np.ndarray:
    """Benjamini and Hochberg's q values."""
    # Imported here, so that the dry run and the jobs that test no cluster do not wait for it.
    from statsmodels.stats.multitest import fdrcorrection

    return fdrcorrection(p)[1]


def _clusters_of(
    t: np.ndarray, lattice: Lattice, inside: np.ndarray, threshold: float, signs: Iterable[int]
) -> list[tuple[np.ndarray, np.ndarray]]:
    """One volume's clusters in the order of the table: positive before negative, and by the height of their peaks."""
    found = [own for sign in signs for own in find_clusters(lattice, sign * t, inside & (sign * t > threshold))]
    return sorted(found, key=lambda cluster: (t[cluster[1][0]] < 0, -abs(t[cluster[1][0]])))


def cluster_members(
    maps: Maps, design: pd.DataFrame, inference: Inference, regions: Mapping[str, Region]
) -> list[np.ndarray]:
    """The `members` that `group_test` would give, without its permutations."""
    fit, lattice = LeastSquares.of(design.to_numpy(), maps.data), Lattice(maps.mask)
    threshold, signs = t_threshold(inference.cluster_p, fit.df), SIGNS[inference.direction]
    searches, heights = searches_of(maps, fit.df, np.ones(3), regions), fit.heights
    return [voxels for x in searches for voxels, _ in _clusters_of(heights, lattice, x.inside, threshold, signs)]


@dataclass(frozen=True, eq=False)
class Search:
    """One volume to search. `family` is the number of volumes that share its error rate."""

    name: str
    inside: np.ndarray
    field: Field
    family: int

    def tables(
        self, t: np.ndarray, maps: Maps, null: Null, inference: Inference
    ) -> tuple[pd.DataFrame, pd.DataFrame, list[np.ndarray]]:
        """Every cluster with its highest peak, the peaks that SPM would list, and each cluster's voxels.

        `t` is on the scale of complete data. The column `voxel` numbers each peak within the mask.
        """
        signs, threshold = SIGNS[inference.direction], t_threshold(inference.cluster_p, self.field.df)
        found, voxels = _clusters_of(t, Lattice(maps.mask), self.inside, threshold, signs), np.argwhere(maps.mask)
        spacing = (3, 8) if self.name == BRAIN else (16, 4)
        listed = [peaks[spaced_peaks(maps.grid.millimetres(voxels[peaks]), *spacing)] for _, peaks in found]
        at = np.concatenate([np.empty(0, int), *listed])
        height, sizes = np.abs(t[at]), np.array([len(members) for members, _ in found], int)
        numbers = np.arange(1, len(found) + 1)
        tail = special.stdtr(self.field.df, -height)
        fields = self.family * len(signs)
        peaks = {
            "region": self.name,
            "cluster": np.repeat(numbers, [len(part) for part in listed]),
            "voxel": at,
            "peak_t": t[at],
            **dict(zip("xyz", maps.grid.millimetres(voxels[at]).T, strict=True)),
            "peak_z": -special.ndtri(tail) * np.sign(t[at]),
            "peak_p_uncorrected": tail,
            "peak_p_fwe_permutation": np.minimum(self.family * p_values(null.peaks, height), 1),
            "peak_p_fwe_random_field": np.minimum(fields * self.field.peak_p_fwe(height), 1),
        }
        uncorrected = self.field.cluster_p(sizes, threshold)
        first = np.searchsorted(peaks["cluster"], numbers)
        extents = extent(sizes, height[first], threshold)
        clusters = {name: column if name == "region" else column[first] for name, column in peaks.items()} | {
            "sign": np.where(t[at][first] > 0, "positive", "negative"),
            "voxels": sizes,
            "p_fwe_permutation": np.minimum(self.family * p_values(null.sizes, extents), 1),
            "p_fwe_random_field": np.minimum(fields * self.field.cluster_p_fwe(sizes, threshold), 1),
            "p_uncorrected": uncorrected,
            "q_fdr": _fdr(uncorrected),
        }
        clusters["significant"] = clusters[f"p_fwe_{inference.method}"] <= inference.alpha
        return pd.DataFrame(clusters), pd.DataFrame(peaks), [members for members, _ in found]


def searches_of(maps: Maps, df: int, fwhm_mm: np.ndarray, regions: Mapping[str, Region]) -> list[Search]:
    """The whole brain, then each small volume."""
    mask, zooms = maps.grid.as_las(maps.mask)
    per_resel = float(np.prod(fwhm_mm / zooms))
    brain = Field(df, mask_resels(mask, fwhm_mm / zooms), int(mask.sum()), per_resel)
    searches = [Search(BRAIN, np.ones(brain.voxels, bool), brain, 1)]
    for name, region in regions.items():
        inside = region.on(maps.grid)[maps.mask]
        field = Field(df, region.resels(fwhm_mm), int(inside.sum()), per_resel)
        searches.append(Search(name, inside, field, len(regions)))
    return searches


def _at_peaks(table: pd.DataFrame, fit: LeastSquares, maps: Maps) -> pd.DataFrame:
    """The table with each peak's own t, participants and degrees of freedom."""
    at = table["voxel"].to_numpy()
    people = np.isfinite(maps.data[:, at]).sum(axis=0)
    return table.drop(columns="voxel").assign(peak_t=fit.t[at], peak_n=people, peak_df=fit.own_df[at])


def _influence(design: pd.DataFrame, maps: Maps, members: list[np.ndarray], cluster_p: float) -> pd.DataFrame:
    """Whether each cluster's mean signal still passes the cluster-forming threshold without any one participant."""
    means = np.array([maps.means(voxels) for voxels in members]).reshape(-1, len(design))
    fit = LeastSquares.of(design.to_numpy(), means.T)
    without = np.nan_to_num(fit.t_without_each() * np.sign(fit.t), nan=np.inf)
    return pd.DataFrame(
        {
            "depends_on_one": without.min(axis=0) < -special.stdtrit(fit.own_df - 1, cluster_p),
            "most_influential": design.index[without.argmin(axis=0)],
            "t_without": without.min(axis=0) * np.sign(fit.t),
        }
    )


def group_test(
    maps: Maps,
    design: pd.DataFrame,
    inference: Inference,
    rng: np.random.Generator,
    regions: Mapping[str, Region] | None = None,
    progress: Callable[[range], Iterable[int]] = iter,
) -> GroupResult:
    """Test the last column of a `group_design`, over the brain and within each of the small volumes `regions`."""
    fit = LeastSquares.of(design.to_numpy(), maps.data)
    fwhm_mm, threshold = _smoothness(fit, maps), t_threshold(inference.cluster_p, fit.df)
    if inference.method == "random_field" and not np.isfinite(fwhm_mm).all():
        raise InputError("The maps' mask is too thin to estimate smoothness. Use inference.method: permutation.")
    searches, signs = searches_of(maps, fit.df, fwhm_mm, regions or {}), SIGNS[inference.direction]
    flips = sign_flips(len(design), inference.permutations, len(signs) == 2, rng)
    volumes = [search.inside for search in searches]
    nulls = null_distributions(maps.data, fit.basis, Lattice(maps.mask), volumes, threshold, signs, flips, progress)
    heights = fit.heights
    tables = [search.tables(heights, maps, null, inference) for search, null in zip(searches, nulls, strict=True)]
    clusters, peaks, members, count = [], [], [], 0
    for cluster_table, peak_table, voxels in tables:
        clusters.append(cluster_table.assign(cluster=cluster_table["cluster"] + count))
        peaks.append(peak_table.assign(cluster=peak_table["cluster"] + count))
        members += voxels
        count += len(voxels)
    table = _at_peaks(pd.concat(clusters, ignore_index=True), fit, maps)
    table = table.join(_influence(design, maps, members, inference.cluster_p))
    significant = np.zeros(len(fit.t), np.int32)
    for number in table["cluster"][table["significant"]][::-1]:  # whole-brain clusters last, so that they stay whole
        significant[members[number - 1]] = number
    summary = [
        {"region": search.name, "voxels": search.field.voxels, "clusters": len(voxels)}
        | {f"resels_{d}": resels for d, resels in enumerate(search.field.resels)}
        | {"expected_clusters": float(len(signs) * search.field.expected_clusters(threshold))}
        for search, (_, _, voxels) in zip(searches, tables, strict=True)
    ]
    return GroupResult(
        *(fit.t, fit.effect, significant, fit.own_df, fit.df, fwhm_mm, threshold, len(flips) + 1),
        *(
            table[CLUSTER_COLUMNS],
            _at_peaks(pd.concat(peaks, ignore_index=True), fit, maps),
            pd.DataFrame(summary),
            members,
        ),
    )
