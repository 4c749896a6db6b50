"""The imaging stage through Snakemake, as a user runs it."""

import nibabel as nib
import numpy as np
import pytest
from numpy.testing import assert_allclose

from latentbold.config.study import parse_study
from latentbold.core.results import read_result
from latentbold.workflow.report import sections_of


def voxels(path):
    return nib.load(path).get_fdata()


def report(folder, config):
    return {
        part.title: part
        for part in sections_of(parse_study(config | {"results": folder / "results"}))
        if part.title != "Data"
    }


def test_ott2022(tmp_path, workflow, shared, spm, aal):
    maps = f"{shared}/data/ott2022/sub-{{subject}}_con_conflict_avg.nii.gz"
    groups = {"mean": {"maps": maps, "direction": "positive"}, "slope": {"maps": maps, "covariates": "covariate"}}
    regions = {"dacc": {"mask": f"{spm}/group/mask_dacc.nii.gz"}, "own": {"cluster": "mean", "near": [38, 18, 0]}}
    regions["nothing"] = {"cluster": "slope"}
    imaging = {
        "groups": groups,
        "regions": regions,
        "atlas": aal,
        "inference": {"permutations": 1000, "min_coverage": 1},
    }
    config = {"data": {"participants": f"{spm}/group/covariate.tsv"}, "imaging": imaging}
    workflow(tmp_path, config)
    folder = tmp_path / "results/imaging/group"
    for ours, theirs in (("mean", "one_sample/t_positive"), ("slope", "covariate/t_covariate_positive")):
        assert_allclose(voxels(folder / ours / "t.nii.gz"), voxels(spm / f"group/{theirs}.nii.gz"), atol=1e-4, rtol=0)
    clusters = read_result(folder / "mean/clusters.tsv").query("voxels > 100")
    assert list(zip(clusters.region, clusters.voxels, strict=True))[:4] == [
        *(("brain", 344), ("brain", 251), ("brain", 356), ("dacc", 214))
    ]
    assert clusters.label[0] == "Insula_R" and clusters.significant[0]
    assert clusters.p_fwe_random_field[0] == pytest.approx(0.00413387630009, rel=1e-4)
    means = read_result(folder / "mean/regions.tsv").set_index("region")
    assert (list(means.voxels), list(means.circular)) == ([3249, 344, 0], [False, True, True])
    inside = voxels(folder / "mean/significant.nii.gz") == 1
    assert means.effect["own"] == pytest.approx(voxels(spm / "group/one_sample/con_positive.nii.gz")[inside].mean())
    people = read_result(folder / "slope/region_means.tsv").query("region == 'dacc'")
    line = np.polyfit(people["covariate"], people["mean"], 1)
    assert_allclose(people["fitted"], np.polyval(line, people["covariate"]), atol=1e-5)
    parts = report(tmp_path, config)
    assert "no cluster survives" in parts["Group test: slope"].findings[0]
    assert any("own is circular" in caution for caution in parts["Group test: mean"].cautions)
    assert all((tmp_path / f"results/figures/{name}.png").exists() for part in parts.values() for name in part.figures)
    assert "Nothing to be done" in workflow(tmp_path, config)


def test_haxby(tmp_path, workflow, shared, spm):
    objects = ["bottle", "cat", "chair", "face", "house", "scissors", "scrambledpix", "shoe"]
    glm = {"events": dict.fromkeys(objects), "contrasts": {"face_house": "face - house"}}
    imaging = {"bids": f"{shared}/data/haxby2001", "derivatives": "none", "smoothing": 0, "glms": {"objects": glm}}
    assert "different `acq` (coarse, slice)" in workflow(tmp_path, {"imaging": imaging}, "-n", fails=True)
    workflow(tmp_path, {"imaging": imaging | {"select": {"acq": "slice"}}}, "imaging")
    name = "sub-01/sub-01_task-objects_desc-objects_contrast-faceHouse_stat-t_statmap.nii.gz"
    ours, theirs = (
        voxels(tmp_path / "results/imaging" / name),
        voxels(spm / "first_level/haxby/1slice/t_face-house.nii.gz"),
    )
    assert_allclose(np.nan_to_num(ours), theirs, atol=1e-3, rtol=0)


def test_participants_who_cannot_be_modelled_are_named(tmp_path, workflow, dataset):
    for subject in (1, 2, 3):
        dataset.add(f"sub-0{subject}_task-x")
    dataset.add("sub-04_task-x", events=dataset.events().assign(kind="a"))
    dataset.add("sub-05_task-x", confounds=dataset.confounds() * 20)
    contrasts = {"ab": "cue[a] - cue[b]", "any": ["cue[a]", "cue[b]"]}
    settings = {"groups": {"ab": {"maps": "m/ab"}}, "motion_limit": {"mean_fd": 0.5}}
    config = {"imaging": dataset.config({"by": "kind"}, contrasts, **settings)}
    workflow(tmp_path, config)
    parts = report(tmp_path, config)
    assert "n = 3" in parts["Group test: ab"].findings[0]
    assert parts["Group test: ab"].cautions[-2:] == [
        "Left out of ab (no run can estimate the contrast): 04.",
        "Left out of ab (no run is usable): 05.",
    ]
    assert "over the limit of 0.5: sub-05_task-x" in parts["First level"].cautions[0]
    config["imaging"]["groups"]["ab"]["maps"] = "m/abb"
    assert "Did you mean 'm/ab'" in workflow(tmp_path, config, "-n", fails=True)


def test_null_bids_skips_the_stage(tmp_path, workflow, dataset):
    config = {"imaging": dataset.config(None, {"c": "cue"}, groups={"g": {"maps": "m/c"}}, bids=None)}
    printed = workflow(tmp_path, config, "-n")
    assert "imaging.bids is null" in printed and "first_level" not in printed
    assert not report(tmp_path, config)


def test_trials_from_events_files(tmp_path, workflow, shared):
    data = {"trials": "events", "rows": "trial_type == 'event_ingroup'", "derived": {"kept": "20 - Offer"}}
    workflow(tmp_path, {"data": data, "imaging": {"bids": f"{shared}/data/srndna"}}, "behavior")
    trials = read_result(tmp_path / "results/data/trials.tsv")
    assert len(trials) == 2314 and set(trials.run) == {1, 2} and (trials.kept + trials.Offer == 20).all()
