from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import read_result
from latentbold.stages.time_courses.findings import sections
from latentbold.stages.time_courses.settings import TimeCourse
from latentbold.stages.time_courses.supplied import supplied_runs
from latentbold.timecourse.run import Run
from latentbold.timecourse.verdict import time_course_test


def planted(on_observed, on_expected, seed=0, people=24, trials=80):
    rng, runs = np.random.default_rng(seed), []
    for subject in range(people):
        onsets = 5 + np.cumsum(rng.uniform(14, 18, trials))
        expected = rng.uniform(0.1, 0.9, trials)
        observed = (rng.random(trials) < expected).astype(float)
        times = np.arange(1, onsets[-1] + 20, 2)
        response = np.exp(-((times[:, None] - onsets - 5) ** 2) / 8)
        signal = response @ (on_observed * observed + on_expected * expected) + rng.normal(0, 1, len(times))
        runs.append(Run(str(subject), times, signal, onsets, observed, expected))
    return runs


def verdict(runs, **options):
    return time_course_test(runs, np.random.default_rng(0), **options)["verdict"].iloc[0]


@pytest.mark.parametrize(
    ("weights", "expected"),
    [((1, -1), "prediction error"), ((1, 0), "outcome only"), ((0, 0), "inconclusive"), ((1, 1), "inconclusive")],
)
def test_planted_signals_get_their_verdict(weights, expected):
    assert verdict(planted(*weights))["verdict"] == expected


def test_a_weak_prediction_error_is_not_called_an_outcome():
    verdicts = [verdict(planted(0.3, -0.3, seed, 12, 40), permutations=500)["verdict"] for seed in range(30)]
    assert "outcome only" not in verdicts
    assert "inconclusive" in verdicts


def test_p_values_are_those_of_the_exact_sign_flip_test():
    tables = time_course_test(planted(0.3, -0.3, people=10), np.random.default_rng(0), bound=0.08)
    row, own = tables["verdict"].iloc[0], tables["subjects"]

    def p(values, side):
        return stats.permutation_test((values,), np.mean, permutation_type="samples", alternative=side).pvalue

    assert row["p_observed"] == pytest.approx(p(own["observed"], "greater"))
    assert row["p_expected"] == pytest.approx(p(own["expected"], "less"))
    assert row["p_equivalence"] == pytest.approx(
        max(p(own["expected"] + 0.08, "greater"), p(own["expected"] - 0.08, "less"))
    )


def test_the_effect_peaks_at_the_planted_lag():
    course = time_course_test(planted(3, 0), np.random.default_rng(0))["course"].query("regressor == 'observed'")
    assert course["lag"][course["mean"].idxmax()] == pytest.approx(5, abs=0.3)


def test_a_baseline_that_differs_between_runs_is_no_effect():
    first, second = planted(1, 0), [replace(run, expected=run.expected + 1) for run in planted(1, 0, seed=1)]
    shifted = [replace(run, signal=run.signal - 100) for run in second]
    assert verdict(first + shifted)["expected"] == pytest.approx(verdict(first + second)["expected"])


def test_those_who_cannot_be_tested_are_named():
    runs = planted(1, -1, people=6)
    runs[0] = replace(runs[0], expected=np.full(80, 0.5))
    runs[1] = replace(runs[1], signal=0 * runs[1].signal)
    runs[2].observed[:10] = np.nan
    subjects = time_course_test(runs, np.random.default_rng(0), everyone=["2", "9"])["subjects"].set_index("subject")
    assert list(subjects["left_out"].dropna().index) == ["0", "1", "9"]
    assert subjects["trials"]["2"] == 70


def test_onsets_in_milliseconds_and_broken_series_are_refused():
    (run,) = planted(1, -1, people=1)
    with pytest.raises(InputError, match="onsets are in seconds"):
        replace(run, onsets=run.onsets * 1000)
    with pytest.raises(InputError, match="no value at 21 s"):
        replace(run, signal=np.where(run.times == 21, np.nan, run.signal))
    with pytest.raises(InputError, match="gap after 21 s"):
        replace(run, times=run.times + 30 * (run.times > 21))


def test_supplied_series_are_paired_by_run():
    test = TimeCourse(series="s", time="2 * volume", expected="value")
    trials = pd.DataFrame({"subject": "1", "run": [1, 1, 2, 2], "onset": [1, 5, 2, 6], "outcome": 1, "value": range(4)})
    series = pd.DataFrame({"subject": "1", "run": np.repeat([2, 1], 9), "volume": [*range(9)] * 2, "signal": range(18)})
    first, second = supplied_runs(test, series[::-1], trials)
    assert (first.signal[0], list(first.expected), second.signal[0], second.times[-1]) == (9, [0, 1], 0, 16)
    with pytest.raises(InputError, match="start again with each run"):
        supplied_runs(test, series.drop(columns="run").assign(volume=range(18)), trials)


def test_zhangs_striatum_through_the_workflow(tmp_path, workflow, shared):
    folder = shared / "data/zhang2020"
    test = {"series": "nacc", "time": "volume * 2.51", "onset": "outcome_onset", "observed": "reward"}
    config = {
        "results": str(tmp_path / "results"),
        "data": {
            "trials": str(folder / "nacc_trials.tsv"),
            "tables": {"nacc": {"file": str(folder / "nacc_timeseries.tsv.gz")}},
        },
        "time_courses": {"striatum": test | {"expected": "value"}},
    }
    workflow(tmp_path, config)
    row = read_result(tmp_path / "results/time_courses/striatum/verdict.tsv").iloc[0]
    assert (row["n"], row["observed"], row["expected"]) == pytest.approx((38, 0.230, -0.026), abs=0.005)
    assert "depends on the window" in sections(parse_study(config))[0].cautions[0]
