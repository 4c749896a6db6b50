"""Designs, smoothing and first-level fits against SPM12's own output."""

import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import block_diag

from latentbold.imaging.glm.design import basis_functions, contrast_weights, run_design, task_regressors
from latentbold.imaging.glm.first_level import fit_glm, residual_fwhm
from latentbold.imaging.runs.series import read_series
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.images import read_volume
from latentbold.imaging.space.random_field import mask_resels
from latentbold.imaging.space.smoothing import smoother

MAIN = ["split_identified", "split_unidentified", "response"]


def table(path):
    return pd.read_csv(path, sep="\t")


def conditions(path, order=None):
    events = table(path)
    found = []
    for name in order or sorted(set(events.trial_type)):
        rows = events[events.trial_type == name].dropna(axis=1)
        modulators = {key: rows[key].to_numpy() for key in rows.columns[3:]}
        found.append(Condition(name, rows.onset.to_numpy(), rows.duration.to_numpy(), modulators))
    return found


@pytest.mark.parametrize(
    "name",
    [
        *("main", "main_orth-off", "main_t0-1", "small_orth-on", "small_orth-off"),
        *("small_derivs_orth-on", "small_derivs_orth-off"),
    ],
)
def test_design_matrix(spm, name):
    settings = json.loads((spm / "design/settings.json").read_text())["designs"][name]
    timing = Timing(settings["scans_per_run"], 2, (settings["microtime_onset_bin"] - 1) / 8)
    files = ["main_run-1", "main_run-2"] if "main" in name else ["small"]
    options = {"derivatives": 2 * ("derivs" in name), "orthogonalize": settings["orthogonalise"], "center": False}
    runs = [conditions(spm / f"design/{file}_events.tsv", MAIN if "main" in name else None) for file in files]
    ours = block_diag(*(task_regressors(run, timing, **options) for run in runs))
    assert_allclose(ours, table(spm / f"design/{name}_design.tsv").iloc[:, : -len(runs)], atol=1e-9, rtol=0)


def test_basis_functions_and_filter(spm):
    assert_allclose(
        basis_functions(0.125, 2), table(spm / "design/basis_functions_dt-0.125.tsv").iloc[:, -3:], atol=1e-9
    )
    drift = run_design(pd.DataFrame(index=range(270)), None, Timing.spm(270, 2), 128).drift
    assert_allclose(drift, table(spm / "design/dct_270scans_128s.tsv").iloc[:, -8:], atol=1e-9, rtol=0)


def test_smoothing(spm):
    volume, grid = read_volume(spm / "preproc/smooth_input.nii.gz")
    assert_allclose(
        smoother(grid, 8)(volume), read_volume(spm / "preproc/smooth_output_8mm.nii.gz")[0], atol=1e-4, rtol=0
    )


def model_inputs(spm, name):
    if name.startswith("simulated"):
        timing, high_pass = Timing.spm(270, 2), int(name.partition("hp")[2])
        tasks = [conditions(spm / f"design/main_run-{run}_events.tsv", MAIN) for run in (1, 2)]
        designs = [run_design(task_regressors(t, timing, orthogonalize=True), None, timing, high_pass) for t in tasks]
        return [spm / f"first_level/simulated/run-{run}_bold.nii.gz" for run in (1, 2)], designs
    timing, stems = Timing.spm(121, 2.5), [f"{spm}/first_level/haxby/input/run-{run:02d}" for run in range(1, 13)]
    tasks = [task_regressors(conditions(f"{stem}_events.tsv"), timing) for stem in stems]
    motion = [table(f"{stem}_motion.tsv") if "25mm" in name else None for stem in stems]
    designs = [run_design(task, own, timing, 128) for task, own in zip(tasks, motion, strict=True)]
    return [spm / f"{stem}_{name.partition('/')[2]}_bold.nii.gz" for stem in stems], designs


@pytest.mark.parametrize(
    "name", ["simulated/ar1_hp128", "simulated/ar1_hp80", "simulated/ols_hp128", "haxby/1slice", "haxby/25mm"]
)
def test_first_level(spm, name):
    folder = spm / "first_level" / name
    model = json.loads((folder / "model.json").read_text())
    paths, designs = model_inputs(spm, name)
    series = read_series(paths, threshold=0.8)
    fit = fit_glm(series, designs, ar1="ols" not in name)

    def theirs(file):
        return nib.load(folder / f"{file}.nii.gz").get_fdata()[series.mask].T

    assert_array_equal(series.mask, read_volume(folder / "mask.nii.gz")[0] > 0)
    assert_allclose(series.scales, model["run_scale_factors"], rtol=1e-6)
    assert fit.df == pytest.approx(model["erdf"])
    if "ols" not in name:
        assert fit.pooled_voxels == model["pooled_voxels"]
        assert_allclose(fit.hyperparameters, model["hyperparameters_per_run"], atol=1e-6, rtol=0)
    betas = np.vstack([*(run[:-1] for run in fit.betas), *(run[-1:] for run in fit.betas)])
    assert_allclose(betas, theirs("betas"), rtol=1e-5, atol=1e-4)
    assert_allclose(fit.residual_variance, theirs("ResMS"), rtol=1e-5)
    fwhm = residual_fwhm(fit, series)
    assert_allclose(fwhm, model["fwhm_voxels"], rtol=1e-6)
    assert_allclose(mask_resels(series.mask, fwhm), model["resels"], rtol=1e-6)
    for contrast, given in model["contrasts"].items():
        weights = contrast_weights(
            designs, {k: w for k, w in zip(designs[0].task, given["weights"], strict=False) if w}
        )
        assert_allclose(fit.t(weights), theirs(f"t_{contrast}"), atol=1e-4, rtol=0)
        assert_allclose(fit.effect(weights) * len(designs), theirs(f"con_{contrast}"), rtol=1e-5, atol=1e-4)
    if name == "simulated/ar1_hp128":
        rows = [[unit * (run == 0), unit * (run == 1)] for run in (0, 1) for unit in np.eye(6)[:5]]
        f, rank = fit.f([*rows, rows[0]])
        assert rank == 10
        assert_allclose(f, theirs("F_effects_of_interest"), rtol=1e-4)
