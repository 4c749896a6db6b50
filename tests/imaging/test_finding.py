"""Every run of a data set is used once, or named; and a file without content stops the dry run."""

import os
import shutil

import numpy as np
import pytest

from latentbold.config.study import Imaging
from latentbold.core.errors import InputError
from latentbold.imaging.preprocessing.inputs import find_raw_runs
from latentbold.imaging.runs.bids import find_runs
from latentbold.stages.first_level import checks
from latentbold.stages.scans.once import once

FIRST, SECOND = "sub-01_task-x_run-1", "sub-01_task-x_run-2"


def search(dataset, **settings):
    """The names of the runs that are used, and the reasons of the others."""
    found = find_runs(Imaging(**dataset.config(**settings)))
    return [run.name for runs in found.runs.values() for run in runs], {x.run: x.reason for x in found.left_out}


def check(dataset, **settings):
    imaging = Imaging(**dataset.config(**settings))
    checks.check_runs(imaging, find_runs(imaging), None, [])


def touch(folder, *names):
    for name in names:
        path = folder / name.partition("_")[0] / "func" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


@pytest.mark.parametrize(("key", "labels"), [("echo", [1, 2, 3]), ("part", ["mag", "phase"]), ("rec", ["a", "b"])])
def test_versions_of_one_acquisition_are_never_separate_runs(dataset, key, labels):
    for label in labels:
        dataset.add(f"{FIRST}_{key}-{label}", raw=FIRST)
    with pytest.raises(InputError, match="several images of one run"):
        search(dataset, select={key: labels})
    assert search(dataset, select={key: labels[0]}) == ([f"{FIRST}_{key}-{labels[0]}"], {})


def test_the_advice_on_echoes_can_be_followed(dataset):
    for echo in (1, 2, 3):
        dataset.add(f"{FIRST}_echo-{echo}", raw=FIRST)
    with pytest.raises(InputError, match=r"echoes are not combined.*\{echo: \[none, 2\]\}"):
        search(dataset)
    dataset.add(SECOND)
    used, reasons = search(dataset)
    assert used == [SECOND] and "echoes are not combined" in reasons[FIRST]
    assert search(dataset, select={"echo": ["none", 2]}) == ([f"{FIRST}_echo-2", SECOND], {})
    dataset.add(FIRST)
    assert search(dataset) == ([FIRST, SECOND], {})


def test_a_copy_of_a_scan_is_not_a_second_run(dataset):
    dataset.add()
    dataset.add(SECOND)
    shutil.copyfile(dataset.file("*run-1*bold.nii.gz"), dataset.file("*run-2*bold.nii.gz"))
    with pytest.raises(InputError, match=r"run-1.* and .*run-2.* they are one scan"):
        check(dataset)
    check(dataset, exclude_runs="sub-01_run-2")


def test_a_magnitude_run_among_plain_ones_is_used(dataset):
    dataset.add()
    for part in ("mag", "phase"):
        dataset.add(f"{SECOND}_part-{part}", raw=SECOND)
    assert [own.run.name for own in dataset.load().used] == [FIRST, f"{SECOND}_part-mag"]


def test_raw_runs_are_used_or_named(dataset):
    runs = ["run-1", "run-2_part-mag", "run-2_part-phase", "run-3_echo-1", "run-3_echo-2", "run-4_part-phase"]
    touch(dataset.root, *(f"sub-01_task-x_{run}_bold.nii.gz" for run in runs))
    found = find_raw_runs(Imaging(bids=dataset.root), [])
    assert [run.name for run in found.runs["01"]] == [FIRST, f"{SECOND}_part-mag"]
    assert [own.run[-5:] for own in found.left_out] == ["run-3", "run-4"]


def test_what_fmriprep_did_not_finish_is_named(dataset):
    dataset.add(raw="sub-01_task-x_run-01")
    dataset.add(SECOND, space="T1w")
    touch(dataset.root, "sub-01_task-x_run-01_bold.nii.gz", "sub-01_task-x_run-3_bold.nii.gz")
    touch(dataset.root, "sub-01_task-x_run-4_events.tsv", "sub-01_task-x_events.tsv", "sub-01_task-rest_bold.nii")
    touch(dataset.root, "sub-01_task-x_run-6_bold (1).nii.gz")
    touch(dataset.derivatives, "sub-01_task-x_run-5_space-fsLR_bold.dtseries.nii", "sub-02_task-x_bold.nii.gz")
    (dataset.root / "sub-03").mkdir()
    unfinished = "it has no preprocessed image"
    assert search(dataset, select={"task": "x"}) == (
        [FIRST],
        {
            SECOND: "it has no image whose `space` is MNI152NLin2009cAsym",
            "sub-01_task-x_run-3": unfinished,
            "sub-01_task-x_run-4": unfinished,
            "sub-01_task-x_run-5": "it exists only as CIFTI or GIFTI",
            "sub-01_task-x_run-6_bold (1).nii.gz": "its file name is not valid in BIDS for this participant",
            "sub-02_task-x": "imaging.bids has no folder for this participant",
            None: "they have no selected run",
        },
    )
    assert search(dataset)[1]["sub-01_task-rest"] == unfinished
    with pytest.warns(UserWarning, match="is left out because"):
        runs = dataset.fit({"cue": {}}, {}).runs
    assert runs.set_index("run")["left_out"]["sub-01_task-x_run-3"] == unfinished


@pytest.mark.parametrize("seed", range(10))
def test_each_acquisition_is_used_once_or_named(dataset, seed):
    rng, acquired = np.random.default_rng(seed), [f"sub-0{x}_task-x_run-{run}" for x in (1, 2) for run in (1, 2, 3)]
    kinds = ["_space-MNI", "_space-T1w", "_echo-1_space-MNI", "_echo-2_space-MNI", "_part-phase_space-MNI"]
    touch(dataset.root, *(f"{name}_bold.nii.gz" for name in acquired))
    touch(dataset.derivatives, f"{FIRST}_space-MNI_bold.nii.gz")
    touch(dataset.derivatives, *(f"{x}{kind}_bold.nii.gz" for x in acquired for kind in kinds if rng.random() < 0.4))
    used, reasons = search(dataset)
    assert sorted([*(name[: len(FIRST)] for name in used), *reasons]) == acquired


def test_a_single_run_can_be_excluded(dataset):
    dataset.add()
    dataset.add(SECOND)
    assert search(dataset, exclude_runs="sub-1_run-02") == ([FIRST], {SECOND: "imaging.exclude_runs names it"})
    with pytest.raises(InputError, match=f"no run sub-01_run-3.*{FIRST}, {SECOND}"):
        search(dataset, exclude_runs="sub-01_run-3")


@pytest.mark.parametrize("ending", ["space-fsLR_den-91k_bold.dtseries.nii", "hemi-L_space-fsaverage5_bold.func.gii"])
def test_surfaces_alone_are_refused(dataset, ending):
    touch(dataset.root, f"{FIRST}_events.tsv")
    touch(dataset.derivatives, f"{FIRST}_{ending}")
    with pytest.raises(InputError, match="only CIFTI or GIFTI"):
        search(dataset)


@pytest.mark.parametrize("link", [True, False])
@pytest.mark.parametrize("name", ["*bold.nii.gz", "*mask.nii.gz", "*events.tsv", "*timeseries.tsv", "*bold.json"])
def test_a_file_that_datalad_has_not_fetched(dataset, name, link):
    dataset.add()
    path = dataset.file(name)
    path.unlink()
    if link:
        path.symlink_to("../../.git/annex/objects/key")
    else:
        path.write_text("/annex/objects/MD5E-s1--key\n")
    with pytest.raises(InputError, match=f"{path.name}.*datalad get"):
        check(dataset)


@pytest.mark.parametrize("name", ["*bold.nii.gz", "*mask.nii.gz", "*timeseries.tsv"])
def test_a_file_that_was_cut_short_stops_the_dry_run(dataset, name):
    dataset.add()
    path = dataset.file(name)
    path.write_bytes(path.read_bytes()[: -6 if "mask" in name else -60])
    with pytest.raises(InputError, match=f"{path.name}.*cut short"):
        check(dataset)


@pytest.mark.parametrize("size", [10, 200_000])
def test_a_check_is_repeated_for_a_file_that_kept_its_time_and_size(tmp_path, monkeypatch, size):
    monkeypatch.chdir(tmp_path)
    path, copy, calls = tmp_path / "file", tmp_path / "copy", []
    path.write_bytes(b"a" * size)
    for _ in range(2):
        once("", [path], lambda: calls.append(path.read_bytes()[:1]))
    copy.write_bytes(b"b" * size)
    os.utime(copy, ns=(0, path.stat().st_mtime_ns))
    copy.replace(path)
    once("", [path], lambda: calls.append(path.read_bytes()[:1]))
    assert calls == [b"a", b"b"]
