import numpy as np
import pandas as pd
import pytest
from modelling import bound_model_of, learning_trials, log_density, named, program
from scipy import stats
from scipy.special import log_softmax

from latentbold.core.errors import InputError
from latentbold.models.checks.accuracy import accuracy_grid, learning_curves
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.checks.settings import AccuracyGrid
from latentbold.models.engine import evaluate
from latentbold.models.sampling.criteria import FOR_MEANS
from latentbold.models.sampling.draws import flat
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.schedule import draw_schedule
from latentbold.models.spec.settings import Sampler, Schedule

RW = "rescorla_wagner"


def plain(table, kind, p, n_options, limits, offered=(), continuous=False):
    """One participant, one trial at a time. Yields the log-likelihood, value, prediction error and rate."""
    for _, block in table.groupby("block"):
        start = p.get(f"initial[{block['agent'].iloc[0]}]", p.get("initial"))
        value = np.array([p.get(f"initial[{k}]", start) for k in range(n_options)], float)
        associability = np.ones(n_options)
        for row in block.itertuples():
            if np.isnan(row.choice):
                yield 0, np.nan, np.nan, np.nan
                continue
            c = int(row.choice)
            own = {name.removesuffix(f"[{row.agent}]"): x for name, x in p.items()}
            if continuous:
                mean = own["intercept"] + own["slope"] * (value[c] - sum(limits) / 2)
                mean += own.get("slope_associability", 0) * (associability[c] - 0.5)
                log_lik = 0 if np.isnan(row.z) else stats.norm.logpdf(row.z, mean, own["noise"])
            else:
                shown = [int(getattr(row, name)) for name in offered] or list(range(n_options))
                log_lik = log_softmax(own["tau"] * value[shown])[shown.index(c)]
            pe = row.outcome - value[c]
            if kind == "dual_rate":
                rate = own["alpha_positive"] if pe > 0 else own["alpha_negative"]
            else:
                rate = own["kappa"] * associability[c] if kind == "hybrid" else own["alpha"]
            yield log_lik, value[c], pe, rate
            if not np.isnan(pe):
                value[c] += rate * pe
                if kind == "hybrid":
                    surprise = abs(pe) / (limits[1] - limits[0])
                    associability[c] = (1 - own["omega"]) * associability[c] + own["omega"] * surprise


VARIANTS = {
    "one rate": ({"model": RW}, 2, {}),
    "by condition": ({"model": RW, "by": {"alpha": "agent", "tau": "agent"}}, 2, {}),
    "dual rates": ({"model": "dual_rate"}, 2, {}),
    "dynamic rate": ({"model": "hybrid"}, 2, {}),
    "initial by option": ({"model": RW, "by": {"initial": "option"}}, 3, {}),
    "initial by category": ({"model": RW, "by": {"initial": "agent"}}, 2, {}),
    "four options": ({"model": RW}, 4, {}),
    "subset on offer": ({"model": RW}, 4, {"offered": ["left", "right"]}),
    "response to one cue": ({"model": RW}, 1, {"response": "scr"}),
    "response to cues": ({"model": "hybrid"}, 2, {"response": "scr", "cue": "choice"}),
}


def study(variant, limits=(0, 1), **size):
    model, n_options, task = VARIANTS[variant]
    table, rng = learning_trials(options=n_options, **size), np.random.default_rng(1)
    if n_options == 1:
        table["choice"] = 0.0
    table["outcome"] = limits[0] + table["outcome"] * (limits[1] - limits[0])
    table.loc[5, "outcome"] = np.nan  # a choice without feedback
    table["left"] = table["choice"]
    table["right"] = (table["choice"] + rng.integers(1, 4, len(table))) % 4
    table["scr"] = np.where(table["choice"].isna() | (table.index == 8), np.nan, rng.normal(3, 2, len(table)))
    table["z"] = (table["scr"] - table["scr"].mean()) / table["scr"].std(ddof=0)
    task = task | {"reset": "block"} | ({"options": list(range(n_options))} if n_options > 1 else {})
    return table, model, task


@pytest.mark.parametrize("limits", [(0, 1), (-1, 1)])
@pytest.mark.parametrize("variant", VARIANTS)
def test_each_variant_equals_a_plain_implementation(variant, limits):
    table, model, task = study(variant, limits)
    bound_model = bound_model_of(table, model | {"pooling": "individual"}, task)
    parameters, rng = bound_model.parameters, np.random.default_rng(2)

    def expected(z):
        values = parameters.natural(z.reshape(len(parameters.slots), -1))
        arguments = VARIANTS[variant][1], limits, task.get("offered", ()), "response" in task
        parts = (
            plain(own, model["model"], named(bound_model, values, x), *arguments) for x, own in table.groupby("subject")
        )
        return np.array([row for part in parts for row in part])

    def density(z):
        return expected(z)[:, 0].sum() - z @ z / 2

    z, direction = rng.normal(0, 0.5, (2, parameters.n_free))
    found, gradient = log_density(bound_model, {"z": z})
    assert found == pytest.approx(density(z), abs=1e-7)
    slope = (density(z + 1e-6 * direction) - density(z - 1e-6 * direction)) / 2e-6
    assert gradient @ direction == pytest.approx(slope, rel=1e-5, abs=1e-5)

    theta = parameters.theta(parameters.natural(z.reshape(1, len(parameters.slots), -1)))
    log_lik, cells = evaluate.log_likelihood(program(RW), bound_model, theta, np.arange(len(table)))
    answered, jacobian = bound_model.trials.answered, np.log(bound_model.response_scale[1])
    np.testing.assert_allclose(
        log_lik[0, cells.of_trial[answered]] + jacobian, expected(z)[answered, 0], atol=1e-6, rtol=1e-6
    )
    latents = evaluate.latents(program(RW), bound_model, theta)
    np.testing.assert_allclose(latents[["value", "pe"]], expected(z)[:, 1:3], atol=1e-6)
    taught = bound_model.trials.feedback
    np.testing.assert_allclose(latents["rate"][taught], expected(z)[taught, 3], atol=1e-6)


SPREAD = {
    "tau": (0, 0.7),
    "intercept": (0, 0.1),
    "slope": (0.4, 0.12),  # everyone responds: a slope of zero looks the same as a rate of zero
    "slope_associability": (0.2, 0.08),
    "noise": (-1, 0.3),
}


@pytest.mark.parametrize("variant", [name for name in VARIANTS if name != "initial by category"])
def test_each_variant_recovers_its_parameters(variant):
    blocks, trials = (24, 10) if "initial" in variant else (2, 40) if "response" in variant else (6, 48)
    table, model, task = study(variant, participants=14, blocks=blocks, trials=trials)
    n_options, rng = VARIANTS[variant][1], np.random.default_rng(3)
    schedule = {"probabilities": np.linspace(0.85, 0.15, n_options).tolist(), "reverse_every": 12}
    bound_model = bound_model_of(table, model, task | {"schedule": schedule})
    spreads = np.array([SPREAD.get(slot.parameter, (-0.2, 0.8)) for slot in bound_model.parameters.slots])
    truth = bound_model.parameters.natural(rng.normal(spreads[:, :1], spreads[:, 1:], (len(spreads), 14)))
    sampler = Sampler(chains=2, warmup=120, draws=150, retries=0)
    draws = fit(
        program(RW), simulate_study(program(RW), bound_model, truth, rng), sampler, rng, standard=FOR_MEANS
    ).draws
    values = flat(draws.values)
    low, high = np.quantile(values, [0.025, 0.975], axis=0)
    assert np.mean((low <= truth) & (truth <= high)) > 0.8
    r = {
        slot.name: np.corrcoef(truth[i], values[:, i].mean(axis=0))[0, 1]
        for i, slot in enumerate(bound_model.parameters.slots)
    }
    # How fast attention moves leaves little trace in choices, so there only the intervals are judged.
    assert all(value > 0.6 for name, value in r.items() if (variant, name) != ("dynamic rate", "omega")), r


def test_replay_learns_from_its_own_choices():
    """At a rate of 1 with certain rewards, a learner's second choice has a closed form."""
    table = learning_trials(blocks=300, trials=2).assign(choice=0, outcome=lambda x: x.index % 2)
    bound_model = bound_model_of(table, {"model": RW}, {"options": [0, 1], "reset": "block"})
    theta = bound_model.parameters.theta(np.array([[[1.0] * 3, [2.0] * 3]] * 20))
    chance = np.tile([0.0, 1.0], (len(table), 1))
    [(_, drawn)] = evaluate.simulate(program(RW), bound_model, theta, np.random.default_rng(0), chance)
    np.testing.assert_array_equal(drawn["outcome"], drawn["choice"])
    rates = drawn["choice"].reshape(-1, 2).mean(axis=0)
    np.testing.assert_allclose(rates, [0.5, 1 / (1 + np.exp(-1))], atol=0.012)


def test_curves_have_their_closed_forms():
    curves = learning_curves(program(RW), np.random.default_rng(0))
    weight, choice = (curves[curves["curve"] == name] for name in ("weight", "choice"))
    np.testing.assert_allclose(weight["y"], weight["value"] * (1 - weight["value"]) ** (weight["x"] - 1), atol=1e-7)
    np.testing.assert_allclose(choice["y"], 1 / (1 + np.exp(-choice["value"] * choice["x"])), atol=1e-7)


@pytest.mark.parametrize(("trials", "reverse_every"), [(10, 0), (20, 0), (30, 0), (200, 10), (200, 30), (200, 50)])
def test_accuracy_matches_zhangs_grids(shared, trials, reverse_every):
    schedule = Schedule(probabilities=[0.75, 0.25], reverse_every=reverse_every)
    grid = AccuracyGrid(trials=trials, schedule=schedule, tau=(0, 20), steps=11)
    ours = accuracy_grid(program(RW), grid, (0, 1), np.random.default_rng(0)).round(3)
    theirs = pd.read_csv(shared / "reference/zhang2020/accuracy_grid.tsv.gz", sep="\t").round(3)
    both = ours.merge(theirs, on=["trials", "reverse_every", "alpha", "tau"])
    assert len(both) == 121
    assert np.sqrt(np.mean((both["accuracy_x"] - both["accuracy_y"]) ** 2)) < 0.01


def test_schedules_reverse_and_drift_as_told():
    rng = np.random.default_rng(0)
    regular = draw_schedule(Schedule(probabilities=[0.8, 0.2], reverse_every=3), 1, 7, rng)
    assert regular[0, :, 0].tolist() == [0.8, 0.8, 0.8, 0.2, 0.2, 0.2, 0.8]
    jittered = draw_schedule(Schedule(probabilities=[0.8, 0.2], reverse_every=10, jitter=2), 1, 2000, rng)
    assert set(np.diff(np.flatnonzero(np.diff(jittered[0, :, 0])))) == {8, 9, 10, 11, 12}
    drifting = draw_schedule(Schedule(probabilities=[0.5, 0.4], drift=0.03), 20, 500, rng)
    assert drifting.min() >= 0.2 and drifting.max() <= 0.8
    np.testing.assert_allclose(drifting[:, 0], [[0.5, 0.4]] * 20)
    assert np.diff(drifting, axis=1).std() == pytest.approx(0.03, rel=0.05)


def test_choices_by_name_read_as_those_by_number():
    table = learning_trials()
    by_name = table.assign(choice=table["choice"].map({0: "left", 1: "right"}))
    first, second = (bound_model_of(x, {"model": RW}, {"reset": "block"}) for x in (table, by_name))
    assert second.options == ["left", "right"]
    np.testing.assert_array_equal(first.trials.choice, second.trials.choice)


def test_an_undeclared_code_among_the_outcomes_is_refused():
    table = learning_trials()
    table.loc[2, ["choice", "outcome"]] = 1, 999
    with pytest.raises(InputError, match="row 4, column 'outcome': '999' lies far"):
        bound_model_of(table, {"model": RW}, {})
