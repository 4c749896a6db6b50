"""Decoding on fMRIPrep's `space-T1w` runs, with its transforms."""

import h5py
import numpy as np
from numpy.testing import assert_allclose

from latentbold.core.results import read_result
from latentbold.imaging.glm.design import task_regressors
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.images import read_volume

MNI = "MNI152NLin2009cAsym"


def write_shift(path, leftwards):
    """ITK's composite of one affine transform."""
    path.parent.mkdir(exist_ok=True)
    with h5py.File(path, "w") as file:
        file["TransformGroup/0/TransformType"] = [b"CompositeTransform_float_3_3"]
        file["TransformGroup/1/TransformType"] = [b"AffineTransform_float_3_3"]
        file["TransformGroup/1/TransformParameters"] = np.append(np.eye(3), [leftwards, 0, 0])
        file["TransformGroup/1/TransformFixedParameters"] = np.zeros(3)


def test_maps_go_to_the_standard_space_and_regions_come_from_it(tmp_path, workflow, dataset):
    """The head lies 9 mm left of the template, and only its native runs tell the classes apart."""
    regions = {"there": {"sphere": [12, 12, 9], "radius": 3}, "unmoved": {"sphere": [3, 12, 9], "radius": 3}}
    decoding = {"glm": "m", "events": "cue", "labels": "kind", "radius": 1, "native": True, "regions": regions}
    config = {"imaging": dataset.config(decoding={"d": decoding}, confounds=[])}
    for run in (1, 2):
        dataset.add(f"sub-01_task-x_run-{run}", space=f"{MNI}_res-2")
    assert "T1w among its --output-spaces" in workflow(tmp_path, config, "-n", fails=True)
    condition = Condition("a", dataset.events()["onset"].to_numpy()[::2], np.full(6, 2), {})
    for run in (1, 2):
        data = dataset.rng.normal(100, 1, (*dataset.GRID.shape, dataset.SCANS))
        data[1, 4, 3] += 50 * task_regressors([condition], Timing.spm(dataset.SCANS, 2))["a"].to_numpy()
        dataset.add(f"sub-01_task-x_run-{run}", space="T1w", data=data)
    for pair, leftwards in ((f"T1w_to-{MNI}", 9), (f"{MNI}_to-T1w", -9)):
        write_shift(dataset.derivatives / f"sub-01/anat/sub-01_from-{pair}_mode-image_xfm.h5", leftwards)
    folder, name = tmp_path / "results/imaging/sub-01", "sub-01_task-x_space-{}_desc-d_contrast-all_stat-score_statmap"
    workflow(tmp_path, config, f"results/imaging/sub-01/{name.format(MNI)}.nii.gz")
    native, standard = (read_volume(folder / f"{name.format(space)}.nii.gz")[0] for space in ("T1w", MNI))
    assert native[1, 4, 3] > 2 and np.isnan(standard[:3]).all()
    assert_allclose(standard[3:], native[:4], atol=1e-5)
    scores = read_result(folder / "sub-01_desc-d_scores.tsv").set_index("region")
    assert scores.score["there"] > 2 and scores.voxels["unmoved"] == 0
