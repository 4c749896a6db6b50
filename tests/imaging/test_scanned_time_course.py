"""The time-course test on regions of the scans."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.imaging.glm.design import task_regressors
from latentbold.imaging.glm.events import conditions_of
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.inference.covariates import Sample, group_design
from latentbold.imaging.inference.maps import Maps
from latentbold.imaging.inference.settings import Inference
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.timing import Condition, Timing
from latentbold.imaging.space.images import Grid, unmask, write_image
from latentbold.imaging.space.regions import clusters_without, load_region, sphere
from latentbold.imaging.space.settings import RegionSettings
from latentbold.stages.group.job_inputs import GroupJob
from latentbold.stages.time_courses.scanned import region_series, scanned_runs
from latentbold.stages.time_courses.settings import TimeCourse
from latentbold.timecourse.verdict import time_course_test

TEST = TimeCourse(region="r", glm="m", observed="reward", expected="value")


def learner(subject, weight_of_value, rng, sampled_at=1.0):
    """A participant whose region follows reward + weight x value, under drift and a response to value at the cue."""
    reward, value = (rng.random(60) < np.repeat([0.8, 0.2] * 2, 15)).astype(float), [0.5]
    for outcome in reward[:-1]:
        value.append(value[-1] + 0.35 * (outcome - value[-1]))
    onsets, timing = 10 + np.cumsum(rng.uniform(8, 12, 60)), Timing(340, 2, sampled_at)
    outcomes = pd.DataFrame(
        {"onset": onsets, "duration": 1.0, "trial_type": "outcome", "reward": reward, "value": value}
    )
    events = pd.concat(
        [outcomes, outcomes.assign(onset=onsets - rng.uniform(2, 5, 60), trial_type="cue")], ignore_index=True
    )
    events.attrs["file"] = "events"
    sizes = np.append(reward + weight_of_value * np.array(value), value)
    true = Condition("x", events["onset"].to_numpy(), np.ones(120), {"w": sizes})
    signal = 5 * task_regressors([true], timing, center=False)["x:w"] + rng.normal(0, 0.3, 340)
    signal += 100 + 3 * np.cos(np.pi * (np.arange(340) + 0.5) / 340)
    glm = TEST.model(Glm(events={"cue": {"modulators": "value"}, "outcome": {}}))
    run = SimpleNamespace(entities={"sub": subject}, name="run")
    own = [SimpleNamespace(run=run, timing=timing, confounds=None, left_out=None)]
    participant = Participant(Scans(), {"m": glm}, own, {"m": [conditions_of(glm, events, None, timing)]})
    return scanned_runs(TEST, participant, pd.DataFrame({"run": "run", "signal": signal}))


@pytest.mark.parametrize(("weight", "verdict"), [(-1, "prediction error"), (0, "outcome only")])
def test_neither_the_filter_nor_other_events_bias_the_effect_of_value(weight, verdict):
    rng = np.random.default_rng(0)
    tables = time_course_test([run for subject in range(20) for run in learner(str(subject), weight, rng)], rng)
    row = tables["verdict"].iloc[0]
    assert row["verdict"] == verdict
    assert row["expected"] / row["expected_if_pure"] == pytest.approx(-weight, abs=0.06)


def test_series_lie_at_the_runs_sampling_time(dataset):
    data = np.random.default_rng(0).normal(100, 1, (*dataset.GRID.shape, 60))
    dataset.add(data=data)
    dataset.sidecar("derivatives/fmriprep/task-x_bold.json", RepetitionTime=2, StartTime=0.7)
    regions = {"in": sphere((9, 9, 9), 1, dataset.GRID), "out": sphere((90, 9, 9), 1, dataset.GRID)}
    series = region_series(dataset.load(dummy_volumes=2), regions)
    assert set(series["test"]) == {"in"}
    assert_allclose(series["time"], 0.7 + 2 * np.arange(58))
    assert_allclose(series["signal"], 100 * data[3, 3, 3, 2:] / data[..., 2:].mean(), rtol=1e-5)


def test_a_participant_has_no_say_in_their_own_region(tmp_path):
    mask, grid = np.ones((12, 12, 12), bool), Grid((12, 12, 12), np.diag([4.0, 4, 4, 1]))
    data = np.random.default_rng(0).normal(size=(12, *mask.shape))
    data[:, 2:6, 2:6, 2:6] += 1.6
    values = pd.DataFrame(index=[f"{k:02d}" for k in range(12)])
    job = SimpleNamespace(rng=lambda: np.random.default_rng(0), progress=iter)

    def found(maps):
        parts = Sample(values, group_design(values), {}), Maps(maps[:, mask], mask, grid), Inference(permutations=100)
        return {who: clusters for (who,), clusters in GroupJob(job, *parts, None, {}).without_each()}

    before, after = found(data), found(data * np.where(np.arange(12) == 3, -1, 1)[:, None, None, None])
    assert before["03"].any() and (before["03"] == after["03"]).all() and (before["04"] != after["04"]).any()
    write_image(clusters_without(tmp_path / "g", "03"), unmask(before["03"], mask, 0), grid)
    near, far = (
        load_region(RegionSettings(cluster="g", near=(x, 12, 12)), grid, None, tmp_path, "sub-3") for x in (12, 44)
    )
    assert near.mask[2:6, 2:6, 2:6].sum() > 20 and not far.mask.any()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"region": "rr"}, "Did you mean 'r'"),
        ({"event": "outcome"}, "unknown event 'outcome'"),
        ({"series": "table"}, "either a `region`"),
        ({"time": "volume * 2"}, "`time` does not go with `region`"),
    ],
)
def test_mistakes(dataset, change, message):
    imaging = dataset.config(regions={"r": {"sphere": [0, 0, 0], "radius": 5}})
    with pytest.raises(InputError, match=message):
        parse_study({"imaging": imaging, "time_courses": {"t": {"region": "r", "glm": "m", "event": "cue"} | change}})
