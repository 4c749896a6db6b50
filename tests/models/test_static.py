from pathlib import Path

import cmdstanpy
import numpy as np
import oracles
import pandas as pd
import pytest
from modelling import M5, PUNISHMENT, bound_model_of, log_density, named, program, punishment_trials, random_values
from scipy import stats
from scipy.special import log_softmax

from latentbold.core.errors import InputError
from latentbold.models.engine import evaluate
from latentbold.models.engine.geometry import STRETCH_ORIGIN, Geometry
from latentbold.models.engine.program import compiled

PAID = np.array([0, 2, 4, 6])
MODELS = {
    "M1": {"model": "egocentric"},
    "M2": {"model": "impartial", "by": {"delta": "context"}, "fixed": {"eta": 0}},
    "M3": {"model": "impartial", "by": {"eta": "context"}},
    "M4": {"model": "vicarious", "by": {"delta": "context"}, "fixed": {"eta": 0}},
    "M5": M5,
}


def utility(name, row, p):
    kept, left = 6 - PAID, row.dictator - 2 * PAID
    if name == "M1":
        return kept - p["alpha"] * (abs(left - kept) + abs(row.recipient - kept))
    delta, eta = (p.get(f"{x}[{row.context}]", p.get(x)) for x in ("delta", "eta"))
    gap = left - row.recipient - eta
    return kept - delta * (abs(gap) if name in ("M2", "M3") else np.maximum(gap, 0))


def mild_values(bound_model, seed):
    return random_values(bound_model, np.random.default_rng(seed)) / 4


@pytest.mark.parametrize("name", MODELS)
def test_likelihood_follows_the_papers_equations(name):
    trials = punishment_trials()
    bound_model = bound_model_of(trials, MODELS[name], PUNISHMENT)
    values = mild_values(bound_model, 1)
    expected = []
    for row in trials.itertuples():
        p = named(bound_model, values, row.subject)
        expected.append(log_softmax(p["lambda"] * utility(name, row, p))[row.choice // 2])
    theta = bound_model.parameters.theta(values[None])
    found, cells = evaluate.log_likelihood(program("vicarious"), bound_model, theta, np.arange(len(trials)))
    assert found.shape[1] < len(trials)
    np.testing.assert_allclose(found[0, cells.of_trial], expected, rtol=1e-6, atol=1e-6)


def test_log_density_equals_the_plain_programs_in_any_coordinates():
    trials, rng = punishment_trials(5, 2).drop(index=[3, 50, 51]), np.random.default_rng(2)
    bound_model = bound_model_of(trials.reset_index(drop=True), M5, PUNISHMENT, "feng2023")
    source = Path(oracles.__file__).with_name("punishment.stan").read_text()
    plain = cmdstanpy.CmdStanModel(exe_file=compiled(source))
    warp = np.stack([rng.normal(0, 0.2, (4, 5)), rng.uniform(0.6, 1, (4, 5)), rng.uniform(-0.3, 0.3, (4, 5))])
    geometry = Geometry(rng.uniform(0, 9, (4, 5)), rng.normal(size=(4, 5)), warp, np.array([0, 0.1, 0, 0.05]))

    def raw_of(z, mu, sigma):
        u, spread = z.reshape(4, 5), (sigma**-2 + geometry.information) ** -0.5
        b = spread * (warp[0] + warp[1] * u + warp[2] * np.hypot(1, u) + spread * (mu / sigma**2 + geometry.pull))
        b += geometry.stretch[:, None] * (b - STRETCH_ORIGIN) ** 3
        return ((b - mu) / sigma).ravel()

    gaps = []
    for _ in range(4):
        z, mu, sigma = rng.normal(size=20), rng.normal(-1.5, 0.2, (4, 1)), rng.uniform(0.1, 0.4, (4, 1))
        steps = [raw_of(z + step, mu, sigma) - raw_of(z - step, mu, sigma) for step in 1e-6 * np.eye(20)]
        point = {"mu": mu[:, 0], "sigma": sigma[:, 0]}
        theirs = plain.log_prob(
            point | {"raw": raw_of(z, mu, sigma).reshape(4, 5)}, oracles.punishment_data(trials), sig_figs=15
        )
        ours, _ = log_density(bound_model, point | {"z": z}, geometry)
        component = mu + sigma * raw_of(z, mu, sigma).reshape(4, 5)
        np.testing.assert_allclose(geometry.coordinates(component[None], mu, sigma).ravel(), z, atol=1e-8)
        gaps.append(ours - theirs["lp__"][0] - np.linalg.slogdet(np.array(steps) / 2e-6)[1])
    assert np.ptp(gaps) < 1e-6


def test_default_prior_couples_levels_and_gives_each_group_its_mean():
    trials = punishment_trials(6).assign(age=lambda x: np.where(x["subject"] < "04", "older", "young"))
    bound_model, rng = bound_model_of(trials, M5 | {"groups": "age"}, PUNISHMENT), np.random.default_rng(3)
    parameters, gaps = bound_model.parameters, []
    for _ in range(3):
        z, mu, sigma = rng.normal(size=(4, 6)), rng.normal(-1, 0.2, (4, 2)), rng.uniform(0.1, 0.4, 4)
        shared, shift = (mu[i, parameters.group_of] + sigma[i] * z[i] for i in (1, 2))
        probit = mu[:, parameters.group_of] + sigma[:, None] * z
        probit[1:3] = shared + parameters.basis[1:3, 2:3] * shift
        theta = parameters.theta(parameters.natural(probit)[None])
        expected = evaluate.unit_log_likelihood(program("vicarious"), bound_model, theta).sum()
        expected += sum(stats.norm.logpdf(x).sum() for x in (z, parameters.basis @ mu, sigma)) + np.log(sigma).sum()
        gaps.append(log_density(bound_model, {"z": z.ravel(), "mu": mu.ravel(), "sigma": sigma})[0] - expected)
    np.testing.assert_allclose(np.abs(parameters.basis[1:3, 2]), 0.5**0.5)
    assert np.ptp(gaps) < 1e-3  # the likelihood passes through text with 8 digits


def test_task_may_come_from_columns():
    trials = punishment_trials()
    given = bound_model_of(trials, M5, PUNISHMENT)
    columns = trials.assign(purse=6, ratio=2, none=0, low=2, mid=4, high=6)
    task = {"options": ["none", "low", "mid", "high"], "endowment": "purse", "impact": "ratio"}
    theta = given.parameters.theta(mild_values(given, 4)[None])
    found = [
        evaluate.unit_log_likelihood(program("vicarious"), x, theta) for x in (given, bound_model_of(columns, M5, task))
    ]
    np.testing.assert_array_equal(*found)


def test_missed_trials_count_the_same_as_absent_rows_and_keep_their_offers_latents():
    trials = punishment_trials().astype({"choice": float})
    trials.loc[[0, 7, 90], "choice"] = np.nan
    blank, absent = (bound_model_of(x, M5, PUNISHMENT) for x in (trials, trials.dropna().reset_index(drop=True)))
    values = mild_values(blank, 5)
    theta = blank.parameters.theta(values[None])
    np.testing.assert_array_equal(
        *(evaluate.unit_log_likelihood(program("vicarious"), x, theta) for x in (blank, absent))
    )
    latents = evaluate.latents(program("vicarious"), blank, theta)
    for row, (chosen, aversion) in zip(trials.itertuples(), latents.to_numpy(), strict=True):
        expected = utility("M5", row, named(blank, values, row.subject))
        assert aversion == pytest.approx(6 - expected[0], abs=1e-6)
        assert (
            np.isnan(chosen)
            if np.isnan(row.choice)
            else chosen == pytest.approx(expected[int(row.choice) // 2], abs=1e-6)
        )


def test_simulated_choices_have_the_models_probabilities():
    trials = punishment_trials(3)
    bound_model = bound_model_of(trials, M5, PUNISHMENT)
    values = mild_values(bound_model, 6) / 2
    theta = np.repeat(bound_model.parameters.theta(values[None]), 2000, axis=0)
    [(rows, drawn)] = evaluate.simulate(program("vicarious"), bound_model, theta, np.random.default_rng(0))
    for row, choices in zip(trials.iloc[rows].itertuples(), drawn["choice"].T, strict=True):
        p = named(bound_model, values, row.subject)
        expected = np.exp(log_softmax(p["lambda"] * utility("M5", row, p)))
        np.testing.assert_allclose(np.bincount(choices, minlength=4) / 2000, expected, atol=0.05)


@pytest.mark.parametrize(
    ("change", "model", "task", "message"),
    [
        ({}, {"model": "vicarous"}, {}, "Did you mean 'vicarious'"),
        ({}, {"by": {"etta": "context"}}, {}, "Did you mean 'eta'"),
        ({}, {"by": {"eta": "contxt"}}, {}, "Did you mean 'context'"),
        ({}, {"fixed": {"eta": 0}}, {}, "both `fixed` and `by`"),
        ({}, {"by": {"eta": "subject"}}, {}, "groups: subject"),
        ({}, {"groups": "context"}, {}, "differs from this participant's first row"),
        ({}, {}, {"endowment": None}, "task.endowment"),
        ({"choice": 999}, {}, {}, "row 7, column 'choice': '999' is none of the options"),
        ({"choice": -1}, {}, {"options": None}, "row 7, column 'choice': '-1' may be an option, a typo"),
        ({"dictator": np.nan}, {}, {}, "row 7, column 'dictator': a blank"),
        ({"context": np.nan}, {}, {}, "row 7, column 'context'"),
    ],
)
def test_mistakes_are_named(change, model, task, message):
    trials = punishment_trials().astype({"dictator": float})
    for name, value in change.items():
        trials.loc[5, name] = value
    with pytest.raises(InputError, match=message):
        bound_model_of(trials, M5 | model, PUNISHMENT | task)


def test_a_parameter_varies_by_two_factors_within_other_bounds():
    model = {"model": "vicarious", "by": {"lambda": ["context", "run"]}, "bounds": {"lambda": [0, 30]}}
    slots = pd.DataFrame(bound_model_of(punishment_trials(runs=2), model, PUNISHMENT).parameters.slots)[2:]
    assert list(slots["level"]) == ["unidentified,1", "unidentified,2", "identified,1", "identified,2"]
    assert set(slots["high"]) == {30}
