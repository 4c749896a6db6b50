"""Participants who lack part of the brain, against fitting each voxel on its own; and where a test searches."""

from types import SimpleNamespace

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

import latentbold as lb
from latentbold.config.study import parse_study
from latentbold.imaging.inference.clusters import Lattice
from latentbold.imaging.inference.covariates import Sample, group_design
from latentbold.imaging.inference.group import group_test
from latentbold.imaging.inference.least_squares import Gaps, LeastSquares, orthonormal
from latentbold.imaging.inference.maps import Maps, fewest
from latentbold.imaging.inference.permutation import _null_residuals, null_distributions, sign_flips
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.inference.uncertainty import survival
from latentbold.imaging.space.images import Grid, unmask
from latentbold.imaging.space.template import brain_mask, mni_grid
from latentbold.stages.group.findings import sections
from latentbold.stages.group.job_inputs import GroupJob

GRID = Grid((8, 7, 6), np.diag([3.0, 3, 3, 1]))
MASK = np.ones(GRID.shape, bool)
IDS = [f"{k:02d}" for k in range(1, 21)]
BLOB = np.s_[1:5, 1:5, 1:4]
QUICK = {"permutations": 100}


def noise(rng, people=20, shape=GRID.shape, sigma=1):
    smooth = ndimage.gaussian_filter(rng.normal(size=(people, *shape)), (0, *[sigma] * 3), mode="wrap")
    return smooth / smooth.std()


def images(volumes, affine=GRID.affine):
    return {label: nib.Nifti1Image(x.astype(np.float32), affine) for label, x in zip(IDS, volumes, strict=False)}


@pytest.fixture
def people():
    columns = {"age": np.random.default_rng(0).normal(size=20), "arm": ["a", "b"] * 10}
    return pd.DataFrame({"subject": IDS, "site": ["x"] * 9 + ["y"] * 9 + ["z"] * 2} | columns)


@pytest.fixture
def dropout():
    """Participant 03 lacks the whole effect, and 07 a part of it."""
    volumes = noise(np.random.default_rng(1))
    volumes[:, *BLOB] += 2
    volumes[2, :6, :6, :5] = volumes[6, :3] = np.nan
    return volumes.astype(np.float32).astype(float)


@pytest.mark.parametrize(
    ("settings", "formula", "term"),
    [
        ({}, "y ~ 1", "Intercept"),
        ({"minus": True}, "y ~ 1", "Intercept"),
        ({"between": "arm"}, "y ~ arm", "arm[T.b]"),
        ({"covariates": "age", "nuisance": "site"}, "y ~ age + site", "age"),
        ({"covariates": "age", "test": "mean"}, "y ~ centred", "Intercept"),
    ],
)
def test_each_voxel_equals_statsmodels_on_those_who_have_it(people, settings, formula, term):
    rng = np.random.default_rng(2)
    first, second = rng.normal(size=(2, 20, 4, 4, 3)).astype(np.float32).astype(float)
    first[rng.random(first.shape) < 0.12] = second[rng.random(first.shape) < 0.05] = np.nan
    first[18:, 0] = np.nan  # all of one site
    paired = "minus" in settings
    result = lb.group_test(images(first), people, **settings | ({"minus": images(second)} if paired else {}), **QUICK)
    values, maps = first - second if paired else first, {name: x.get_fdata() for name, x in result.maps.items()}
    assert_array_equal(maps["n"], np.isfinite(values).sum(axis=0))
    assert_array_equal(maps["mask"], maps["n"] >= 16)
    assert 20 < maps["mask"].sum() < 48
    table = people.assign(centred=people.age - people.age.mean())
    for voxel in map(tuple, np.argwhere(maps["mask"])):
        fit = sm.OLS.from_formula(formula, table.assign(y=values[:, *voxel]).dropna()).fit()
        assert_allclose([maps["t"][voxel], maps["effect"][voxel]], [fit.tvalues[term], fit.params[term]], rtol=1e-5)


def test_an_absent_site_keeps_the_mean_and_an_absent_group_loses_the_difference(people):
    volumes = noise(np.random.default_rng(3))
    volumes[18:, 0] = np.nan
    result = lb.group_test(images(volumes), people, nuisance="site", **QUICK)
    fit = sm.OLS(volumes[:18, 0, 0, 0], np.column_stack([np.ones(18), np.repeat([-1, 1], 9)])).fit()
    ours = [result.maps[name].get_fdata()[0, 0, 0] for name in ("t", "effect")]
    assert_allclose(ours, [fit.tvalues[0], fit.params[0]], rtol=1e-4)
    result = lb.group_test(images(volumes), people.assign(rare=people.site == "z"), between="rare", **QUICK)
    assert_array_equal(result.maps["mask"].get_fdata(), np.isfinite(volumes[-1]))


@pytest.mark.parametrize("covariates", [0, 2])
def test_null_equals_refitting_each_flip_in_each_voxel(covariates):
    rng = np.random.default_rng(covariates)
    data, design = noise(rng).reshape(20, -1), np.column_stack([np.ones(20), rng.normal(size=(20, covariates))])
    data[:4, :100] = data[9, 60:200] = np.nan
    basis, flips = orthonormal(design)[0], sign_flips(20, 31, True, rng)
    (null,) = null_distributions(data, basis, Lattice(MASK), [MASK.ravel()], 2.2, (1, -1), flips)
    residuals = _null_residuals(data, basis, Gaps.of(basis, data)).astype(float)

    def heights(values):
        result = np.empty(values.shape[1])
        for has in np.unique(np.isfinite(data), axis=1).T:
            voxels, own = (has == np.isfinite(data).T).all(axis=1), design[has]
            betas, squares = np.linalg.lstsq(own, values[has][:, voxels])[:2]
            df = len(own) - own.shape[1]
            t = betas[-1] / np.sqrt(squares / df * np.linalg.inv(own.T @ own)[-1, -1])
            result[voxels] = stats.t.ppf(stats.t.cdf(t, df), 19 - covariates)
        return result

    assert_allclose(heights(residuals), heights(data), atol=1e-4)
    assert_allclose(LeastSquares.of(design, data).heights, heights(data), atol=1e-8)
    for index, flip in enumerate(flips):
        t = heights(residuals * flip[:, None])
        labels = [ndimage.label(unmask(s * t > 2.2, MASK, 0), ndimage.generate_binary_structure(3, 2)) for s in (1, -1)]
        assert int(null.sizes[index]) == max(np.bincount(x.ravel())[1:].max(initial=0) for x, _ in labels)
        assert null.peaks[index] == pytest.approx(abs(t).max() * (abs(t).max() > 2.2), rel=1e-4)


def test_gaps_do_not_change_the_smoothness():
    rng, grid = np.random.default_rng(0), Grid((24, 24, 24), GRID.affine)
    whole = noise(rng, shape=grid.shape, sigma=2).reshape(20, -1)
    holed = np.where(noise(rng, shape=grid.shape, sigma=2).reshape(20, -1) > 1.2, np.nan, whole)
    design, mask = group_design(pd.DataFrame(index=IDS)), np.ones(grid.shape, bool)
    fwhm = [group_test(Maps(x, mask, grid), design, Inference(**QUICK), rng).fwhm_mm for x in (whole, holed)]
    assert np.isfinite(holed).all(axis=0).mean() < 0.15
    assert_allclose(fwhm[1], fwhm[0], rtol=0.05)


@pytest.mark.parametrize("missing", ["nan", "zero"])
def test_one_dropout_does_not_remove_the_finding(dropout, missing):
    given = images(dropout if missing == "nan" else np.nan_to_num(dropout))
    regions = {"inner": {"sphere": [9, 6, 6], "radius": 4}}
    result = lb.group_test(given, regions=regions, **QUICK)
    cluster, inside = result.clusters.iloc[0], result.maps["significant"].get_fdata() == 1
    assert inside[BLOB].all() and list(result.coverage.subject[:2]) == ["03", "07"]
    assert list(result.coverage.voxels_lacking[:3]) == [180, 126, 0]
    peak = stats.ttest_1samp(dropout[:, *(cluster[list("xyz")] // 3).astype(int)], 0, nan_policy="omit")
    ours = cluster[["peak_t", "peak_df", "peak_n", "peak_p_uncorrected"]].astype(float)
    assert_allclose(ours, [peak.statistic, peak.df, peak.df + 1, peak.pvalue / 2], rtol=1e-6)
    means = pd.DataFrame(dropout[:, inside], IDS).mean(axis=1).dropna()
    assert_allclose(result.cluster_means.query("cluster == 1").set_index("subject")["mean"], means)
    without = {who: stats.ttest_1samp(means.drop(who), 0).statistic for who in means.index}
    assert cluster.t_without == pytest.approx(min(without.values())) == without[cluster.most_influential]
    ball = np.linalg.norm(3 * np.moveaxis(np.indices(GRID.shape), 0, -1) - [9, 6, 6], axis=-1) <= 4
    theirs = stats.ttest_1samp(pd.DataFrame(dropout[:, ball]).mean(axis=1).dropna(), 0)
    assert_allclose(result.regions.loc[0, ["n", "t", "df", "p"]].astype(float), [19, theirs[0], 18, theirs[1]])
    assert not lb.group_test(given, min_coverage=1, **QUICK).maps["mask"].get_fdata()[BLOB].any()


def test_a_hole_of_zeros_is_missing_but_a_score_of_zero_is_not():
    volumes = noise(np.random.default_rng(0))
    holed = volumes.copy()
    holed[0, *BLOB] = 0
    assert (lb.group_test(images(holed), **QUICK).maps["n"].get_fdata()[BLOB] == 19).all()
    scores = volumes.round()
    scores[:, 0] = np.nan
    assert (lb.group_test(images(scores), **QUICK).maps["n"].get_fdata()[1:] == 20).all()


def test_leaving_out_and_redrawing_keep_the_finding(dropout):
    values, inference = pd.DataFrame(index=IDS), Inference(min_coverage=0.9, **QUICK)
    maps, sample = Maps(dropout.reshape(20, -1), MASK, GRID), Sample(values, group_design(values), {})
    job = SimpleNamespace(rng=lambda: np.random.default_rng(0), progress=iter)
    found = {who: x for (who,), x in GroupJob(job, sample, maps, inference, None, {}).without_each()}
    for who in ("01", "03"):  # without 01, only 17 of 19 have the voxels that both 03 and 07 lack
        others = {label: image for label, image in images(dropout).items() if label != who}
        fresh = lb.group_test(others, min_coverage=0.9, **QUICK).maps["significant"].get_fdata()
        assert fresh.any() and np.array_equal(found[who].reshape(GRID.shape), fresh)
    clusters = group_test(maps, sample.design, inference, job.rng()).clusters
    assert survival(maps, sample, [sample] * 2, clusters, inference, {}, job.rng()).survives[0] == 1


def test_shares_are_exact():
    assert [fewest(100, 0.55), fewest(27, 0.8), fewest(5, 0.8), fewest(9, 1)] == [55, 22, 4, 9]


@pytest.mark.parametrize("part", ["whole", "slab"])
def test_maps_without_a_mask_are_searched_in_the_brain(part):
    grid, brain = mni_grid(8), brain_mask(mni_grid(2))[::4, ::4, ::4]
    volumes = np.random.default_rng(0).normal(size=(8, *grid.shape))
    if part == "slab":
        volumes[..., :8] = volumes[..., 14:] = 0
    result = lb.group_test(images(volumes, grid.affine), **QUICK)
    assert_array_equal(result.maps["mask"].get_fdata(), brain & (volumes[0] != 0))
    assert result.summary["mask"][0] == "template"
    with pytest.raises(lb.InputError, match="not in MNI space"):
        lb.group_test(images(volumes, np.diag([8.0, 8, 8, 1])), **QUICK)


def test_the_maps_own_mask_and_a_given_one_are_kept():
    grid = mni_grid(8)
    generous = ndimage.binary_dilation(brain_mask(grid), np.ones((2, 1, 1)))
    volumes = np.random.default_rng(0).normal(size=(8, *grid.shape))
    assert_array_equal(lb.group_test(images(volumes * generous, grid.affine), **QUICK).maps["mask"].dataobj, generous)
    left = np.zeros(grid.shape, np.uint8)
    left[:5] = 1
    flipped = nib.Nifti1Image(left, grid.affine).as_reoriented([[0, -1], [1, 1], [2, 1]])
    assert_array_equal(lb.group_test(images(volumes, grid.affine), mask=flipped, **QUICK).maps["mask"].dataobj, left)
    with pytest.raises(lb.InputError, match="no voxel above zero where the maps have data"):
        lb.group_test(images(volumes, grid.affine), mask=nib.Nifti1Image(0 * left, grid.affine), **QUICK)


def test_the_report_names_who_lacks_most_and_every_file_is_an_input(tmp_path, workflow, dropout):
    for label, image in images(dropout).items():
        nib.Nifti1Pair(image.dataobj, image.affine).to_filename(tmp_path / f"s{label}.img")
    nib.Nifti1Image(np.uint8(np.indices(GRID.shape)[0] < 7), GRID.affine).to_filename(tmp_path / "brain{1}.nii")
    groups = {"g": {"maps": "s{subject}.img", "mask": "brain{1}.nii"}}
    config = {"imaging": {"groups": groups, "inference": QUICK}}
    printed = workflow(tmp_path, config, "imaging")
    assert "s01.hdr" in printed and "brain_1_.nii" in printed
    (section,) = sections(parse_study(config | {"results": tmp_path / "results"}))
    assert "within the given mask 1 cluster survives" in section.findings[0]
    assert "03 (61.2%) and 07 (42.9%)" in section.cautions[0]
