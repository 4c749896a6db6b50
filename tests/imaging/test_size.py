"""The shortcuts that keep large studies fast must change no result, and sizes past the limits must be refused."""

import os
import subprocess
import sys

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, signal

import latentbold as lb
from latentbold.config.study import Imaging
from latentbold.core.errors import InputError
from latentbold.imaging.glm import first_level
from latentbold.imaging.glm.design import run_design
from latentbold.imaging.glm.noise import _components, whitening_matrices
from latentbold.imaging.glm.participant import load_participant, participants_from
from latentbold.imaging.inference.covariates import group_design
from latentbold.imaging.inference.group import cluster_members, group_test
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.runs.acquisition import acquisitions_of
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.series import Series
from latentbold.imaging.runs.timing import Timing
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.regions import sphere
from latentbold.stages.decoding.checks import DecodingChecks
from latentbold.stages.first_level.checks import check_runs


@pytest.mark.parametrize("weights", [(1, 0), (0.2, 0.8), (1.7, -0.7), (-0.6, 1.6)])
def test_a_long_runs_whitening_is_the_inverse_root_of_its_covariance(weights):
    covariance = linalg.toeplitz(np.pad(np.array(weights) @ _components(), (0, 594)))
    (whitening,) = whitening_matrices([np.array(weights)], [600])
    assert_allclose(whitening, linalg.inv(linalg.sqrtm(covariance / covariance[0, 0])), atol=1.01e-6, rtol=0)


@pytest.mark.parametrize("high_pass", [128, 20, None])
def test_a_long_runs_fit_is_least_squares_on_the_whitened_and_filtered_data(high_pass):
    rng, times = np.random.default_rng(0), np.arange(700)[:, None]
    data = (
        signal.lfilter([1], [1, -0.3], rng.normal(size=(700, 50)), axis=0)
        + 100
        + 20 * np.cos(times / rng.uniform(30, 300, 50))
    )
    series = Series([data.astype(np.float32)], [1.0], np.ones((50, 1, 1), bool), Grid((50, 1, 1), np.eye(4)))
    task, timing = pd.DataFrame({"x": rng.normal(size=700)}), Timing.spm(700, 2)
    first_level.fit_glm(series, [run_design(task, None, timing, 60)])  # leaves the drift of another filter behind
    fit = first_level.fit_glm(series, [design := run_design(task, None, timing, high_pass)])
    x, y = (design.filtered(fit.whitening[0] @ values) for values in (design.matrix.to_numpy(), series.runs[0]))
    betas, squares = np.linalg.lstsq(x, y)[:2]
    assert_allclose(fit.betas[0], betas, rtol=1e-6)
    assert_allclose(fit.residual_variance, squares / fit.df, rtol=1e-9)


def test_pooling_a_sample_of_the_voxels_hardly_moves_t(monkeypatch):
    rng, task = np.random.default_rng(0), pd.DataFrame({"x": np.sin(np.arange(600) / 3)})
    data = signal.lfilter([1], [1, -0.3], rng.normal(size=(600, 9000)), axis=0) + 100 + 0.4 * task.to_numpy()
    series = Series([data.astype(np.float32)], [1.0], np.ones((9000, 1, 1), bool), Grid((9000, 1, 1), np.eye(4)))
    designs, weights = [run_design(task, None, Timing.spm(600, 2), 128)], [np.array([1.0, 0])]
    whole = first_level.fit_glm(series, designs).t(weights)
    monkeypatch.setattr(first_level, "POOLED_VALUES", 10**6)  # a hundredth of the real sample
    sampled = first_level.fit_glm(series, designs).t(weights)
    assert 0 < np.abs(sampled / whole - 1).max() < 0.003


def many(dataset, **changes):
    """Six participants of two runs, of whom the fifth's second run has changed events; and their trials."""
    trials = []
    for subject, run in ((subject, run) for subject in range(1, 7) for run in (1, 2)):
        events = dataset.events().sample(frac=1, random_state=subject)
        events = events.assign(**changes) if (subject, run) == (5, 2) else events
        dataset.add(f"sub-0{subject}_task-x_run-{run}", events=events)
        worth = np.where(dataset.rng.random(12) < 0.2, np.nan, dataset.rng.random(12))
        trials += [pd.DataFrame({"subject": str(subject), "run": run, "trial": range(1, 13), "worth": worth})]
    return pd.concat(trials[:2] + trials[3:], ignore_index=True)


@pytest.mark.parametrize("join", [None, {"run": "run", "trial": "onset_order"}])
def test_a_stack_of_runs_gives_what_each_gives_alone(dataset, join):
    trials = many(dataset, extra=1)
    imaging = Imaging(**dataset.config({"by": "kind", "modulators": ["worth", "value"]}, join=join))
    found = find_runs(imaging).runs.values()
    everyone = participants_from([acquisitions_of(runs, imaging) for runs in found], imaging, imaging.glms, trials)
    assert [len(participant.used) for participant in everyone] == [2, 1, 2, 2, 2, 2]
    for participant in everyone:
        for own, design in zip(participant.used, participant.regressors("m"), strict=True):
            assert design.equals(load_participant([own.run], imaging, imaging.glms, trials).regressors("m")[0])
    a = everyone[5].conditions["m"][1][0]
    worth = trials.query("subject == '6' and run == 2").set_index("trial").worth
    assert_array_equal(a.modulators["worth"], worth[(a.onsets + 1) // 9])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"duration": 2 + 498 * (np.arange(12) == 3)}, ", row 5, column 'duration': '500' does not fit"),
        ({"trial": lambda x: x.trial + 1}, " has no row for trial 1 "),
        ({"value": 0.0}, ": .* is infinite"),
    ],
)
def test_a_mistake_in_one_of_many_runs_names_its_file(dataset, changes, message):
    trials = many(dataset, **changes)
    imaging = Imaging(**dataset.config({"modulators": {"x": "worth / value"}}, {"c": "cue:x"}))
    with pytest.raises(InputError, match="sub-05_task-x_run-2_events.tsv" + message):
        check_runs(imaging, find_runs(imaging), trials, [])


def test_too_many_regressors_are_found_in_any_participant(dataset):
    onsets = np.arange(56) * 2.0
    crowded = pd.DataFrame({"onset": onsets, "duration": 0, "trial_type": "cue", "kind": np.arange(56), "value": 1})
    dataset.add("sub-01_task-x")
    dataset.add("sub-02_task-x", events=crowded)
    imaging = Imaging(**dataset.config({"by": "kind"}, {"c": "cue[a]"}))
    with pytest.raises(InputError, match="sub-02_task-x: the model has as many regressors as scans"):
        check_runs(imaging, find_runs(imaging), None, [])
    imaging = Imaging(**dataset.config(decoding={"d": {"glm": "m", "events": "cue", "target": "value"}}))
    with pytest.raises(InputError, match=r"sub-02_task-x: .* set `betas: lss`"):
        check_runs(imaging, find_runs(imaging), None, [], further=[DecodingChecks(imaging)])


def test_cluster_members_are_those_of_the_test():
    rng, mask, grid = np.random.default_rng(0), np.ones((14, 14, 14), bool), Grid((14, 14, 14), np.diag([4.0, 4, 4, 1]))
    maps, inference = Maps(rng.normal(size=(12, mask.size)), mask, grid), Inference(cluster_p=0.02, permutations=100)
    design, regions = group_design(pd.DataFrame({"x": rng.random(12)}), "x"), {"r": sphere((28, 28, 28), 20, grid)}
    expected = group_test(maps, design, inference, rng, regions).members
    assert len(expected) > 20
    assert list(map(list, cluster_members(maps, design, inference, regions))) == list(map(list, expected))


def test_sizes_past_the_limits_are_refused_from_the_headers(dataset):
    def huge(*shape):
        return nib.Nifti1Image(np.broadcast_to(np.float32(1), shape), np.eye(4))

    with pytest.raises(InputError, match="over the limit of 40,000,000,000"):
        lb.glm(lb.load_runs([huge(200, 200, 200, 2600)] * 2, [dataset.events()] * 2, 2), {"events": {"cue": {}}})
    with pytest.raises(InputError, match="over the limit of 5,000,000,000"):
        lb.group_test([huge(400, 400, 400)] * 80)


def test_compiled_code_runs_where_no_cache_can_be_written(tmp_path):
    source = "from latentbold.imaging.space.compiled import compiled\n@compiled()\ndef twice(x):\n    return 2 * x\n"
    (tmp_path / "kernel.py").write_text(source)
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()  # a file where a folder is needed stops even root
    homes = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(tmp_path / "home"))
    command = [sys.executable, "-c", "import kernel; print(kernel.twice(21))"]
    assert subprocess.check_output(command, cwd=tmp_path, env=os.environ | homes, text=True) == "42\n"
