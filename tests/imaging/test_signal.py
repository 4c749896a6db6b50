"""Voxels without signal, scans without a mean, sparse timing and the confounds' fine print, against planted effects."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose, assert_array_equal

from latentbold.config.study import Imaging, parse_study
from latentbold.core.errors import InputError
from latentbold.imaging.runs.bids import find_runs
from latentbold.stages.first_level.checks import check_runs

CUE, SECOND = {"cue": {}}, "sub-01_task-x_run-2"
CONFOUNDS_JSON = "derivatives/fmriprep/sub-01/func/sub-01_task-x_run-1_desc-confounds_timeseries.json"


def responding(dataset):
    """Scans in which the cue has an effect of 2 percent, or 20 units."""
    return dataset.scans(2 * dataset.response(dataset.events()))


def effects(dataset, **settings):
    return dataset.fit(CUE, {"c": "cue"}, **settings).maps["c"]["effect"].get_fdata()


@pytest.mark.parametrize("smoothing", [0, 6])
@pytest.mark.parametrize("gap", ["zeros", "nan", "ringing"])
def test_slices_that_one_run_lacks_are_dropped_and_dilute_nothing(dataset, gap, smoothing):
    dataset.add(data=responding(dataset))
    dataset.add(SECOND, data=responding(dataset))
    whole = effects(dataset, smoothing=smoothing)
    cut = responding(dataset)
    cut[:, :, 4:] = {"zeros": 0, "nan": np.nan, "ringing": dataset.rng.normal(0, 1, cut[:, :, 4:].shape)}[gap]
    dataset.add(SECOND, data=cut)
    result = dataset.fit(CUE, {"c": "cue"}, smoothing=smoothing)
    found = result.maps["c"]["effect"].get_fdata()
    assert np.isnan(found[:, :, 4:]).all()
    assert_allclose(found[:, :, :4], whole[:, :, :4], rtol=0.04)
    assert result.contrasts["mask_loss"][0] == pytest.approx(1 / 3)


def test_a_slice_that_leaves_the_field_of_view_is_dropped(dataset):
    data = responding(dataset)
    data[:, :, 5, 40:] = 0
    dataset.add(data=data)
    assert_array_equal(np.isnan(effects(dataset)).all(axis=(0, 1)), [False] * 5 + [True])


def test_the_loss_is_reported_without_masks_too(dataset):
    cut = responding(dataset)
    cut[:, :, 3:] = 0
    dataset.add(data=responding(dataset))
    dataset.add(SECOND, data=cut)
    for mask in list(dataset.root.rglob("*mask.nii.gz")):
        mask.unlink()
    assert dataset.fit(CUE, {"c": "cue"}).contrasts["mask_loss"][0] == pytest.approx(0.5)


@pytest.mark.parametrize("first", [0, 60])
@pytest.mark.parametrize("masked", [True, False])
def test_demeaned_scans_keep_their_own_units(dataset, masked, first):
    data = responding(dataset)
    data[..., 0] += first  # not yet steady
    dataset.add(data=data - data.mean(axis=3, keepdims=True))
    if not masked:
        dataset.file("*mask.nii.gz").unlink()
    result = dataset.fit(CUE, {"c": "cue"}, dummy_volumes=1)
    assert_allclose(result.maps["c"]["effect"].get_fdata(), 20, rtol=0.05)
    assert list(result.runs["unit"]) == ["the scans' units"]


@pytest.mark.parametrize("stem", [SECOND, "sub-02_task-x_run-1"])
def test_demeaned_scans_are_not_pooled_with_others(dataset, stem):
    dataset.add()
    dataset.add(stem, data=dataset.rng.normal(0, 1, (7, 8, 6, 60)))
    imaging = Imaging(**dataset.config())
    with pytest.raises(InputError, match=f"{stem}.* has had its mean removed"):
        check_runs(imaging, find_runs(imaging), None, [])


@pytest.mark.parametrize("name", ["dvars", "std_dvars", "framewise_displacement", "rmsd", "csf_derivative1"])
def test_a_blank_first_confound_is_no_outlier(dataset, name):
    level = 0 if "derivative" in name else 25
    values = np.append(level, dataset.rng.normal(level, 2, 59))
    values[0] = level and values[1:].mean()
    data = responding(dataset) + 3 * (values - level)
    dataset.add(data=data, confounds=dataset.confounds().assign(**{name: np.append(np.nan, values[1:])}))
    result = dataset.fit(CUE, {"c": "cue"}, confounds=[name], high_pass=None)
    oracle = sm.OLS(data[3, 3, 3], np.column_stack([result.design["cue"], values, np.ones(60)])).fit()
    assert result.maps["c"]["t"].get_fdata()[3, 3, 3] == pytest.approx(oracle.tvalues[0], rel=1e-3)


def test_a_blank_first_position_is_no_movement(dataset):
    confounds = dataset.confounds().assign(trans_x=np.append(np.nan, np.linspace(5, 7, 59)))
    dataset.add(confounds=confounds)
    assert dataset.load().used[0].motion["max_fd"] < 0.5


def test_a_misspelt_outlier_column_is_refused(dataset):
    dataset.add()
    assert dataset.load(confounds="motion_outlier*").used[0].confound_count == 0
    with pytest.raises(InputError, match="unknown confound 'motion_outliers'"):
        dataset.load(confounds="motion_outliers")


def test_compcor_needs_its_json(dataset):
    dataset.add(confounds=dataset.confounds().assign(a_comp_cor_00=np.arange(60), a_comp_cor_01=np.arange(60) ** 2))
    with pytest.raises(InputError, match="has no JSON file beside it"):
        dataset.load(confounds="compcor")
    dataset.sidecar(CONFOUNDS_JSON, a_comp_cor_01={"Mask": "combined"})
    with pytest.raises(InputError, match="gives no Mask for a_comp_cor_00"):
        dataset.load(confounds="compcor")
    assert dataset.root / CONFOUNDS_JSON in dataset.load().used[0].run.files
    (dataset.root / CONFOUNDS_JSON).unlink()
    (dataset.root / CONFOUNDS_JSON).symlink_to("absent")
    with pytest.raises(InputError, match="datalad get"):
        dataset.load(confounds="compcor")


@pytest.mark.parametrize(
    ("sidecar", "sampled_at"),
    [
        ({"DelayTime": 1.2}, 0.35),
        ({"AcquisitionDuration": 0.8}, 0.35),
        ({"SliceTiming": [0, 0.4, 0.2, 0.6]}, 0.35),
        ({"SliceTiming": [0, 1, 0.5, 1.49]}, 0.875),
        ({"DelayTime": 1.2, "StartTime": 0.3}, 0.3),
    ],
)
def test_a_sparse_volume_stands_for_a_time_within_its_acquisition(dataset, sidecar, sampled_at):
    dataset.add()
    dataset.sidecar("task-x_bold.json", RepetitionTime=2, **sidecar)
    assert dataset.load().used[0].timing.sampled_at == pytest.approx(sampled_at)


@pytest.mark.parametrize("sidecar", [{"DelayTime": 1200}, {"VolumeTiming": [0, 2, 7]}])
def test_timing_that_cannot_be_modelled_is_refused(dataset, sidecar):
    dataset.add()
    dataset.sidecar("task-x_bold.json", RepetitionTime=2, **sidecar)
    with pytest.raises(InputError, match=next(iter(sidecar))):
        dataset.load()


def test_the_methods_and_the_report_count_what_happened(dataset, tmp_path):
    from latentbold.core.results import write_result
    from latentbold.imaging.runs.inventory import with_unused_runs
    from latentbold.stages.first_level.findings import sections
    from latentbold.stages.first_level.methods import first_level

    dataset.add(data=dataset.rng.normal(0, 1, (7, 8, 6, 45)))
    dataset.add("sub-02_task-x_run-1")
    dataset.file("sub-02*bold.nii.gz").unlink()
    (dataset.root / "sub-03").mkdir()
    study = parse_study({"results": tmp_path / "results", "imaging": dataset.config(None, {"c": "cue"})})
    result = dataset.fit(CUE, {"c": "cue"})
    tables = {name: getattr(result, name).assign(glm="m") for name in ("events", "regressors", "contrasts")}
    tables["runs"] = with_unused_runs(result.runs, find_runs(study.imaging).left_out)
    (study.results / "imaging").mkdir(parents=True)
    for name, table in tables.items():
        write_result(table, study.results / f"imaging/{name}.tsv")
    methods, cautions = " ".join(first_level(study)), " ".join(sections(study)[0].cautions)
    assert "We left out 1 run of 1 participant" in methods and "1 participant had no run" in methods
    assert "We left out 2 events because they start after the scan's end." in methods
    assert "kept in its own units" in methods and "global" not in methods and "not yet steady" not in methods
    assert "no preprocessed image: sub-02_task-x_run-1." in cautions and "no selected run: sub-03." in cautions
    assert "m leaves out 2 events" in cautions and "the scans' own units" in cautions
