"""Interpolation, masks and confounds, against scipy and closed forms."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nibabel.affines import apply_affine
from numpy.testing import assert_allclose
from scipy import ndimage

from latentbold.core.errors import InputError
from latentbold.imaging.preprocessing.confounds import confound_table, unsteady_volumes
from latentbold.imaging.preprocessing.interpolation import Spline, points_of
from latentbold.imaging.preprocessing.native import find_transform, normalize_map
from latentbold.imaging.preprocessing.registration import Image
from latentbold.imaging.preprocessing.resampling import Resampler, Space
from latentbold.imaging.preprocessing.transforms import Warp, rigid, rigid_parameters
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import Grid


def shift(*millimetres):
    return rigid(np.array([*millimetres, 0, 0, 0]), np.zeros(3))


@given(st.integers(0, 999), st.tuples(*[st.integers(3, 9)] * 3))
def test_spline_equals_scipy_and_holds_its_edge(seed, shape):
    rng = np.random.default_rng(seed)
    volume, moved = rng.standard_normal(shape), rigid(rng.normal(size=6), np.ones(3))
    grid = Grid(shape, rigid(rng.normal(size=6), np.zeros(3)) @ np.diag([-2, 3, 4, 1]))
    voxels = rng.uniform(-3, 12, (200, 3))
    expected = ndimage.map_coordinates(volume, voxels.clip(0, np.array(shape) - 1).T, mode="mirror")
    points = apply_affine(np.linalg.inv(moved), grid.millimetres(voxels))
    assert_allclose(Spline(volume, grid)(points, moved), expected, atol=1e-4)


def test_rotations_are_radians_about_the_centre():
    parameters, center = np.array([1, 2, 3, 0, 0, np.pi / 2]), np.array([10.0, 0, 0])
    assert_allclose(apply_affine(rigid(parameters, center), [11, 0, 0]), [11, 3, 3], atol=1e-12)
    assert_allclose(rigid_parameters(rigid(parameters, center), center), parameters, atol=1e-12)


def test_transforms_that_cancel_blur_nothing():
    grid, everywhere = Grid((9, 9, 9), np.eye(4)), np.ones((9, 9, 9), bool)
    run = np.random.default_rng(0).uniform(1, 2, (9, 9, 9, 1))
    space = Space("x", grid, everywhere, everywhere, points_of(grid) + np.array([0.2, 0, 0]))
    resampler = Resampler(space, Image(run[..., 0], grid), shift(0.2, 0.4, 0), [shift(-0.4, -0.4, 0)], 0)
    assert_allclose(next(resampler.volumes(run)), run[..., 0], atol=1e-5)


def test_the_mask_drops_what_ever_leaves_the_field_of_view():
    grid, everywhere = Grid((9, 9, 9), np.eye(4)), np.ones((9, 9, 9), bool)
    motion = np.array([shift(5, 0, 0), np.eye(4), shift(0, 0, 2)])
    space = Space("x", grid, everywhere, everywhere, points_of(grid))
    mask = Resampler(space, Image(np.ones(grid.shape), grid), np.eye(4), motion, skip=1).mask
    assert mask[:, :, :7].all() and not mask[:, :, 7:].any()


def test_a_normalised_map_keeps_its_values_up_to_the_edge():
    grid, volume = Grid((9, 9, 9), np.diag([-2.0, 2, 2, 1])), np.full((9, 9, 9), np.nan, np.float32)
    volume[2:5, 2:5, 2:5] = 7
    moved = normalize_map(volume, grid, Warp([shift(-12.3, 0, 0)]), Grid((20, 20, 20), np.eye(4)))
    assert_allclose(moved[np.isfinite(moved)], 7, rtol=1e-6)
    assert np.argwhere(np.isfinite(moved)).mean(axis=0) == pytest.approx([6.3, 6, 6], abs=0.3)


def test_fmriprep_transforms_are_found_in_a_session(tmp_path):
    (anat := tmp_path / "sub-01/ses-a/anat").mkdir(parents=True)
    for pair in ("T1w_to-MNI152NLin6Asym", "MNI152NLin6Asym_to-T1w"):
        (anat / f"sub-01_ses-a_acq-x_from-{pair}_mode-image_xfm.h5").touch()
    scans = Scans(derivatives=tmp_path, select={"space": "MNI152NLin6Asym"})
    assert "from-T1w" in find_transform(scans, "01").name and "to-T1w" in find_transform(scans, "01", True).name
    with pytest.raises(InputError, match="found none"):
        find_transform(scans, "02")


def test_confounds():
    rng = np.random.default_rng(0)
    pulse, motion = rng.standard_normal(100), np.zeros((100, 6))
    series = 1000 + rng.standard_normal((100, 90)) + np.linspace(0, 5, 100)[:, None]
    series[:, :30] += 3 * pulse[:, None]
    assert unsteady_volumes(series.T[None, None]) == 0
    series[:2] *= 1.2
    assert unsteady_volumes(series.T[None, None]) == 2
    motion[50:] = [1, -1, 0, 0.01, 0, 0]
    tissues = {"white_matter": np.arange(90) < 30, "csf": np.zeros(90, bool)}
    table = confound_table(motion, series, tissues, 2, 2, 2)
    assert table.framewise_displacement[50] == table.framewise_displacement.sum() == 2.5
    assert abs(np.corrcoef(table.a_comp_cor_00[2:], pulse[2:])[0, 1]) > 0.95
    assert "csf" not in table and table.filter(like="non_steady").sum().tolist() == [1, 1]
