"""Data sets as users bring them: finding runs, their timing, confounds and events."""

import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from latentbold.config.study import Imaging
from latentbold.core.errors import InputError
from latentbold.core.preparation.prepare import prepare
from latentbold.core.preparation.settings import Data
from latentbold.core.tables.reader import read_table
from latentbold.imaging.glm.events import conditions_of
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.runs.bids import find_runs, read_event_cells
from latentbold.imaging.runs.confounds import MOTION, framewise_displacement, read_confounds, select_confounds
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.timing import Timing
from latentbold.imaging.runs.trials import Trials
from latentbold.imaging.space.images import write_image
from latentbold.stages.first_level.checks import check_runs

SRNDNA_CONFOUNDS = (
    "data/srndna/derivatives/fmriprep/sub-104/func/sub-104_task-ultimatum_run-{}_desc-confounds_timeseries.tsv"
)


def test_sessions_padding_and_inheritance(dataset):
    for session, run in (("b", 1), ("a", 10), ("a", 2)):
        dataset.add(f"sub-01_ses-{session}_task-x_run-{run}", raw=f"sub-01_ses-{session}_task-x_run-{run:02d}")
    dataset.sidecar("sub-01/ses-b/sub-01_ses-b_task-x_bold.json", RepetitionTime=2.5)
    dataset.sidecar("task-other_bold.json", RepetitionTime=9)
    used = dataset.load().used
    assert [own.run.name[7:] for own in used] == ["ses-a_task-x_run-2", "ses-a_task-x_run-10", "ses-b_task-x_run-1"]
    assert used[0].run.events.name == "sub-01_ses-a_task-x_run-02_events.tsv"
    assert [own.timing.tr for own in used] == [2, 2, 2.5]
    assert [own.notes for own in used] == [[], [], ["The header gives a TR of 2 s; the sidecar's 2.5 s was used."]]
    assert len(dataset.load(select={"session": "a", "run": "02"}).used) == 1


def test_rival_versions_of_a_run(dataset):
    for space in ("T1w", "MNI152NLin2009cAsym_res-2", "MNI152NLin6Asym"):
        dataset.add(space=space)
    (run,) = (own.run for own in dataset.load().used)
    assert "2009cAsym_res-2" in run.bold.name and "2009cAsym_res-2" in run.mask.name
    assert "T1w" in dataset.load(select={"space": "T1w"}).used[0].run.mask.name
    dataset.add("sub-01_task-rest_run-1")
    with pytest.raises(InputError, match=r"different `task` \(rest, x\)"):
        dataset.load()
    with pytest.raises(InputError, match="Did you mean 'rest'"):
        dataset.load(select={"task": "rst"})


def test_who_has_no_runs_is_named(dataset):
    dataset.add("sub-01_task-x")
    dataset.add("sub-02_task-x")
    dataset.add("sub-03_task-x")
    shutil.rmtree(dataset.derivatives / "sub-02")
    found = find_runs(Imaging(**dataset.config()), exclude=["3"])
    assert list(found.runs) == ["01"]
    assert found.left_out == [("02", "sub-02_task-x", "it has no preprocessed image")]


def test_start_time_samples_the_response_later(dataset):
    """Volumes that stand for 1 s later see what they would if the events had come 1 s earlier."""
    events = dataset.events()
    dataset.add(events=events)
    dataset.add("sub-01_task-x_run-2", events=events.assign(onset=events.onset - 1))
    for run, start in ((1, 1), (2, 0)):
        name = f"sub-01_task-x_run-{run}_space-MNI152NLin2009cAsym_desc-preproc_bold.json"
        dataset.sidecar(f"derivatives/fmriprep/sub-01/func/{name}", StartTime=start)
    assert_allclose(*dataset.load().regressors("m"), atol=1e-12)


@pytest.mark.parametrize("already_cut", [False, True])
def test_dummy_volumes_shift_everything_together(dataset, already_cut):
    data, given = (
        dataset.rng.normal(100, 1, (7, 8, 6, 60)),
        {"events": dataset.events(), "confounds": dataset.confounds()},
    )
    dataset.add(data=data, **given)
    whole = dataset.load()
    design, series = whole.designs("m")[0].matrix, whole.read(0)
    if already_cut:
        dataset.add(data=data[..., 5:], **given)
        with pytest.raises(InputError, match="sub-01_task-x_run-1 has 55 volumes but 60 rows"):
            dataset.load()
    cut = dataset.load(dummy_volumes=5)
    assert_allclose(cut.designs("m")[0].matrix.cue, design.cue[5:], atol=1e-12)
    assert_allclose(cut.designs("m")[0].matrix.trans_x.diff()[1:], design.trans_x.diff()[6:], atol=1e-12)
    assert_array_equal(cut.read(0).runs[0], series.runs[0][5:])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"onset": lambda x: x.onset * 1000}, r"run-1_events.tsv, row 2, column 'onset': '8000' lies outside"),
        ({"onset": lambda x: x.onset + 100}, "row 4, column 'onset': '126' lies outside this run of 120 s"),
        ({"duration": 2000}, "column 'duration': '2000' does not fit"),
        ({"duration": np.nan}, "a blank is no duration"),
        ({"value": "high"}, "column 'value': 'high' is not a plain number"),
    ],
)
def test_bad_events(dataset, change, message):
    dataset.add(events=dataset.events().assign(**change))
    with pytest.raises(InputError, match=message):
        dataset.load({"modulators": "value"})


def test_blank_confounds(dataset):
    confounds = dataset.confounds().assign(csf=[np.nan, *range(59)], dvars=[np.nan, 1, np.nan, *range(57)])
    dataset.add(confounds=confounds)
    assert dataset.load(confounds=["csf"]).used[0].confounds.csf[0] == 29
    with pytest.raises(InputError, match="row 4, column 'dvars': a blank"):
        dataset.load(confounds=["dvars"])
    with pytest.raises(InputError, match="Did you mean 'motion24'"):
        dataset.load(confounds=["motion_24"])


@pytest.mark.parametrize("run", [1, 2])
def test_strategies_on_real_confounds(shared, run):
    table = read_confounds(shared / SRNDNA_CONFOUNDS.format(run))
    assert_allclose(framewise_displacement(table)[1:], table.framewise_displacement[1:], atol=1e-6)
    chosen = select_confounds(table, ["motion24", "compcor", "scrub", "wm_csf"], Scans(), 0)
    expanded = table.filter(regex="^(trans|rot)_").fillna(0)
    assert expanded.shape[1] == 24
    assert_allclose(chosen[expanded.columns], expanded, atol=1e-9)
    assert list(chosen.filter(like="comp_cor")) == [f"a_comp_cor_0{k}" for k in range(6)]
    assert_array_equal(chosen.filter(like="scrub").sum(axis=1), table.framewise_displacement > 0.5)
    assert list(chosen.filter(like="steady")) == list(table.filter(like="steady"))


def test_compcor_takes_the_combined_mask(dataset):
    dataset.add(
        confounds=dataset.confounds().assign(**{f"a_comp_cor_0{k}": np.arange(60) ** (k + 1) for k in range(3)})
    )
    masks = {f"a_comp_cor_0{k}": {"Mask": mask} for k, mask in enumerate(["CSF", "WM", "combined"])}
    dataset.sidecar("derivatives/fmriprep/sub-01/func/sub-01_task-x_run-1_desc-confounds_timeseries.json", **masks)
    assert list(dataset.load(confounds="compcor").used[0].confounds) == ["a_comp_cor_02"]


def test_motion_limit_leaves_out_a_run(dataset):
    dataset.add()
    dataset.add("sub-01_task-x_run-2", confounds=dataset.confounds().assign(rot_y=np.radians(np.linspace(0, 4, 60))))
    reasons = [own.left_out for own in dataset.load(motion_limit={"max_rotation": 3}).acquisitions]
    assert reasons == [None, "max_rotation 4 is over the limit of 3"]


def test_masks_are_intersected_and_bad_voxels_dropped(dataset):
    first, second = np.ones((2, 7, 8, 6), bool)
    first[0], second[:, 0] = False, False
    data = dataset.rng.normal(100, 1, (7, 8, 6, 70))
    data[3, 3, 3, 9] = np.nan
    dataset.add(mask=first)
    dataset.add("sub-01_task-x_run-2", mask=second, data=data)
    series, expected = dataset.load().read(0), first & second
    expected[3, 3, 3] = False
    assert_array_equal(series.mask, expected)
    assert_allclose(series.runs[1], data[expected].T, rtol=1e-6)


def test_a_cut_off_file_is_a_plain_error(dataset):
    dataset.add()
    participant = dataset.load()
    path = participant.used[0].run.bold
    path.write_bytes(path.read_bytes()[:20000])
    with pytest.raises(InputError, match="Cannot read the image"):
        participant.read(0)


def behaviour(**changes):
    table = pd.DataFrame({"subject": "1", "run": 1, "trial": range(1, 13), "choice": 1.0, "worth": np.arange(12.0)})
    return table.assign(**changes)


def test_missed_trials_are_the_same_absent_or_blank(dataset):
    dataset.add()
    blank = behaviour(choice=lambda x: x.choice.mask(x.trial == 4))
    for trials in (blank, blank.dropna(), blank[::-1]):
        cue, missed = dataset.load({"modulators": "worth"}, trials).conditions["m"][0]
        assert (missed.name, list(missed.onsets)) == ("cue_missed", [35])
        assert list(cue.modulators["worth"]) == [0, 1, 2, *range(4, 12)]


def test_trials_numbered_differently(dataset):
    dataset.add(events=dataset.events()[::-1])
    trials = behaviour(trial=range(12))
    with pytest.raises(InputError, match="no row for trial 0 of the trial table"):
        dataset.load({"modulators": "worth"}, trials)
    ((cue,),) = dataset.load({"modulators": "worth"}, trials, join={"run": "run", "trial": "onset_order"}).conditions[
        "m"
    ]
    assert_array_equal(cue.modulators["worth"], (cue.onsets - 8) / 9)


def test_runs_numbered_across_sessions_are_not_mixed_up(dataset):
    dataset.add("sub-01_ses-a_task-x_run-1")
    dataset.add("sub-01_ses-b_task-x_run-1")
    trials = pd.concat([behaviour(), behaviour(run=2)], ignore_index=True)
    with pytest.raises(InputError, match=r"the same trials would be joined to \(session a"):
        dataset.load({"modulators": "worth"}, trials)


def test_runs_that_differ_only_in_direction_do_not_share_trials(dataset):
    dataset.add("sub-01_task-x_dir-AP_run-1")
    dataset.add("sub-01_task-x_dir-PA_run-1")
    with pytest.raises(InputError, match=r"the same trials would be joined to .*dir-AP.* and to .*dir-PA"):
        dataset.load({"modulators": "worth"}, behaviour())


def test_trials_come_from_the_selected_acquisition(dataset):
    for acquisition in ("fast", "slow"):
        dataset.add(f"sub-01_task-x_acq-{acquisition}")
    cells = read_event_cells(Scans(bids=dataset.root, select={"acq": "slow", "space": "T1w"}))
    assert len(cells) == 12 and "acq-slow" in cells["file"].iloc[0]


def test_a_confound_row_with_a_stray_cell_is_refused(dataset):
    dataset.add()
    path = next(dataset.derivatives.rglob("*timeseries.tsv"))
    path.write_text(path.read_text().replace("\n-", "\n0\t-"))
    with pytest.raises(InputError, match="a row has more cells than the header"):
        dataset.load()


def test_a_run_without_trials_is_left_out(dataset):
    dataset.add()
    dataset.add("sub-01_task-x_run-2")
    reasons = [own.left_out for own in dataset.load({"modulators": "worth"}, behaviour()).acquisitions]
    assert reasons == [None, "the trial table has no rows for it"]


@pytest.mark.parametrize(
    ("cue", "contrast", "message"),
    [
        ({"by": "kind"}, "cue[a] - cue[bb]", r"Did you mean 'cue\[b\]'"),
        ({"modulators": "valeu"}, "cue", "Did you mean 'value'"),
        ({"rows": "kind == 'z'"}, "cue", "selects no row"),
        ({"modulators": {"x": "value", "y": "2 * value"}}, "cue:x", "cannot be estimated for anyone"),
        ({"modulators": "duration"}, "cue:duration", "absent or constant in all runs"),
    ],
)
def test_mistakes_are_found_without_voxels(dataset, cue, contrast, message):
    dataset.add()
    imaging = Imaging(**dataset.config(cue, {"c": contrast}))
    with pytest.raises(InputError, match=message):
        check_runs(imaging, find_runs(imaging), None, [])


def test_real_events_with_overlapping_rows(shared):
    """Each trial has up to three rows, beside block rows; the trial table comes from these same files."""
    partners = "trial_type in ['event_computer', 'event_ingroup', 'event_outgroup']"
    data = Data(rows=partners, derived={"unfairness": "10 - Offer"})
    trials = prepare(data, {"trials": read_event_cells(Scans(bids=shared / "data/srndna"))}).trials
    assert (len(trials), trials.subject.nunique()) == (6937, 49)  # one of the 50 has other trial types
    offer = {"rows": partners, "by": "trial_type", "modulators": ["unfairness"], "duration": "response_time"}
    glm = Glm(events={"offer": offer, "missed_trial": {}})
    for path in sorted((shared / "data/srndna").glob("sub-10*/func/*run-01_events.tsv")):
        theirs, own = pd.read_csv(path, sep="\t"), Trials(trials[trials.subject == path.name[4:7]])
        found = {c.name: c for c in conditions_of(glm, read_table(path).assign(run=1), own, Timing.spm(220, 2.02))}
        rows = theirs[theirs.trial_type == "event_ingroup"]
        ingroup = found["offer[event_ingroup]"]
        assert_allclose([ingroup.onsets, ingroup.durations], [rows.onset, rows.response_time])
        assert_array_equal(ingroup.modulators["unfairness"], 10 - rows.Offer)
        assert sum(len(condition.onsets) for condition in found.values()) == 72


def test_real_layout(shared, tmp_path, dataset):
    """Events say run-01 and confounds run-1; only the images are made up."""
    root = tmp_path / "srndna"
    for part in ("sub-104", "derivatives"):
        for path in (path for path in (shared / "data/srndna" / part).rglob("*") if path.is_file()):
            (copy := root / path.relative_to(shared / "data/srndna")).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy)
    for run in (1, 2):
        name = f"sub-104/func/sub-104_task-ultimatum_run-{run}_space-MNI152NLin2009cAsym_desc-preproc_bold.nii.gz"
        write_image(root / "derivatives/fmriprep" / name, np.ones((7, 8, 6, 200)), dataset.GRID, tr=2.02)
    cue = {"rows": "trial_type == 'event_ingroup'", "modulators": "Offer"}
    given = {"bids": root, "derivatives": root / "derivatives/fmriprep", "confounds": ["motion", "motion_outlier*"]}
    first, second = dataset.load(cue, **given).designs("m")
    assert first.task == second.task == ("cue", "cue:Offer")
    assert set(MOTION) < set(first.matrix) and first.matrix.shape[1] != second.matrix.shape[1]
