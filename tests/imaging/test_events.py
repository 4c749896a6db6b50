"""Every row of an events file is modelled on one scale, counted as left out, or refused with its cause."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import latentbold as lb
from latentbold.config.study import Imaging
from latentbold.core.errors import InputError
from latentbold.imaging.glm.contrasts import parse_contrast
from latentbold.imaging.glm.events import RunEvents, conditions_in
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.runs.bids import find_runs, read_event_cells
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.timing import Timing
from latentbold.stages.first_level.checks import check_runs
from latentbold.timecourse.effects import lag_effects
from latentbold.timecourse.run import Run

CUE, SECOND = {"cue": {}}, "sub-01_task-x_run-2"
UNEVEN = [5, 12, 27, 33, 41, 56, 62, 75, 81, 94, 99, 107.0]


def planted(dataset, stem="sub-01_task-x_run-1", scans=60, **changes):
    """A run whose cues have an effect of 2."""
    events = dataset.events().assign(onset=UNEVEN).assign(**changes)
    dataset.add(stem, events=events, data=dataset.scans(2 * dataset.response(events, scans)))
    return events


def check(dataset, cue=None, contrast="cue", trials=None):
    imaging = Imaging(**dataset.config(cue, {"c": contrast}))
    check_runs(imaging, find_runs(imaging), trials, [])


def left_out(result):
    return result.events.groupby("left_out")["events"].sum().to_dict()


@pytest.mark.parametrize(
    ("changes", "cue", "message"),
    [
        ({"duration": 100}, None, "'100' would last over several"),
        ({"duration": 33}, {"by": "trial"}, "'33' would last over several"),
        ({"duration": [0.1, 0.1, 100] + [0.1] * 9}, None, "row 4, column 'duration': '100' would last"),
        ({"onset": lambda x: x.onset / 60}, None, "not minutes"),
        ({"onset": lambda x: x.onset + 1.7e9}, None, "lies outside this run"),
        ({"onset": lambda x: x.onset * np.tile([1, 1000], 6)}, None, "row 3, column 'onset': '17000' lies outside"),
        ({"rt": 450}, {"onset": "onset + rt"}, "'458' lies outside"),
    ],
)
def test_times_that_are_not_seconds_are_refused(dataset, changes, cue, message):
    dataset.add()
    dataset.add(SECOND, events=dataset.events().assign(**{"rt": 1} | changes))
    if "rt" in changes:
        dataset.add(events=dataset.events().assign(rt=0.45))
    with pytest.raises(InputError, match=f"run-2_events.tsv.*{message}"):
        dataset.load(cue)


def test_long_blocks_and_overlapping_trials_are_not_mistaken_for_milliseconds(dataset):
    dataset.add(events=dataset.events().assign(onset=np.arange(12) * 2.0 + 10, duration=6))
    dataset.add(SECOND, events=dataset.events()[:3].assign(onset=[0, 40, 80], duration=45))
    assert [len(cue.onsets) for (cue,) in dataset.load().conditions["m"]] == [12, 3]


@pytest.mark.parametrize(("scans", "late"), [(45, 3), (25, 7)])
def test_events_after_a_scan_that_was_stopped_are_counted(dataset, scans, late):
    planted(dataset)
    planted(dataset, SECOND, scans)
    assert left_out(dataset.fit(CUE, {})) == {"they start after the scan's end": late}
    assert dataset.effect(CUE, "cue") == pytest.approx(2, rel=0.02)


def test_events_before_the_scan_or_without_an_onset_are_counted(dataset):
    events = planted(dataset, onset=[-900, -40, -3, *UNEVEN[3:]])
    pd.concat([events, events[:1].assign(onset=np.nan), events[5:7].assign(trial_type="cuee")]).to_csv(
        dataset.file("*events.tsv"), sep="\t", na_rep="n/a", index=False
    )
    assert left_out(dataset.fit(CUE, {})) == {
        "they end long before the scan's start": 2,
        "they have no onset": 1,
        "no event of the model selects them": 2,
    }
    assert dataset.effect(CUE, "cue") == pytest.approx(2, rel=0.02)


def test_a_condition_that_only_grazes_the_scan_does_not_swamp_the_other_run(dataset):
    planted(dataset)
    planted(dataset, SECOND, onset=[*UNEVEN[:-1], 118.3], kind=["a"] * 11 + ["b"])
    result = dataset.fit({"cue": {"by": "kind"}}, {"c": "cue[b]"})
    assert_allclose(result.maps["c"]["effect"].get_fdata(), 2, rtol=0.1)
    assert left_out(result) == {"the scan shows too little of their response": 1}


@pytest.mark.filterwarnings("ignore:.*is left out")
@pytest.mark.parametrize(
    ("rows", "scans", "reason"),
    [(0, 60, "its events file has no rows"), (12, 8, "its scan ends before most of its events")],
)
def test_an_aborted_run_is_left_out(dataset, rows, scans, reason):
    events = planted(dataset)
    dataset.add(SECOND, events=events[:rows], data=dataset.scans(np.zeros(scans)))
    assert dataset.fit(CUE, {}).runs["left_out"].fillna("").tolist() == ["", reason]
    assert dataset.effect(CUE, "cue") == pytest.approx(2, rel=0.02)
    assert len(read_event_cells(Scans(bids=dataset.root))) == 12 + rows


@settings(max_examples=25, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.integers(0, 2**32 - 1))
def test_every_row_is_counted_once(seed):
    rng, runs = np.random.default_rng(seed), []
    for _ in range(3):
        onsets = np.append(rng.choice(110, 20, replace=False), rng.choice([-500, -35, 119, 130, 999, np.nan], 3, False))
        columns = {
            "onset": onsets,
            "duration": 1.0,
            "trial_type": rng.choice(["a", "b", "other"], 23, p=[0.6, 0.3, 0.1]),
        }
        events = pd.DataFrame(columns | {"side": rng.choice([1, 2, np.nan], 23), "x": rng.choice([1, 2, np.nan], 23)})
        events.attrs["file"] = "events"
        runs.append(RunEvents(events, Timing.spm(60, 2)))
    glm = Glm(events={"a": {"by": "side", "modulators": "x"}, "b": {}})
    for run, found in zip(runs, conditions_in({"m": glm}, runs, None), strict=True):
        counts, conditions = found["m"].counts, found["m"].conditions
        assert sum(count.events for count in counts) == 23
        modelled = np.concatenate([condition.onsets for condition in conditions])
        assert len(modelled) == sum(count.events for count in counts if not count.left_out)
        assert set(run.table.query("0 <= onset < 110 and trial_type != 'other'").onset) <= set(modelled)


@pytest.mark.parametrize("durations", [[0] * 11 + [0.5], 0.001, 0.25])
def test_an_event_has_one_scale_in_all_runs(dataset, durations):
    events = planted(dataset, duration=0)
    dataset.add(SECOND, events=events.assign(duration=durations), data=dataset.scans(2 * dataset.response(events)))
    assert dataset.effect(CUE, "cue") == pytest.approx(2, rel=0.05)


def test_a_stray_duration_does_not_rescale_a_participant(dataset):
    planted(dataset, duration=[0] * 11 + [3])
    assert dataset.effect(CUE, "cue") == pytest.approx(2, rel=0.02)


def test_participants_on_different_scales_are_refused(dataset):
    planted(dataset, duration=0)
    planted(dataset, "sub-02_task-x_run-1", duration=0.1)
    with pytest.raises(InputError, match=r"duration of 0 in .*sub-01.* a fraction of a second in .*sub-02"):
        check(dataset)
    check(dataset, {"duration": "0"})


def test_single_trials_have_one_scale(dataset):
    events = dataset.events().assign(duration=[0, 0.1, 0.1] * 4)
    for stem in ("sub-01_task-x_run-1", SECOND):
        dataset.add(stem, events=events, data=dataset.scans(2 * dataset.response(events.assign(duration=0))))
    runs = lb.find_runs(dataset.root, "01", derivatives=dataset.derivatives)
    options = {"labels": "kind", "confounds": [], "noise": "white", "high_pass": None, "searchlight": False}
    regions = {"r": {"sphere": [9, 9, 9], "radius": 4}}
    result = lb.searchlight(runs, {"events": CUE}, events="cue", regions=regions, **options)
    assert_allclose(result.betas.get_fdata().mean(axis=(0, 1, 2)), 2, rtol=0.05)


@pytest.mark.parametrize("changes", [{}, {"duration": 3}, {"value": np.nan}, {"onset": lambda x: x.onset + 0.004}])
def test_the_same_event_twice_is_refused(dataset, changes):
    events = dataset.events()
    dataset.add(events=pd.concat([events, events[2:3].assign(**changes)]))
    with pytest.raises(InputError, match=r"run-1_events.tsv, rows 4 and 14: the event 'cue' is listed twice, at 26 s"):
        dataset.load({"modulators": "value"})


def test_simultaneous_levels_and_placeholder_onsets_are_no_repeats(dataset):
    onsets, values = [0, 5, 0, 5, *UNEVEN[4:]], [np.nan, 1, np.nan, *range(9)]
    dataset.add(events=dataset.events().assign(onset=onsets, value=values, kind=list("aaababababab")))
    (conditions,) = dataset.load({"by": "kind", "modulators": "value"}).conditions["m"]
    assert {own.name: len(own.onsets) for own in conditions} == {"cue[a]": 5, "cue[b]": 5, "cue_missed": 2}


@pytest.mark.parametrize(
    ("one", "other", "contrast"),
    [
        ("2back", "0back", "2back - 0back"),
        ("CS+", "CS-", "CS+ - CS-"),
        ("CS+", "CS", "`CS+`-CS"),
        ("R", "r", "R - r"),
        ("go left", "no-go", "(2 * go left - 2*no-go) / 2"),
        (1, 2, "`1` - `2`"),
        ("null", "NA", "null - NA"),
        ("None", "nan", "None - nan"),
    ],
)
def test_conditions_keep_their_names(dataset, one, other, contrast):
    events = dataset.events().assign(onset=UNEVEN, trial_type=[one, other] * 6)
    signal = 3 * dataset.response(events[::2]) + dataset.response(events[1::2])
    dataset.add(events=events, data=dataset.scans(signal))
    assert dataset.effect({one: {}, other: {}}, contrast) == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    "events", [{"R": {}}, {"x": {"rows": "trial_type == 'R'"}}, {"x": {"rows": "onset > 0", "by": "trial_type"}}]
)
def test_conditions_that_differ_in_case_are_never_merged(dataset, events):
    dataset.add(events=dataset.events().assign(trial_type=["R", "r"] * 6))
    with pytest.raises(InputError, match="holds both 'R' and 'r'"):
        dataset.fit(events, {})


@pytest.mark.parametrize(
    ("events", "contrast", "message"),
    [
        ({None: {}}, "a", "Put the name in quotes"),
        ({"a:b": {}}, "a", "select it with `rows`"),
        ({"constant": {}}, "constant", "another column of the design"),
        ({"a": {}, "b": {}, "a-b": {}}, "a-b", "could be one event or a sum"),
        ({"1": {}, "2": {}}, "1 - 2", "needs backticks"),
    ],
)
def test_names_that_cannot_work_say_why(events, contrast, message):
    with pytest.raises(ValueError, match=message):
        Glm(events=events, contrasts={"c": contrast})


def test_numbers_stay_weights_beside_names_that_start_with_one():
    assert parse_contrast("2 * 2back - .5*1e2x + 1e-1 * `a b`[1]:x") == {"2back": 2, "1e2x": -0.5, "a b[1]:x": 0.1}


@pytest.mark.parametrize("cue", [{"modulators": "rt"}, {"duration": "rt"}])
def test_a_value_that_a_whole_level_lacks_is_named(dataset, cue):
    dataset.add(events=dataset.events().assign(rt=lambda x: (x.value / 10).where(x.kind == "a")))
    with pytest.raises(InputError, match=r"every 'cue\[b\]' event counts as missed, because `rt` is blank"):
        check(dataset, {"by": "kind"} | cue, "cue[a] - cue[b]")
    with pytest.raises(InputError, match=r"Did you mean 'cue\[a\]'"):
        check(dataset, {"by": "kind"} | cue, "cue[aa]")


def test_a_value_that_no_run_has_is_refused(dataset):
    dataset.add()
    dataset.add(SECOND, events=dataset.events().assign(kind="a"))
    check(dataset, {"rows": "kind in ['a', 'b']"})
    with pytest.raises(InputError, match="unknown level 'bb'"):
        check(dataset, {"rows": "kind in ['a', 'bb']"})


@pytest.mark.parametrize("name", ["task", "run", "session"])
def test_an_events_files_own_column_is_kept(dataset, name):
    dataset.add("sub-01_ses-1_task-x_run-1", events=dataset.events().assign(**{name: ["colour", "shape"] * 6}))
    assert list(read_event_cells(Scans(bids=dataset.root))[name]) == ["colour", "shape"] * 6


def test_the_trial_tables_task_is_not_hidden_by_the_file_name(dataset):
    dataset.add()
    trials = pd.DataFrame({"subject": "1", "run": 1, "trial": range(1, 13), "task": ["colour", "shape"] * 6})
    (conditions,) = dataset.load({"by": "task"}, trials).conditions["m"]
    assert [own.name for own in conditions] == ["cue[colour]", "cue[shape]"]


@pytest.mark.parametrize("runs", [[2] * 12, [1] * 6 + [2] * 6])
def test_a_run_column_that_contradicts_the_name_is_joined_only_on_request(dataset, runs):
    dataset.add(events=dataset.events().assign(run=runs))
    trials = pd.DataFrame({"subject": "1", "run": runs, "trial": range(1, 13), "worth": np.arange(12.0)})
    with pytest.raises(InputError, match=r"its column 'run' holds .*2, but the file's name says 1"):
        dataset.load({"modulators": "worth"}, trials)
    ((cue,),) = dataset.load({"modulators": "worth"}, trials, join={"run": "run", "trial": "trial"}).conditions["m"]
    assert list(cue.modulators["worth"]) == list(range(12))


def test_a_supplied_series_that_ends_early_keeps_its_other_trials():
    rng, times, onsets = np.random.default_rng(0), np.arange(100) * 2.0, np.arange(25) * 10.0

    def run(subject, onsets):
        return Run(subject, times, rng.normal(size=100), onsets, *rng.normal(size=(2, 25)))

    assert list(lag_effects([run("1", onsets), run("2", onsets)], 7).subjects["trials"]) == [20, 20]
    with pytest.raises(InputError, match="most lie outside"):
        run("1", onsets * 1000)
    with pytest.raises(InputError, match="two trials at 10 s"):
        run("1", np.append(onsets[1:], 10))
