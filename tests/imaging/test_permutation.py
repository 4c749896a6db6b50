"""The fast permutation test against the obvious slow one, and its error rate where it is hardest to keep."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats

from latentbold.core.errors import InputError
from latentbold.imaging.inference.clusters import Lattice
from latentbold.imaging.inference.covariates import group_design, sample_of
from latentbold.imaging.inference.group import group_test
from latentbold.imaging.inference.least_squares import Gaps, LeastSquares
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.permutation import _null_residuals, null_distributions, p_values, sign_flips
from latentbold.imaging.inference.settings import GroupTest, Inference
from latentbold.imaging.space.images import Grid, unmask
from latentbold.imaging.space.regions import sphere

EIGHTEEN = ndimage.generate_binary_structure(3, 2)
GRID = Grid((12, 11, 10), np.diag([3.0, 3, 3, 1]))
MASK = np.ones(GRID.shape, bool)
PEOPLE = [f"{k:02d}" for k in range(1, 21)]


def noise(rng, people=20):
    smooth = ndimage.gaussian_filter(rng.normal(size=(people, *GRID.shape)), (0, 1, 1, 1), mode="wrap")
    return smooth.reshape(people, -1) / smooth.std()


@given(st.integers(0, 1000), st.floats(0.05, 0.6))
def test_clusters_equal_scipys(seed, density):
    above = np.random.default_rng(seed).random((6, 7, 5)) < density
    lattice = Lattice(np.ones_like(above))
    ours, (theirs, count) = lattice.label(lattice.keys(np.flatnonzero(above))), ndimage.label(above, EIGHTEEN)
    assert len(set(zip(ours, theirs[above], strict=True))) == len(set(ours)) == count


@pytest.mark.parametrize(("covariates", "signs"), [(0, (1, -1)), (0, (-1,)), (1, (1,)), (3, (1, -1))])
def test_null_equals_refitting_each_flip(covariates, signs):
    rng = np.random.default_rng(covariates)
    data, design = noise(rng), np.column_stack([np.ones(20), rng.normal(size=(20, covariates))])
    basis, flips, volumes = LeastSquares.of(design, data).basis, sign_flips(20, 61, True, rng), [MASK.ravel()] * 2
    volumes[1] = sphere((15, 15, 15), 12, GRID).on(GRID).ravel()
    nulls = null_distributions(data, basis, Lattice(MASK), volumes, 2.5, signs, flips)
    residuals = _null_residuals(data, basis, Gaps.of(basis, data)).astype(float)
    assert np.linalg.matrix_rank(np.hstack([design[:, :-1], data[:, :1], residuals[:, :1]]), 1e-5) == covariates + 1
    for index, flip in enumerate(flips):
        betas, squares = np.linalg.lstsq(design, residuals * flip[:, None])[:2]
        t = betas[-1] / np.sqrt(squares / (19 - covariates) * np.linalg.inv(design.T @ design)[-1, -1])
        for volume, null in zip(volumes, nulls, strict=True):
            labels = [ndimage.label(unmask(volume & (s * t > 2.5), MASK, 0), EIGHTEEN)[0] for s in signs]
            assert int(null.sizes[index]) == max(np.bincount(x.ravel())[1:].max(initial=0) for x in labels)
            peak = max((s * t)[volume].max() for s in signs)
            assert null.peaks[index] == pytest.approx(peak * (peak > 2.5), rel=1e-4)


def test_small_samples_take_every_flip_once():
    flips = np.vstack([np.ones(6), sign_flips(6, 5000, True, np.random.default_rng(0))])
    assert len(flips) == 32 and len(np.unique(np.vstack([flips, -flips]), axis=0)) == 64
    assert_allclose(p_values(np.array([1, 5, 5]), np.array([9, 5, 1])), [0.25, 0.75, 1])


def test_error_rate_with_a_noisy_outlier():
    """The parametric test's failure shows that the case is hard."""
    rng, x = np.random.default_rng(0), np.append(np.linspace(-1, 1, 18), [5, 7])
    design, rejections = group_design(pd.DataFrame({"x": x}), "x"), []
    for _ in range(150):
        maps = Maps(3 + noise(rng) * (1 + np.abs(x))[:, None], MASK, GRID)
        clusters = group_test(maps, design, Inference(permutations=100), rng).clusters
        rejections.append((clusters[["p_fwe_permutation", "p_fwe_random_field"]] <= 0.05).any())
    permutation, random_field = np.mean(rejections, axis=0)
    assert permutation < 0.075 and random_field > 0.5


def test_directions_and_volumes_are_paid_for():
    blob = sphere((15, 15, 15), 7, GRID)
    maps = Maps(noise(np.random.default_rng(0)) + 1.1 * blob.on(GRID).ravel(), MASK, GRID)

    def within(direction, **others):
        inference, design = Inference(direction=direction, permutations=500), group_design(pd.DataFrame(index=PEOPLE))
        clusters = group_test(maps, design, inference, np.random.default_rng(0), {"blob": blob} | others).clusters
        return clusters[clusters.region == "blob"].filter(like="p_fwe").to_numpy(float)

    assert_allclose(within("both", other=sphere((3, 3, 3), 5, GRID))[0], 2 * within("both")[0])
    assert_allclose(within("both")[0, 1::2], 2 * within("positive")[0, 1::2])
    assert not len(within("negative"))


def test_a_cluster_that_rests_on_one_person_says_so():
    x, data = np.append(np.linspace(-1, 1, 19), 6), noise(np.random.default_rng(1))
    lone, shared = (sphere(centre, 6, GRID).on(GRID).ravel() for centre in ((6, 6, 6), (24, 24, 21)))
    data[-1, lone] += 15
    data[:, shared] += 4 * x[:, None]
    design = group_design(pd.DataFrame({"x": x}, index=PEOPLE), "x")
    clusters = group_test(
        Maps(data, MASK, GRID), design, Inference(permutations=100), np.random.default_rng(0)
    ).clusters
    largest = clusters.nlargest(2, "voxels").sort_values("x")
    assert (list(largest.depends_on_one), list(largest.most_influential)) == ([True, False], ["20", "20"])
    refits = [sm.OLS(np.delete(data[:, 0], k), np.delete(design.to_numpy(), k, 0)).fit().tvalues[-1] for k in range(20)]
    assert_allclose(LeastSquares.of(design.to_numpy(), data[:, :1]).t_without_each()[:, 0], refits)


@pytest.fixture
def people():
    rng = np.random.default_rng(0)
    columns = {"age": rng.normal(size=20), "score": rng.normal(size=20), "one": 1, "site": list("abcd") * 5}
    return pd.DataFrame(
        {"subject": [f"sub-{k}" for k in range(1, 21)], "arm": ["drug"] * 8 + ["placebo"] * 12} | columns
    )


def test_two_groups_and_nuisance(people):
    y = np.random.default_rng(1).normal(size=20)

    def t(**test):
        design = sample_of("g", GroupTest(maps="m", **test), PEOPLE, people[::-1]).design
        return LeastSquares.of(design.to_numpy(), y[:, None]).t[0]

    assert t(between="arm", compare=["drug", "placebo"]) == pytest.approx(stats.ttest_ind(y[:8], y[8:]).statistic)
    oracle = sm.OLS.from_formula("y ~ arm + score + age + site", people.assign(y=y)).fit().tvalues
    everything = {"between": "arm", "covariates": ["score"], "nuisance": ["age", "site"]}
    assert t(**everything) == pytest.approx(oracle["arm[T.placebo]"])
    assert t(**everything, test="score") == pytest.approx(oracle["score"])


@pytest.mark.parametrize(("test", "compared"), [(None, ("placebo", "drug")), ("score", None)])
def test_the_groups_are_named_only_if_their_difference_is_tested(people, test, compared):
    settings = GroupTest(maps="m", between="arm", covariates="score", test=test)
    assert sample_of("g", settings, PEOPLE, people).compared == compared


def test_incomplete_cases_are_named(people):
    people.loc[2, "age"] = np.nan
    sample = sample_of("g", GroupTest(maps="m", covariates="age"), [*PEOPLE, "99"], people)
    assert sample.left_out == {"99": "not in the participant table", "03": "no value for age"}
    assert_array_equal(sample.values.age, people.age.dropna())


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ({"covariates": "one"}, "'one' is constant"),
        ({"covariates": "age", "nuisance": {"twice": "2 * age + 1"}}, "'twice' is collinear with 'age'"),
        ({"between": "site"}, "Name two under `compare`"),
        ({"covariates": "agee"}, "Did you mean 'age'"),
    ],
)
def test_bad_covariates(people, test, message):
    with pytest.raises(InputError, match=message):
        sample_of("g", GroupTest(maps="m", **test), PEOPLE, people)
