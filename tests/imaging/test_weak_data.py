"""Runs and maps that would pass for data: with too little in them, copied, or on another scale."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import latentbold as lb
from latentbold.config.study import Imaging, parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import write_result
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.confounds import framewise_displacement, read_confounds
from latentbold.imaging.runs.voxel_checks import PERCENT
from latentbold.stages.first_level.checks import check_runs
from latentbold.stages.first_level.methods import _mask
from latentbold.stages.group.findings import sections

CUE, SECOND = {"cue": {}}, "sub-01_task-x_run-2"
IDS, AFFINE = [f"{k:02d}" for k in range(1, 13)], np.diag([3.0, 3, 3, 1])
PEOPLE = pd.DataFrame({"subject": IDS, "arm": ["a"] * 9 + ["b"] * 3})


def jumping(dataset, volumes):
    """Confounds whose displacement is over the limit in these volumes."""
    return dataset.confounds().assign(framewise_displacement=np.isin(np.arange(60), volumes) * 0.8)


def add(dataset, stem="sub-01_task-x_run-1", events=None, **options):
    """A run with an effect of 2, and a slope of 1 on `value`."""
    events = dataset.events() if events is None else events
    heights = 2 + events["value"] - events["value"].mean()
    signal = sum(height * dataset.response(events[k : k + 1]) for k, height in enumerate(heights))
    dataset.add(stem, events=events, data=dataset.scans(signal), **options)


def check(dataset, cue=None, **settings):
    imaging = Imaging(**dataset.config(cue, **settings))
    check_runs(imaging, find_runs(imaging), None, [])


def test_the_methods_describe_missing_masks():
    used = pd.DataFrame({"subject": ["1", "1", "2"], "brain_mask": [True, False, False], "unit": PERCENT})
    text = _mask(Imaging(), used)
    assert "mask of every run that had one" in text and "0.8 of the global signal in participants without" in text


@pytest.mark.parametrize("scrubbed", [45, 50, 59])
def test_a_run_without_degrees_of_freedom_is_left_out(dataset, scrubbed):
    dataset.add()
    settings = {"confounds": ["motion", "scrub"], "noise": "ar1"}
    alone = dataset.fit(CUE, {"c": "cue"}, **settings)
    dataset.add(SECOND, confounds=jumping(dataset, dataset.rng.permutation(59)[:scrubbed] + 1))
    with pytest.warns(UserWarning, match="run-2 is left out because its confounds and filter leave under 10"):
        both = dataset.fit(CUE, {"c": "cue"}, **settings)
    assert_array_equal(both.maps["c"]["t"].get_fdata(), alone.maps["c"]["t"].get_fdata())
    pd.testing.assert_frame_equal(both.contrasts, alone.contrasts)


def test_a_volume_that_is_flagged_twice_costs_one_degree_of_freedom(dataset):
    flags = {f"motion_outlier{k:02d}": np.eye(60)[k] for k in range(1, 31)}
    dataset.add(confounds=jumping(dataset, range(1, 31)).assign(**flags))
    assert dataset.load(confounds=["scrub", "motion_outlier*"]).used


def test_a_model_must_leave_degrees_of_freedom_in_each_run(dataset):
    dataset.add()
    dataset.add(SECOND, confounds=jumping(dataset, [k for k in range(60) if k % 5]))
    with pytest.raises(InputError, match="run-2: the model has as many regressors as scans"):
        check(dataset, {"by": "trial"}, confounds=["scrub"])


@pytest.mark.parametrize(("wobble", "center"), [(1.2e-8, True), (3e-8, False), (1e-4, True)])
def test_a_modulator_that_hardly_varies_does_not_count(dataset, wobble, center):
    add(dataset)
    add(dataset, SECOND, dataset.events().assign(value=0.3 + wobble * (np.arange(12) % 2)))
    runs = lb.find_runs(dataset.root, "01", derivatives=dataset.derivatives)
    model = {"events": {"cue": {"modulators": "value"}}, "contrasts": {"c": "cue:value"}, "center": center}
    result = lb.glm(runs, model, smoothing=0, confounds=[], noise="white")
    assert_allclose(result.maps["c"]["effect"].get_fdata(), 1, rtol=0.1)
    assert result.contrasts.runs[0] == 1


def test_rounding_is_no_variation_in_an_only_run(dataset):
    add(dataset, events=dataset.events().assign(value=[0.3, float(np.float32(0.3))] * 6))
    with pytest.raises(InputError, match="constant in all runs"):
        dataset.fit({"cue": {"modulators": "value"}}, {"c": "cue:value"})


def test_an_event_in_scrubbed_volumes_does_not_count(dataset):
    add(dataset, events=dataset.events()[:1], confounds=jumping(dataset, range(4, 18)))
    with pytest.raises(InputError, match="cannot be estimated for anyone"):
        dataset.fit(CUE, {"c": "cue"}, confounds=["scrub"])
    add(dataset, SECOND, dataset.events().assign(value=1))
    result = dataset.fit(CUE, {"c": "cue"}, confounds=["scrub"])
    assert_allclose(result.maps["c"]["effect"].get_fdata(), 2, rtol=0.1)
    assert result.contrasts.runs[0] == 1


@pytest.mark.parametrize("stem", [SECOND, "sub-02_task-x_run-1"])
def test_durations_in_two_units_are_refused(dataset, stem):
    dataset.add()
    dataset.add(stem, events=dataset.events().assign(duration=0.002))
    with pytest.raises(InputError, match=rf"lasts 0.002 s in .*{stem}_events.tsv, but 2 s in"):
        check(dataset)
    check(dataset, {"duration": "2"})


def test_another_participants_scan_is_refused(dataset):
    data = dataset.scans(np.zeros(60))
    dataset.add(data=data)
    dataset.add("sub-02_task-x_run-1", data=data)
    with pytest.raises(InputError, match=r"sub-01.* and .*sub-02.* are one scan"):
        check(dataset)


@pytest.mark.parametrize("parameters", [True, False])
def test_the_stated_displacement_is_used(dataset, parameters):
    confounds = jumping(dataset, range(10, 20))
    dataset.add(confounds=confounds if parameters else confounds[["framewise_displacement"]])
    (run,) = dataset.load(confounds=["scrub"], motion_limit={"mean_fd": 0.1}).acquisitions
    assert run.motion["mean_fd"] == pytest.approx(8 / 59) and run.confound_count == 10
    assert "over the limit" in run.left_out


def test_fmriprep_states_the_displacement_that_we_would_compute(shared):
    paths = sorted((shared / "data/srndna/derivatives").rglob("*confounds_timeseries.tsv"))
    assert paths
    for table in map(read_confounds, paths):
        computed = framewise_displacement(table.drop(columns="framewise_displacement"))
        assert_allclose(framewise_displacement(table), computed, atol=1e-6)


@pytest.fixture
def volumes():
    volumes = np.random.default_rng(0).normal(size=(12, 8, 7, 6)).astype(np.float32)
    volumes[:, 0] = np.nan
    return volumes


def images(volumes):
    return {label: nib.Nifti1Image(volume, AFFINE) for label, volume in zip(IDS, volumes, strict=True)}


def group(volumes, *people, **settings):
    return lb.group_test(images(volumes), *people, permutations=100, **settings)


def test_scaled_integers_keep_their_missing_data(volumes, tmp_path):
    volumes[3, :3] = np.nan
    for label, image in images(np.nan_to_num(volumes)).items():
        image.set_data_dtype(np.int16)
        image.to_filename(tmp_path / f"{label}.nii")
    result = lb.group_test(str(tmp_path / "{subject}.nii"), permutations=100)
    assert_array_equal(result.maps["n"].get_fdata(), np.isfinite(volumes).sum(axis=0))


def test_copies_and_masks_are_refused(volumes):
    others = volumes[:, :, ::-1].copy()
    assert group(volumes, minus=images(others)).summary.n[0] == 12
    assert group(volumes, minus=images(np.full_like(volumes, 0.5))).summary.n[0] == 12
    others[4] = volumes[4]
    with pytest.raises(InputError, match=r"maps\['05'\] and minus\['05'\] hold the same values"):
        group(volumes, minus=images(others))
    volumes[5] = np.nan_to_num(volumes[4])
    with pytest.raises(InputError, match=r"maps\['05'\] and maps\['06'\] hold the same values"):
        group(volumes)
    volumes[5] = np.isfinite(volumes[4])
    with pytest.raises(InputError, match=r"maps\['06'\] is 1 wherever it has data, so it is a mask"):
        group(volumes)


def test_someone_without_a_tested_voxel_does_not_count(volumes):
    volumes[4] = np.nan
    volumes[4, 0] = np.random.default_rng(1).normal(size=(7, 6))
    result = group(volumes)
    assert (result.summary.n[0], result.summary.df[0]) == (11, 10)
    assert result.left_out.to_numpy().tolist() == [["05", "has no data in any tested voxel"]]


def test_one_member_is_no_group(volumes):
    volumes[10:, 5:] = volumes[11, 4] = np.nan
    regions = {"one": {"sphere": [21, 9, 9], "radius": 4}, "two": {"sphere": [12, 9, 9], "radius": 2}}
    result = group(volumes, PEOPLE, between="arm", regions=regions)
    assert result.maps["mask"].get_fdata().any(axis=(1, 2)).tolist() == [False] + [True] * 4 + [False] * 3
    expected = stats.ttest_ind(volumes[9:11, 4, 3, 3], volumes[:9, 4, 3, 3]).statistic
    assert_allclose(result.regions.t, [np.nan, expected], rtol=1e-5)
    with pytest.raises(InputError, match="sets only participant 12 apart"):
        group(volumes, PEOPLE.assign(arm=["a"] * 11 + ["b"]), between="arm")


def test_the_report_names_odd_scales_and_unmatched_participants(volumes, tmp_path):
    volumes[1] *= 1000
    volumes[2] /= 1000
    result = group(volumes)
    imaging = {"groups": {"g": {"maps": "{subject}.nii"}}}
    study = parse_study({"results": tmp_path, "data": {"participants": "people.tsv"}, "imaging": imaging})
    folder = tmp_path / "imaging/group/g"
    folder.mkdir(parents=True)
    (tmp_path / "data").mkdir()
    write_result(PEOPLE.replace({"05": "21"}), tmp_path / "data/participants.tsv")
    for name, image in result.maps.items():
        image.to_filename(folder / f"{name}.nii.gz")
    for name in ("summary", "clusters", "coverage", "design", "left_out"):
        write_result(getattr(result, name), folder / f"{name}.tsv")
    scales, lacking, unlisted = sections(study)[0].cautions
    assert "another scale" in scales and "02 (" in scales and "03 (" in scales and "01 (" not in scales
    assert lacking.endswith("(has no map): 21.") and unlisted.endswith("not in the participant table: 05.")
