"""Raw scans through Snakemake, as a user runs them."""

import shutil
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import ndimage

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import read_result
from latentbold.imaging.preprocessing.inputs import check_scans, check_settings, find_raw_runs, find_t1
from latentbold.imaging.preprocessing.native import find_transform, normalize_map
from latentbold.imaging.preprocessing.transforms import read_warp, rigid, rigid_parameters
from latentbold.imaging.runs.bids import read_json
from latentbold.imaging.runs.confounds import MOTION, framewise_displacement, read_confounds, select_confounds
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import read_volume
from latentbold.imaging.space.template import SPACE, mni_grid
from latentbold.imaging.space.volumes import center_of
from latentbold.simulate.bold import Head, start_dataset, write_participant
from latentbold.simulate.bold_events import trial_weights
from latentbold.simulate.bold_settings import Bold
from latentbold.stages.preprocessing.findings import sections

PLANTED = (-38, -22, 40)
GLM = {"events": {"cue": {}}, "contrasts": {"cue": "cue"}}


@pytest.fixture(scope="module")
def bids(tmp_path_factory):
    """sub-01 has no T1. sub-02 has nearly that run, in a session and without slice times, and an upside-down T1."""
    root, rng = tmp_path_factory.mktemp("raw") / "my, bids", np.random.default_rng(0)
    effects, phases = {"x": {"at": PLANTED, "event": "cue", "amplitude": 1}}, {"cue": {"duration": 4, "gap": (6, 10)}}
    bold = Bold(voxel_size=5, tr=3, noise=0.2, drift=0.2, effects=effects, phases=phases, raw={"t1_voxel_size": 4})
    trials = pd.DataFrame({"subject": "01", "run": 1, "trial": range(6)})
    start_dataset(root, ["01", "02"], bold)
    write_participant(root, trials, 5 * trial_weights(trials, bold), Head.of(bold), bold, rng)
    for path in list(root.glob("sub-01/*/*.[nt]*")):
        (folder := root / "sub-02/ses-a" / path.parent.name).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, folder / path.name.replace("sub-01", "sub-02_ses-a"))
    (copy,) = root.glob("sub-02/ses-a/func/*_bold.nii*")
    run = nib.load(copy, mmap=False)
    volumes = np.array(run.dataobj)
    volumes[0, 0, 0, 0] += 1  # an exact copy of another participant's scan is refused
    nib.save(nib.Nifti1Image(volumes, run.affine, run.header), copy)
    t1 = nib.load(root / "sub-01/anat/sub-01_T1w.nii.gz")
    nib.save(nib.Nifti1Image(t1.dataobj[:, ::-1, ::-1], t1.affine), root / "sub-02/ses-a/anat/sub-02_ses-a_T1w.nii.gz")
    shutil.rmtree(root / "sub-01/anat")
    return root


@pytest.fixture(scope="module")
def study(bids, workflow):
    imaging = {"bids": str(bids), "preprocessing": {"voxel_size": 4}, "glms": {"m": GLM}}
    printed = workflow(bids.parent, {"imaging": imaging}, fails=True)
    return bids.parent / "results", imaging, printed


def peak(volume, grid):
    """The centre of the blob around the maximum."""
    weights = np.nan_to_num(volume - np.nanmax(volume) / 2).clip(0)
    blobs = ndimage.label(weights)[0]
    return grid.millimetres(ndimage.center_of_mass(weights, blobs, blobs.flat[weights.argmax()]))


def test_a_failed_registration_stops_that_participant_alone(study, workflow):
    results, imaging, printed = study
    assert "Registration failed for sub-02: " in printed and "Slice timing is skipped in sub-02_ses-a" in printed
    assert "failed its check" in (results / "logs/preprocess/02_failed.html").read_text()
    assert not list(results.glob("preprocessed/sub-02*")) and not (results / "imaging/sub-02").exists()
    assert "passed its check" in (results / "preprocessed/sub-01.html").read_text()
    printed = workflow(results.parent, {"imaging": imaging | {"smoothing": 6}, "data": {"exclude": ["02"]}})
    assert "rule preprocess:" not in printed
    assert "Normalised from the EPI, without a T1: 01" in (results / "report.html").read_text()
    config = {"imaging": imaging | {"smoothing": 6, "preprocessing": {"voxel_size": 4, "accept": 2}}}
    assert workflow(results.parent, config, "results/preprocessed/runs.tsv").count("rule preprocess:") == 1
    assert "accepted in the config: 02" in sections(parse_study(config | {"results": results}))[0].cautions[0]
    assert len(list(results.glob("preprocessed/sub-02/ses-a/func/*_bold.nii.gz"))) == 2


def test_the_planted_effect_lands_in_place(study):
    effect = read_volume(next(study[0].glob("imaging/sub-01/*effect_statmap.nii.gz")))
    assert np.linalg.norm(peak(*effect) - PLANTED) < 3


def test_a_native_map_lands_there_too(study):
    folder = study[0] / "preprocessed"
    image = nib.load(next(folder.glob("sub-01/func/*space-T1w_desc-preproc_bold.nii.gz")))
    mask, grid = read_volume(next(folder.glob("sub-01/func/*space-T1w_desc-brain_mask.nii.gz")))
    assert image.header.get_zooms() == pytest.approx((5, 5, 5, 3))
    design = read_result(study[0] / "imaging/sub-01/sub-01_desc-m_design.tsv")["cue"].to_numpy()
    response = image.get_fdata() @ (design - design.mean())
    warp = read_warp(find_transform(Scans(derivatives=folder, select={"space": SPACE}), "01"))
    moved = normalize_map(np.where(mask, response, np.nan), grid, warp, mni_grid(2))
    assert np.linalg.norm(peak(moved, mni_grid(2)) - PLANTED) < 3


def test_confounds_and_sidecar(study, bids):
    stem = f"{study[0]}/preprocessed/sub-01/func/sub-01_task-simulated_run-1"
    table, truth = read_result(f"{stem}_desc-confounds_timeseries.tsv"), read_result(next(bids.glob("**/*_motion.tsv")))
    poses = np.array([rigid(row, np.zeros(3)) for row in truth[MOTION].to_numpy()])
    reference = np.linalg.inv(poses[table[MOTION].abs().sum(axis=1).idxmin()])
    center = center_of(*read_volume(Path(f"{stem}_space-T1w_desc-brain_mask.nii.gz")))
    true = pd.DataFrame([rigid_parameters(pose @ reference, center) for pose in poses], columns=MOTION)
    assert (np.sqrt(((table[MOTION] - true) ** 2).mean()) < np.repeat([0.15, np.radians(0.15)], 3)).all()
    assert_allclose(table.framewise_displacement.mean(), np.nanmean(framewise_displacement(true)), rtol=0.2)
    own = read_confounds(Path(f"{stem}_desc-confounds_timeseries.tsv"), ["compcor"])
    assert (
        list(select_confounds(own, ["compcor"], Scans(), 0).filter(like="comp")) == list(table.filter(like="comp"))[:6]
    )
    assert table.csf.mean() > table.global_signal.mean() > table.white_matter.mean()
    assert read_json(Path(f"{stem}_space-{SPACE}_desc-preproc_bold.json"))["StartTime"] == 1.45


def test_designs_are_checked_before_any_scan_is_read(bids, tmp_path, workflow):
    imaging = {"bids": str(bids), "glms": {"m": {"events": {"queue": {}}}}}
    assert "Did you mean 'cue'" in workflow(tmp_path, {"imaging": imaging}, "-n", fails=True)


def check(**imaging):
    imaging = parse_study({"imaging": {"glms": {"m": GLM}} | imaging}).imaging
    found = find_raw_runs(imaging, [])
    check_settings(imaging, imaging.preprocessing, found.runs)
    check_scans(found, {x: find_t1(runs) for x, runs in found.runs.items()}, imaging.preprocessing, 0)


@pytest.mark.parametrize(
    ("imaging", "message"),
    [
        ({"confounds": ["aroma_motion_*"]}, "unknown confound 'aroma"),
        ({"select": {"space": "MNI152NLin6Asym"}}, "Remove the key"),
        ({"preprocessing": {"accept": "03"}}, "unknown participant '03'"),
        ({"preprocessing": {}, "derivatives": "none"}, "remove it to preprocess here"),
    ],
)
def test_bad_settings(bids, imaging, message):
    with pytest.raises(InputError, match=message):
        check(bids=bids, **imaging)


def test_a_single_slice_is_refused(shared):
    with pytest.raises(InputError, match="derivatives: none"):
        check(bids=shared / "data/haxby2001", select={"acq": "slice"})
