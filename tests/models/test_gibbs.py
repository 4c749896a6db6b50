"""The sampler that updates each participant alone."""

import logging
from dataclasses import replace

import numpy as np
import pytest
import xarray as xr
from arviz_stats.base import array_stats
from modelling import bound_model_of, learning_trials, program
from scipy import stats

from latentbold.core import progress
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.sampling.draws import flat, write_draws
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Sampler

RW = "rescorla_wagner"
TASK = {"reset": ["block"], "schedule": {"probabilities": [0.8, 0.2]}}
SHORT = Sampler(chains=2, warmup=150, draws=200, retries=0)


def learners(model, table, task=TASK):
    bound_model, rng = bound_model_of(table, {"model": RW} | model, task), np.random.default_rng(0)
    parameters = bound_model.parameters
    truth = parameters.natural(rng.normal(-0.4, 0.4, (len(parameters.slots), parameters.n_units)))
    return simulate_study(program(RW), bound_model, truth, rng)


def run(bound_model, sampler=SHORT, seed=0):
    return fit(program(RW), bound_model, sampler, np.random.default_rng(seed))


def with_groups(table):
    return table.assign(age=np.where(table["subject"] < "s2", "older", "young"))


def test_without_information_the_draws_follow_the_prior():
    """The first trial of a block says nothing, which leaves the funnel that each move of the population must cross."""
    table = with_groups(learning_trials(5, blocks=6, trials=1, seed=1))
    task = TASK | {"options": [0, 1], "outcomes": [0, 1]}
    bound_model = bound_model_of(table, {"model": RW, "by": {"alpha": "agent"}, "groups": "age"}, task)
    found = run(bound_model, Sampler(draws=4000, retries=0))
    assert (found.diagnostics["algorithm"], found.diagnostics["converged"]) == ("gibbs", True)
    draws, parameters = found.draws, bound_model.parameters
    mean, sd = parameters.population(draws.mu, draws.sigma)
    normals = parameters.basis @ draws.mu, (draws.component - mean) / sd[..., None]
    uniforms = [*(stats.norm.cdf(x).reshape(4, 4000, -1) for x in normals), stats.halfnorm.cdf(draws.sigma)]
    by_quantity = np.concatenate(uniforms, axis=2).transpose(2, 0, 1)
    for share in (0.01, 0.1, 0.5, 0.9, 0.99):
        is_below = (by_quantity < share).astype(float)
        assert np.abs((is_below.mean(axis=(1, 2)) - share) / array_stats.mcse(is_below)).max() < 4


def test_both_algorithms_agree_with_levels_and_groups():
    bound_model = learners({"by": {"alpha": "agent"}, "groups": "age"}, with_groups(learning_trials(6, trials=15)))
    samplers = Sampler(retries=0), Sampler(algorithm="nuts", warmup=400, adapt_delta=0.95, retries=0)
    ours, stans = (run(bound_model, sampler).draws.quantities for sampler in samplers)
    for method, summary in (("mean", np.mean), ("sd", np.std)):
        error = np.hypot(array_stats.mcse(ours, method=method), array_stats.mcse(stans, method=method))
        assert np.abs((summary(ours, axis=(1, 2)) - summary(stans, axis=(1, 2))) / error).max() < 4


def test_outcomes_in_large_units_give_the_same_rates():
    small = learners({"pooling": "pooled"}, learning_trials(4, trials=40))
    columns = small.trials.columns * 1e4
    large = bound_model_of(small.table.assign(outcome=small.table["outcome"] * 1e4), small.candidate.model, TASK)
    large = replace(large, trials=replace(large.trials, choice=small.trials.choice, columns=columns))
    in_small, in_large = (flat(run(x, Sampler(retries=0)).draws.values)[..., 0] for x in (small, large))
    # The prior of tau is flat in both units, and its bound is far away.
    np.testing.assert_allclose(in_large.mean(axis=0) * [1, 1e4], in_small.mean(axis=0), rtol=0.03)


def test_many_numbers_per_participant_go_to_nuts():
    table = learning_trials(4, blocks=16, trials=10).assign(cue=lambda x: "c" + x["block"].astype(str))
    found = run(learners({"by": {"alpha": "cue"}}, table))
    assert found.diagnostics["algorithm"] == "nuts"
    assert found.diagnostics["max_rhat"] < 1.1


def test_both_algorithms_write_the_same_variables(tmp_path):
    bound_model, layouts = learners({}, learning_trials()), []
    for algorithm in ("auto", "nuts"):
        found = run(bound_model, SHORT.model_copy(update={"algorithm": algorithm}))
        write_draws(found.draws, tmp_path / f"{algorithm}.nc", {"problem": ""})
        tree = xr.load_datatree(tmp_path / f"{algorithm}.nc")
        layouts.append({(node.name, name): (x.sizes, x.dtype) for node in tree.leaves for name, x in node.items()})
    assert layouts[0] == layouts[1]
    assert ("sample_stats", "diverging") in layouts[0]


@pytest.mark.parametrize("algorithm", ["auto", "nuts"])
def test_a_long_fit_tells_how_far_it_has_come(algorithm, monkeypatch, caplog):
    monkeypatch.setattr(progress, "FIRST_REPORT", 0)
    monkeypatch.setattr(progress, "LATER_REPORTS", 0)
    monkeypatch.setattr(progress.LOGGER, "handlers", [caplog.handler])
    monkeypatch.setattr(progress.LOGGER, "propagate", False)
    with caplog.at_level(logging.INFO):
        run(learners({}, learning_trials()), SHORT.model_copy(update={"algorithm": algorithm}))
    assert any(text.startswith("warm-up, round 1: ") for text in caplog.messages)
    assert "sampling: 50% done, about 1 s left" in caplog.messages
