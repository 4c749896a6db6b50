"""Known motion and known warps, recovered through ANTs. The default 2 mm is checked in benchmarks/realign.py."""

from pathlib import Path

import numpy as np
import pytest
from nibabel.affines import apply_affine
from numpy.testing import assert_allclose, assert_array_equal

from latentbold.imaging.preprocessing.alignment import LEAST_MATCH, align, failures, realign_run
from latentbold.imaging.preprocessing.inputs import RawRun
from latentbold.imaging.preprocessing.interpolation import linear, points_of
from latentbold.imaging.preprocessing.registration import Image, normalize, unbiased
from latentbold.imaging.preprocessing.transforms import rigid, rigid_parameters
from latentbold.imaging.runs.bids import Run
from latentbold.imaging.space.images import Grid, read_volume, write_image
from latentbold.imaging.space.template import brain_mask, mni_grid
from latentbold.imaging.space.volumes import grown
from latentbold.simulate.raw_head import Shape, field_of_view, received, scan

SHAPE = Shape.random(2, np.random.default_rng(0))
LANDMARKS = np.array([[-32, 22, 0], [-34, 18, -16], [46, -46, 18], [4, -82, 24], [6, 12, 34], [20, 48, 24]])
STEPS = np.random.default_rng(1).normal(0, np.repeat([0.3, 0.006], 3), (8, 6))
STEPS[5] = [3, -5, 4, 0.08, -0.03, 0.05]
POSES = np.array([rigid(parameters, SHAPE.center) for parameters in STEPS.cumsum(axis=0)])


def saved(path, run, grid):
    write_image(path, run, grid, tr=2)
    return RawRun(Run({"run": path.name[0]}, path, (), None, None, None), grid, 2, None)


def acquire(poses, tilt):
    grid, rng = field_of_view(SHAPE.center, (180, 220, 140), 4, tilt), np.random.default_rng(2)
    return np.stack([received(scan("epi", SHAPE, grid, pose), grid, 10, rng) for pose in poses], axis=-1), grid


def assert_recovered(found, truth):
    errors = np.array([rigid_parameters(matrix, SHAPE.center) for matrix in np.linalg.inv(truth) @ found])
    assert np.sqrt(np.mean(errors[:, :3] ** 2)) < 0.15
    assert np.degrees(np.sqrt(np.mean(errors[:, 3:] ** 2))) < 0.15


@pytest.fixture(scope="module")
def aligned(ants, tmp_path_factory):
    """An upright run, an oblique one after the head has moved, and a T1 whose origin is lost."""
    folder = tmp_path_factory.mktemp("scans")
    poses = [POSES, rigid(np.array([-6, 4, -8, -0.1, 0.04, 0.05]), SHAPE.center) @ POSES]
    raws = [saved(folder / f"{k}.nii.gz", *acquire(poses[k], tilt)) for k, tilt in enumerate((0, 30))]
    grid, lost = field_of_view(SHAPE.center, (180, 230, 210), 3), rigid(np.array([90, 120, 100, 0, 0, 0]), np.zeros(3))
    t1 = received(scan("t1", SHAPE, grid, np.eye(4)), grid, 15, np.random.default_rng(3))
    write_image(folder / "t1.nii.gz", t1, Grid(grid.shape, lost @ grid.affine))
    return align(ants, raws, folder / "t1.nii.gz", 4, 0), poses


def test_motion_within_and_across_runs(aligned):
    alignment, poses = aligned
    found = np.concatenate([run.motion @ to for run, to in zip(alignment.runs, alignment.to_runs, strict=True)])
    assert_recovered(found @ np.linalg.inv(found[0]), np.concatenate(poses) @ np.linalg.inv(POSES[0]))


def test_landmarks_land_in_upright_and_oblique_runs(aligned):
    alignment, poses = aligned
    assert not failures(alignment.checks)
    landed = []
    for run, to_run, own in zip(alignment.runs, alignment.to_runs, poses, strict=True):
        in_t1 = apply_affine(np.linalg.inv(run.motion[-1] @ to_run) @ own[-1], SHAPE.from_mni(LANDMARKS))
        landed.append(alignment.normalization.inverse(in_t1))
        assert np.linalg.norm(landed[-1] - LANDMARKS, axis=1).max() < 3
    assert_allclose(*landed, atol=0.3)


def test_warps_are_read_as_ants_applies_them(ants, aligned):
    alignment, grid = aligned[0], mni_grid(6)
    anatomy, warps = alignment.anatomy, alignment.normalization
    source, target = ants.put("source", anatomy.volume, anatomy.grid), ants.put("target", np.ones(grid.shape), grid)
    ants.run(f"antsApplyTransforms -d 3 -i {source} -r {target} -t {warps.files[0].name} -o moved.nii")
    assert_allclose(anatomy.at(warps.forward(points_of(grid))), ants.get("moved.nii").ravel(), atol=0.1)


def test_flipped_and_transposed_storage_changes_nothing(ants, aligned, tmp_path):
    run, grid = acquire(POSES, 0)
    flip = np.array([[0, 0, -1, grid.shape[0] - 1], [0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
    raw = saved(tmp_path / "0.nii.gz", run[::-1].swapaxes(0, 2), Grid(grid.shape[::-1], grid.affine @ flip))
    again, first = realign_run(ants, raw, 0), aligned[0].runs[0]
    assert_allclose(again.motion, first.motion, atol=1e-3)
    assert_allclose(again.mean.volume, first.mean.volume, atol=0.1)
    assert_array_equal(realign_run(ants, raw, 0).motion, again.motion)


def test_a_real_t1_displaced_and_warped_registers_back(ants):
    folder = Path("/usr/share/mricron/templates")
    if not folder.is_dir():
        pytest.skip("needs Debian's mricron-data")
    real, grid = (
        Image(*read_volume(folder / "ch2.nii.gz")).coarsened(3),
        field_of_view(SHAPE.center, (200, 250, 230), 3),
    )
    displaced = Image(real.at(SHAPE.to_mni(points_of(grid))).reshape(grid.shape), grid)
    before, after = (normalize(ants, unbiased(ants, image), 4) for image in (real, displaced))
    assert after.match > LEAST_MATCH["T1 to template"]
    lattice = mni_grid(8)
    points = points_of(lattice, grown(brain_mask(lattice), lattice, -8))
    errors = np.linalg.norm(after.inverse(SHAPE.from_mni(before.forward(points))) - points, axis=1)
    assert np.quantile(errors, 0.95) < 3
    # Its makers' own brain mask must come to lie on the template's.
    stripped, source = read_volume(folder / "ch2bet.nii.gz")
    theirs = linear(stripped > 0, source, SHAPE.to_mni(after.forward(points_of(mni_grid(4))))) > 0.5
    ours = brain_mask(mni_grid(4)).ravel()
    assert 2 * (theirs & ours).sum() / (theirs.sum() + ours.sum()) > 0.95
