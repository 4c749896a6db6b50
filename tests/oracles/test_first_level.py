"""From slice timing to gPPI on seeded runs, against SPM12's formulas, at the limits used for SPM's own output."""

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import signal

from latentbold.imaging.coupling.ppi import SeedModel, interactions, psychological_terms
from latentbold.imaging.glm.design import contrast_weights, run_design, task_regressors
from latentbold.imaging.glm.first_level import fit_glm
from latentbold.imaging.preprocessing.slice_timing import SliceTimes, correct_slice_timing
from latentbold.imaging.runs.series import read_series
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.in_memory import InMemory
from latentbold.imaging.space.smoothing import smoother
from oracles import spm

TR, CUTOFF, SHAPE = 2, 100, (8, 7, 6)
AFFINE = np.diag([3, 3, 3.5, 1])


def conditions(rng, seconds):
    """Boxcars with two correlated modulators, and impulses."""
    onsets = np.sort(rng.uniform(0, seconds - 20, 14))
    value = rng.normal(3, 1, 14)
    modulators = {"value": value, "risk": value + rng.normal(size=14)}
    offer = Condition("offer", onsets, rng.uniform(1, 5, 14), modulators)
    return [offer, Condition("press", onsets + rng.uniform(5, 9, 14), np.zeros(14))]


class Run:
    """A run with AR(1) noise, a drift, a response in half of its voxels, and a dark plane for the mask to drop."""

    def __init__(self, seed, scans, memory, baseline):
        rng = np.random.default_rng(seed)
        self.timing, self.conditions = Timing.spm(scans, TR), conditions(rng, scans * TR)
        self.matrix = np.column_stack([spm.task_columns(self.conditions, scans, TR), np.ones(scans)])
        self.drift = spm.drift(scans, TR, CUTOFF)
        volumes = signal.lfilter([1], [1, -memory], rng.normal(size=(*SHAPE, scans))) + np.linspace(0, 3, scans)
        volumes[:4] += self.matrix[:, :4] @ [2, 1, 0, 3]
        volumes[..., 0, :] -= 60
        volumes = (baseline * (1 + volumes / 100)).astype(np.float32)
        self.image = InMemory(f"run {seed}", nib.Nifti1Image(volumes, AFFINE))
        self.voxels = volumes.reshape(-1, scans).T.astype(float)

    def design(self):
        task = task_regressors(self.conditions, self.timing, orthogonalize=True)
        return run_design(task, None, self.timing, CUTOFF)


@pytest.fixture(scope="module")
def runs():
    # The longer run is past the length at which whitening is no longer computed in full.
    return [Run(1, 150, 0.35, 900), Run(2, 100, 0.15, 1200)]


@pytest.mark.parametrize("tr", [0.8, 2])
@pytest.mark.parametrize("derivatives", [0, 1, 2])
@pytest.mark.parametrize("orthogonalize", [True, False])
def test_design_matrix_and_filter(tr, derivatives, orthogonalize):
    events, timing = conditions(np.random.default_rng(derivatives), 120 * tr), Timing.spm(120, tr)
    task = task_regressors(events, timing, derivatives=derivatives, orthogonalize=orthogonalize, center=False)
    assert_allclose(task, spm.task_columns(events, 120, tr, derivatives, orthogonalize), atol=1e-9, rtol=0)
    assert_allclose(run_design(task, None, timing, 50).drift, spm.drift(120, tr, 50), atol=1e-9, rtol=0)


def test_mask_noise_model_and_t_map(runs):
    series, designs = read_series([run.image for run in runs], threshold=0.8), [run.design() for run in runs]
    fit = fit_glm(series, designs)

    data, mask = spm.scaled_and_masked([run.voxels for run in runs])
    model = data, [run.matrix for run in runs], [run.drift for run in runs]
    weights, whitening, pooled = spm.noise_model(*model)
    assert 0 < pooled < mask.sum() < mask.size
    assert_array_equal(series.mask.ravel(), mask)
    assert fit.pooled_voxels == pooled
    assert_allclose(fit.hyperparameters, weights, atol=1e-6, rtol=0)
    ours = fit.t(contrast_weights(designs, {"offer:value": 1, "press": -1}))
    assert_allclose(ours, spm.t_map(*model, whitening, np.tile([0, 1, 0, -1, 0], 2)), atol=1e-4, rtol=0)


@pytest.mark.parametrize("summary", ["mean", "eigenvariate"])
def test_gppi_seed_neural_signal_and_regressors(runs, summary):
    run = runs[0]
    data, _ = spm.scaled_and_masked([run.voxels])
    whitening, voxels = spm.noise_model(data, [run.matrix], [run.drift])[1], data[0][:, :20]
    seed, confounds = spm.seed_series(voxels, whitening, run.drift, summary)
    neural = spm.deconvolved(seed, whitening, confounds, TR)
    inputs = np.hstack([spm.microtime_inputs(own, run.timing.scans, TR, True) for own in run.conditions])
    products = np.column_stack([spm.interaction(neural, term, TR) for term in inputs.T])

    model = SeedModel.of(run.design(), whitening, run.timing)
    our_seed = model.series(voxels, summary)
    terms = psychological_terms(run.conditions, run.timing, orthogonalize=True)
    assert_allclose(our_seed, seed, atol=1e-4, rtol=0)
    assert_allclose(model.neural(our_seed), neural, atol=1e-3, rtol=0)
    assert_allclose(interactions(model.neural(our_seed), terms, run.timing), products, atol=1e-3, rtol=0)


@pytest.mark.parametrize("scans", [40, 64])
def test_slice_timing(scans):
    rng = np.random.default_rng(scans)
    run, times = rng.normal(100, 5, (1, 1, 8, scans)), rng.permutation(8) * TR / 8
    expected = [spm.shifted(series, (time - 0.75) / TR) for series, time in zip(run[0, 0], times, strict=True)]
    correct_slice_timing(run, SliceTimes(times, axis=2), 0.75, TR)
    assert_allclose(run[0, 0], expected, atol=1e-4, rtol=0)


def test_smoothing():
    volume, grid = np.random.default_rng(0).normal(100, 5, SHAPE).astype(np.float32), Grid(SHAPE, AFFINE)
    assert_allclose(smoother(grid, 8)(volume), spm.smoothed(volume.astype(float), 8 / grid.zooms), atol=1e-4, rtol=0)
