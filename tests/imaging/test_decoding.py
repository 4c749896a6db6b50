"""Single-trial betas, the solver and the scores, against scikit-learn, plain least squares and closed forms."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, stats
from sklearn import metrics
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from latentbold.config.study import Imaging, parse_study
from latentbold.core.errors import InputError
from latentbold.imaging.glm.design import task_regressors
from latentbold.imaging.glm.participant import load_participant
from latentbold.imaging.patterns import scores
from latentbold.imaging.patterns.betas import trial_betas
from latentbold.imaging.patterns.folds import fold_sets_of
from latentbold.imaging.patterns.searchlight import Machine, Spheres
from latentbold.imaging.patterns.single_trials import trial_table
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.timing import Condition, Timing, cosines
from latentbold.imaging.space.images import as_image
from latentbold.imaging.space.in_memory import InMemory
from latentbold.stages.decoding.checks import DecodingChecks
from latentbold.stages.decoding.summary import region_tests, smoothed_scores
from latentbold.stages.first_level import checks


def single_trials(config, **decoding):
    imaging = Imaging(**config, decoding={"d": {"glm": "m"} | decoding})
    participant = load_participant(find_runs(imaging).runs["01"], imaging, {"d": imaging.trial_model("d")})
    trials, series = trial_table(imaging.decoding["d"], participant.conditions["d"]), participant.read(0)
    return trials, trial_betas(participant, "d", imaging.decoding["d"], trials, series), series


@pytest.fixture(scope="module")
def haxby(shared):
    config = {"bids": shared / "data/haxby2001", "derivatives": "none", "select": {"acq": "slice"}}
    config["glms"] = {"m": {"events": {"block": {"rows": "duration > 0"}}}}
    trials, betas, series = single_trials(config, events="block", labels="trial_type")
    return betas, trials["truth"].to_numpy(), trials["run"].to_numpy(), series.mask


@pytest.fixture(scope="module")
def simulated():
    rng, mask = np.random.default_rng(0), np.ones((9, 8, 7), bool)
    labels = rng.permuted(np.tile(["face", "house"], (2, 10)), axis=1).ravel()
    betas = 3 * ndimage.gaussian_filter(rng.normal(size=(40, *mask.shape)), (0, 0.5, 0.5, 0.5))[:, mask] + 1
    betas[labels == "face", :100] += rng.normal(0, 0.4, 100)
    return betas, labels, np.repeat([1, 2], 20), mask


def held_out(machine, betas, fold_set, sets):
    values = np.full((len(sets), len(fold_set.trials)), np.nan)
    for rows, test, found in machine.predictions(betas, fold_set, sets):
        values[rows, test] = found
    return values


def by_peer(estimator, betas, truth, runs):
    predicted = np.empty_like(truth)
    for run in np.unique(runs):
        predicted[runs == run] = estimator.fit(betas[runs != run], truth[runs != run]).predict(betas[runs == run])
    return predicted


def test_threads_change_no_score():
    rng, mask = np.random.default_rng(0), np.ones((12, 12, 12), bool)
    given = rng.normal(size=(20, mask.size)), fold_sets_of(np.tile(["a", "b"], 10), np.repeat([1, 2], 10), False)
    one, three = (Machine(threads=count).scores(*given, Spheres(mask, 2), "auc") for count in (1, 3))
    assert one.std() > 0.05
    assert_array_equal(one, three)


@pytest.mark.parametrize("data", ["haxby", "simulated"])
def test_labels_equal_scikit_learns(request, data):
    betas, labels, runs, mask = request.getfixturevalue(data)
    betas, labels, runs = (x[np.isin(labels, ["face", "house"])] for x in (betas, labels, runs))
    spheres = Spheres(mask, 4)[:]
    ours = np.where(held_out(Machine(), betas, *fold_sets_of(labels, runs, False), spheres) > 0, "face", "house")
    theirs = [by_peer(SVC(kernel="linear"), betas[:, own[own >= 0]], labels, runs) for own in spheres]
    assert (ours == theirs).all(axis=1).mean() >= 0.995


@pytest.mark.parametrize("data", ["haxby", "simulated"])
def test_regression_scores_equal_scikit_learns(request, data):
    betas, labels, runs, mask = request.getfixturevalue(data)
    target = 2 * np.unique(labels, return_inverse=True)[1] + np.random.default_rng(0).normal(0, 1.5, len(labels))
    spheres = Spheres(mask, 4)[::25]
    ours = Machine().scores(betas, fold_sets_of(target, runs, True), spheres, "fisher_z")
    for own, score in zip(spheres, ours, strict=True):
        predicted = by_peer(SVR(kernel="linear"), betas[:, own[own >= 0]], target, runs)
        r = [stats.pearsonr(predicted[runs == run], target[runs == run])[0] for run in np.unique(runs)]
        assert score == pytest.approx(np.arctanh(r).mean(), abs=0.01)


def test_faces_decode_and_shuffled_labels_do_not(haxby):
    betas, labels, runs, mask = haxby
    pair, spheres, rng = np.isin(labels, ["face", "house"]), Spheres(mask, 4), np.random.default_rng(0)
    real = Machine().scores(betas[pair], fold_sets_of(labels[pair], runs[pair], False), spheres, "balanced_accuracy")
    assert real.max() > 0.45 and real.mean() > 0.15
    for classes in (labels < "face", labels == "face"):  # 3 to 5 and 1 to 7
        shuffles = (rng.permuted(classes.reshape(12, 8), axis=1).ravel() for _ in range(60))
        means = [Machine().scores(betas, fold_sets_of(x, runs, False), spheres[30::90]).mean() for x in shuffles]
        assert abs(np.mean(means)) < 3 * stats.sem(means) < 0.07


@given(st.integers(1, 5), st.integers(1, 6), st.data())
def test_every_way_of_guessing_averages_zero(signal, noise, data):
    count = signal + noise
    truth, answers = np.repeat([1.0, -1.0], [signal, noise]), data.draw(st.integers(0, count))
    guesses = np.array([np.isin(range(count), own) - 0.5 for own in combinations(range(count), answers)])
    for score in (scores.d_prime, scores.balanced_accuracy, scores.auc):
        assert score(guesses, truth).mean() == pytest.approx(0, abs=1e-9)
        assert score(truth[None], truth)[0] > 0


def test_scores_against_their_definitions():
    values, truth = np.random.default_rng(0).normal(size=(1, 20)).round(1), np.repeat([1.0, -1.0], 10)
    hits, alarms = (values[0] > 0).reshape(2, 10).sum(axis=1)
    expected = stats.norm.ppf((hits + 0.5) / 11) - stats.norm.ppf((alarms + 0.5) / 11)
    assert_allclose(scores.d_prime(values, truth), expected, atol=1e-9)
    truth[:4] = -1
    assert_allclose(scores.auc(values, truth), metrics.roc_auc_score(truth, values[0]) - 0.5)
    assert_allclose(
        scores.balanced_accuracy(values, truth), metrics.balanced_accuracy_score(truth > 0, values[0] > 0) - 0.5
    )


@pytest.mark.parametrize("c", [0.01, 1])
def test_scaling_is_learnt_from_the_training_runs(simulated, c):
    betas, labels, runs, _ = simulated
    betas = betas[:, :12] * np.where(runs[:, None] == 1, np.arange(1, 13), 1)
    (fold_set,) = fold_sets_of(labels, runs, False)
    ours = held_out(Machine(c, standardize=True), betas, fold_set, np.arange(12)[None])[0]
    for test in fold_set.tests:
        peer = make_pipeline(StandardScaler(), SVC(C=c, kernel="linear")).fit(betas[~test], fold_set.truth[~test])
        assert_allclose(ours[test], peer.decision_function(betas[test]), atol=0.01, rtol=0.01)


def test_a_held_out_runs_truth_and_a_targets_units_do_not_matter(simulated):
    betas, _, runs, mask = simulated
    target, spheres = np.random.default_rng(0).normal(0, 0.5, 40), Spheres(mask, 2)[::100]
    one, other, small = (
        held_out(Machine(), betas, *fold_sets_of(x, runs, True), spheres)
        for x in (target, np.where(runs == 1, 9 * target[::-1], target), target / 1024)
    )
    assert_array_equal(one[:, runs == 1], other[:, runs == 1])
    assert_allclose(one, small, atol=0.01)


def test_spheres_hold_the_masks_voxels_within_the_radius():
    assert Spheres(np.ones((9, 9, 9), bool), 4)[:].shape[1] == 251
    mask, spacing = np.random.default_rng(0).random((6, 7, 4)) < 0.6, [2, 3, 5]
    points = np.argwhere(mask) * spacing
    for centre, own in zip(points, Spheres(mask, 6, spacing)[:], strict=True):
        assert_array_equal(own[own >= 0], np.flatnonzero(np.linalg.norm(points - centre, axis=1) < 6))


def test_folds():
    fold_sets = fold_sets_of(np.array(list("abcabcaa")), np.array([1, 1, 1, 2, 2, 2, 3, 3]), False)
    assert [(len(own.trials), len(own.tests)) for own in fold_sets] == [(6, 2), (6, 2), (4, 2)]
    assert not fold_sets_of(np.array(list("aabb")), np.array([1, 1, 2, 2]), False)


@pytest.mark.parametrize("method", ["lsa", "lss"])
def test_betas_against_plain_least_squares(dataset, method):
    events = dataset.events()
    events.loc[3, "kind"], events.loc[11, "onset"] = None, 117
    dataset.add(events=events)
    trials, betas, series = single_trials(
        dataset.config(confounds=[], noise="white"), events="cue", labels="kind", betas=method
    )
    each = [Condition(str(x), np.array([x]), np.array([2.0])) for x in events["onset"]]
    columns = task_regressors(each, Timing.spm(60, 2)).to_numpy()
    singles, rest = np.delete(columns, 3, axis=1), np.column_stack([columns[:, 3], cosines(60, [0, 1])])
    assert list(trials["onset"]) == list(events["onset"].drop(3)) and np.isnan(betas[-1]).all()
    for index, own in enumerate(singles.T[:-1]):
        others = np.delete(singles, index, axis=1)
        design = np.column_stack([own, others if method == "lsa" else others.sum(axis=1), rest])
        expected = np.linalg.lstsq(design, series.runs[0].astype(float) * series.scales[0])[0][0]
        assert_allclose(betas[index], expected, atol=1e-4)


def test_smoothing_keeps_the_edge_of_a_map(dataset):
    volume = np.where(np.random.default_rng(0).random(dataset.GRID.shape) < 0.7, 2, np.nan).astype(np.float32)
    smoothed = smoothed_scores(InMemory("scores", as_image(volume, dataset.GRID)), 8)
    assert_allclose(smoothed.get_fdata(), volume, rtol=1e-5)


def test_region_tests_equal_scipys():
    values = np.random.default_rng(0).normal(0.3, 1, (2, 9))
    table = pd.DataFrame({"subject": np.tile(range(9), 2), "level": np.repeat(["a", "b"], 9), "score": values.ravel()})
    tests = region_tests(pd.concat([table.assign(region="free"), table.assign(region="own")]), ["own"])
    assert_allclose(tests["p"][:3], stats.ttest_1samp([*values, values[1] - values[0]], 0, axis=1).pvalue)
    assert tests["p"][3:].isna().all() and tests["level"][2] == "b minus a"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"glm": "mm"}, "Did you mean 'm'"),
        ({"events": "cues"}, "Did you mean 'cue'"),
        ({"labels": "knd"}, "Did you mean 'kind'"),
        ({"target": "value"}, "either `labels`"),
        ({"labels": "value"}, "name it as `target`"),
        ({"labels": "run"}, "two runs that each hold two classes"),
        ({"by": "kind"}, "list the levels"),
        ({"by": "kind", "levels": ["aa"]}, "unknown level 'aa'"),
        ({"regions": "nowhere"}, "unknown region 'nowhere'"),
        ({"regions": {"own": {"cluster": "g"}}}, "needs its own maps"),
    ],
)
def test_mistakes_are_found_before_any_job(dataset, change, message):
    for run in (1, 2):
        dataset.add(f"sub-01_task-x_run-{run}")
    decoding = {"d": {"glm": "m", "events": "cue", "labels": "kind"} | change}
    with pytest.raises(InputError, match=message):
        imaging = parse_study({"imaging": dataset.config(decoding=decoding, groups={"g": {"maps": "d/all"}})}).imaging
        checks.check_runs(imaging, find_runs(imaging), None, [], further=[DecodingChecks(imaging)])
