"""Group maps and tables against SPM12's own output."""

import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from latentbold.imaging.inference.covariates import group_design
from latentbold.imaging.inference.group import group_test, searches_of
from latentbold.imaging.inference.maps import Maps, read_maps
from latentbold.imaging.inference.permutation import Null
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.space.images import read_volume
from latentbold.imaging.space.regions import Region, sphere

NO_NULL = Null(np.zeros(1), np.zeros(1))


@pytest.fixture(scope="module")
def ott(shared):
    return read_maps([[path] for path in sorted((shared / "data/ott2022").glob("sub-*"))], 1, foreign=True)


@pytest.fixture(scope="module")
def volumes(spm, ott):
    masks = {name: read_volume(spm / f"group/mask_{name}.nii.gz") for name in ("sphere", "dacc", "dlpfc")}
    regions = {name: Region(mask > 0, grid) for name, (mask, grid) in masks.items()}
    return regions | {"sphereanalytic": sphere((6, 22, 44), 10, ott.grid)}


def check_tables(folder, contrast, direction, t, maps, df, fwhm_mm, volumes):
    described = json.loads((folder / "tables.json").read_text())
    for name, region in {"wholebrain": None, **{f"svc-{k}": v for k, v in volumes.items()}}.items():
        search = searches_of(maps, df, fwhm_mm, {name: region} if region else {})[-1]
        assert search.field.voxels == described[f"{contrast}_{name}"]["search_volume_voxels"]
        assert_allclose(search.field.resels, described[f"{contrast}_{name}"]["resels"], rtol=1e-6)
        clusters, peaks, _ = search.tables(t, maps, NO_NULL, Inference(direction=direction))
        theirs = pd.read_csv(folder / f"table_{contrast}_{name}.tsv", sep="\t", dtype=float)
        assert_array_equal(peaks[["cluster", "x", "y", "z"]], theirs[["cluster", "x", "y", "z"]])
        assert_allclose(peaks.peak_p_fwe_random_field, theirs.peak_p_fwe, rtol=1e-4)
        # SPM passes even the uncorrected p through its Poisson formula; ours is the t distribution's tail.
        assert_allclose(-np.expm1(-peaks.peak_p_uncorrected), theirs.peak_p_unc, rtol=1e-4)
        assert_allclose(peaks[["peak_t", "peak_z"]].abs(), theirs[["peak_t", "peak_z"]], rtol=1e-4)
        theirs = theirs.dropna(subset="cluster_size")
        assert_array_equal(clusters.voxels, theirs.cluster_size)
        ours = clusters[["p_fwe_random_field", "p_uncorrected", "q_fdr"]]
        assert_allclose(ours, theirs[["cluster_p_fwe", "cluster_p_unc", "cluster_q_fdr"]], rtol=1e-4)


def check_model(folder, maps, design, t_file, tables, volumes):
    result = group_test(maps, design, Inference(permutations=100), np.random.default_rng(0))
    assert_array_equal(maps.mask, read_volume(folder / "mask.nii.gz")[0] > 0)
    assert_allclose(result.t, read_volume(folder / f"t_{t_file}.nii.gz")[0][maps.mask], atol=1e-5, rtol=0)
    assert_allclose(result.fwhm_mm, json.loads((folder / "model.json").read_text())["fwhm_mm"], rtol=1e-6)
    for contrast, direction in tables.items():
        check_tables(folder, contrast, direction, result.t, maps, result.df, result.fwhm_mm, volumes)


def test_one_sample(spm, ott, volumes):
    tables = {"positive": "positive", "negative": "negative"}
    check_model(spm / "group/one_sample", ott, group_design(pd.DataFrame(index=range(27))), "positive", tables, volumes)


def test_covariate(spm, ott, volumes):
    covariate = pd.read_csv(spm / "group/covariate.tsv", sep="\t", index_col=0)
    folder, tables = spm / "group/covariate", {"covariate_positive": "positive", "covariate_negative": "negative"}
    check_model(folder, ott, group_design(covariate, "covariate"), "covariate_positive", tables, volumes)
    check_model(folder, ott, group_design(covariate), "mean", {"mean": "positive"}, volumes)


def test_paired(spm, tmp_path):
    folder = spm / "group/paired_box"
    for side in "ab":
        for person, image in enumerate(nib.four_to_three(nib.load(folder / f"input_{side}.nii.gz"))):
            image.to_filename(tmp_path / f"{person}{side}.nii")
    maps = read_maps([[tmp_path / f"{person}{side}.nii" for side in "ab"] for person in range(27)], 1, foreign=True)
    tables = {"a-b": "positive", "b-a": "negative"}
    check_model(folder, maps, group_design(pd.DataFrame(index=range(27))), "a-b", tables, {})


def test_tables_from_the_published_map(spm, volumes):
    folder = spm / "group/one_sample_n40"
    mask, grid = read_volume(folder / "mask.nii.gz")
    t = read_volume(folder / "t_positive.nii.gz")[0][mask > 0].astype(float)
    fwhm_mm = np.array(json.loads((folder / "model.json").read_text())["fwhm_mm"])
    check_tables(folder, "positive", "positive", t, Maps(t[None], mask > 0, grid), 39, fwhm_mm, volumes)
