"""Group tests of seeded maps, against nilearn, scipy and SPM12's formulas."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nilearn.glm.second_level import SecondLevelModel
from nilearn.maskers import NiftiLabelsMasker, NiftiSpheresMasker
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

from latentbold.imaging.inference.covariates import group_design
from latentbold.imaging.inference.group import group_test
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.space.atlas import Atlas
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.regions import Region, sphere
from oracles import spm

# The first axis runs to the left, as in SPM's own images.
GRID = Grid((18, 17, 14), nib.affines.from_matvec(np.diag([-3.0, 3, 4]), [26, -24, -26]))
MILLIMETRES = GRID.millimetres(np.moveaxis(np.indices(GRID.shape), 0, -1))
MASK = np.linalg.norm(MILLIMETRES, axis=-1) < 22
UPPER = MASK & (MILLIMETRES[..., 2] > -3)
ONE_SIDED = Inference(direction="positive", cluster_p=0.01, permutations=1024)


def volumes(people):
    """Noise that is smoother along some axes than others, with a strong and a weak effect."""
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(people, *GRID.shape)), (0, 1.2, 1, 0.8))
    strong, weak = (np.linalg.norm(MILLIMETRES - centre, axis=-1) < 7 for centre in ((9, 6, 0), (-9, -9, 4)))
    return noise / noise.std() + 1.6 * strong + 0.9 * weak


def image(data):
    return nib.Nifti1Image(np.moveaxis(data, 0, -1), GRID.affine)


def result_of(data, design, regions=None):
    return group_test(Maps(data[:, MASK], MASK, GRID), design, ONE_SIDED, np.random.default_rng(0), regions)


@pytest.mark.filterwarnings("ignore:.*Generation of a mask")
@pytest.mark.parametrize("tested", ["mean", "age"])
def test_t_and_effect_equal_nilearns(tested):
    data, covariates = volumes(20), pd.DataFrame({"age": np.random.default_rng(1).normal(30, 5, 20)})
    columns = covariates.assign(age=covariates["age"] - covariates["age"].mean(), mean=1)
    peer = SecondLevelModel(mask_img=nib.Nifti1Image(MASK.astype(np.uint8), GRID.affine))
    theirs = peer.fit(image(data), design_matrix=columns).compute_contrast(tested, output_type="all")
    ours = result_of(data, group_design(covariates, tested))
    assert_allclose(ours.t, theirs["stat"].get_fdata()[MASK], atol=1e-5, rtol=0)
    assert_allclose(ours.effect, theirs["effect_size"].get_fdata()[MASK], atol=1e-5, rtol=0)


@pytest.mark.parametrize(("name", "search"), [("brain", MASK), ("upper", UPPER)])
def test_smoothness_clusters_and_random_field_p_follow_spms_formulas(name, search):
    data = volumes(20)
    result = result_of(data, group_design(pd.DataFrame(index=range(20))), {"upper": Region(UPPER, GRID)})
    ours = result.clusters[result.clusters["region"] == name]

    fwhm = spm.smoothness(data - data.mean(axis=0), MASK, df=19)
    theirs = pd.DataFrame(spm.cluster_table(stats.ttest_1samp(data, 0).statistic, search, 19, fwhm, 0.01))
    assert len(theirs) > 1
    assert_allclose(result.fwhm_mm, fwhm * GRID.zooms, rtol=1e-6)
    assert_array_equal(ours[["x", "y", "z"]], GRID.millimetres(list(theirs.pop("peak"))))
    assert_allclose(ours[theirs.columns], theirs, rtol=1e-6)
    assert_allclose(ours["q_fdr"], stats.false_discovery_control(theirs["p_uncorrected"]), rtol=1e-6)


def test_permutation_p_is_that_of_scipys_exact_sign_flips():
    data = volumes(9)
    threshold = stats.t.isf(0.01, 8)

    def t_of(signs):
        flipped = data * signs[:, None, None, None]
        return MASK * flipped.mean(axis=0) / flipped.std(axis=0, ddof=1) * np.sqrt(9)

    def largest_cluster(signs):
        labels, _ = ndimage.label(t_of(signs) > threshold, spm.EIGHTEEN_NEIGHBOURS)
        return np.bincount(labels.ravel())[1:].max(initial=0)

    peaks, sizes = (
        stats.permutation_test((np.ones(9),), statistic, permutation_type="samples").null_distribution
        for statistic in (lambda signs: t_of(signs).max(), largest_cluster)
    )
    ours = result_of(data, group_design(pd.DataFrame(index=range(9)))).clusters
    assert len(ours) > 2 and len(peaks) == 2**9
    for row in ours.itertuples():
        assert row.peak_p_fwe_permutation == (peaks >= row.peak_t - 1e-9).mean()
        # The height of its peak ranks a cluster among those of the same size.
        assert (sizes > row.voxels).mean() <= row.p_fwe_permutation <= (sizes >= row.voxels).mean()


def test_the_mean_in_a_sphere_equals_nilearns():
    data, centre = volumes(5), (7.3, 5, -1.2)
    ours = Maps(data[:, MASK], MASK, GRID).means(sphere(centre, 8, GRID).on(GRID)[MASK])
    theirs = NiftiSpheresMasker([centre], radius=8, standardize=None).fit_transform(image(data))
    assert_allclose(ours, theirs[:, 0], atol=1e-6)


def test_the_means_in_an_atlas_on_another_grid_equal_nilearns():
    data, fine = volumes(5), Grid((32, 32, 32), nib.affines.from_matvec(np.eye(3) * 2, [-31.3, -30.6, -31.4]))
    numbers = (
        np.random.default_rng(2).integers(4, size=(4, 4, 4), dtype=np.int32).repeat(8, 0).repeat(8, 1).repeat(8, 2)
    )
    atlas = Atlas(numbers, fine, {1: "Insula", 2: "Caudate", 3: "Putamen"})
    maps = Maps(data[:, MASK], MASK, GRID)
    ours = [maps.means(Region(atlas.mask([name]), fine).on(GRID)[MASK]) for name in atlas.names.values()]
    mask = nib.Nifti1Image(MASK.astype(np.uint8), GRID.affine)
    peer = NiftiLabelsMasker(nib.Nifti1Image(numbers, fine.affine), mask_img=mask, standardize=None)
    assert_allclose(np.transpose(ours), peer.fit_transform(image(data)), atol=1e-6)
