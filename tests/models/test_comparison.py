import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import special, stats

from latentbold.core.errors import InputError
from latentbold.models.checks.comparison import rank
from latentbold.models.checks.psis import criteria


def test_loo_of_a_normal_mean_equals_the_exact_one():
    rng = np.random.default_rng(0)
    y = rng.normal(size=30)
    log_lik = stats.norm.logpdf(y, rng.normal(y.mean(), 30**-0.5, (20_000, 1)))
    exact = stats.norm.logpdf(y, (y.sum() - y) / 29, np.sqrt(1 + 1 / 29))
    found = criteria(np.column_stack([log_lik, np.full(20_000, np.log(0.5))]))
    np.testing.assert_allclose(found["elpd_loo"], [*exact, np.log(0.5)], atol=0.01)
    np.testing.assert_allclose(found["elpd_waic"], [*exact, np.log(0.5)], atol=0.01)
    assert found["pareto_k"].max() < 0.5


@pytest.mark.parametrize("draws", [200, 1000, 6000])
def test_smoothing_equals_arvizs(draws):
    rng = np.random.default_rng(draws)
    log_lik = -np.exp(rng.normal(size=(draws, 120))) * np.geomspace(0.2, 60, 120)
    log_lik[:, ::2] = rng.normal(size=(draws, 60)) * np.geomspace(0.3, 30, 60) - 900
    with np.errstate(all="ignore"):
        log_weights, k = array_stats.psislw(log_lik.T.copy())
    found = criteria(log_lik)
    loo = special.logsumexp(log_lik.T + log_weights, axis=1)
    # Where nearly all weights underflow, ArviZ has no answer, and ours must be marked as unreliable.
    known = np.isfinite(loo)
    assert known.sum() > 110 and np.isfinite(found["elpd_loo"]).all() and not (found["pareto_k"][~known] <= 0.7).any()
    np.testing.assert_allclose(found["elpd_loo"][known], loo[known], rtol=1e-8)
    np.testing.assert_allclose(found["pareto_k"][known], k[known], rtol=1e-6, atol=1e-8)


def test_weights_tied_at_their_maximum_are_still_applied():
    found = criteria(np.log(np.repeat([[0.1], [0.9]], 500, axis=0)))
    assert found["elpd_loo"][0] == pytest.approx(np.log(2 / (1 / 0.1 + 1 / 0.9)))


def scores(chances):
    table = pd.DataFrame({"subject": "1", "row": range(len(chances)), "p_loo": 0.0, "pareto_k": 0.1})
    table["elpd_loo"] = table["elpd_waic"] = np.log(chances)
    return pd.concat([table.assign(unit="trial"), table.assign(unit="subject")], ignore_index=True)


def test_weights_have_their_closed_forms():
    # Stacking maximises 3 log(0.2 + 0.6 w) + 2 log(0.8 - 0.6 w), at w = 2/3.
    ranking = rank({"b": scores([0.2, 0.2, 0.2, 0.8, 0.8]), "a": scores([0.8, 0.8, 0.8, 0.2, 0.2])})[:2]
    assert ranking["model"].tolist() == ["a", "b"]
    np.testing.assert_allclose(ranking["looic_difference"], [0, 2 * np.log(4)])
    np.testing.assert_allclose(ranking["looic_weight"], [0.8, 0.2])
    np.testing.assert_allclose(ranking["stacking_weight"], [2 / 3, 1 / 3], atol=1e-3)


def test_models_of_different_trials_are_not_compared():
    with pytest.raises(InputError, match="different trials"):
        rank({"a": scores([0.5, 0.5]), "b": scores([0.5, 0.5, 0.5])})
