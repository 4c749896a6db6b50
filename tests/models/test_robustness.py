import numpy as np
import pandas as pd
import pytest
from modelling import M5, PUNISHMENT, bound_model_of, program, punishment_trials
from scipy import stats
from scipy.special import logsumexp

from latentbold.imaging.inference.covariates import Sample
from latentbold.imaging.inference.uncertainty import reliability
from latentbold.models.checks import folds
from latentbold.models.checks.confusion import confusion
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.checks.sensitivity import draw_prior
from latentbold.models.engine import evaluate
from latentbold.models.sampling.draws import flat
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Sampler
from latentbold.simulate.planning import planned_power


@pytest.mark.parametrize("pooling", ["hierarchical", "individual"])
def test_a_left_out_participant_is_integrated_as_on_a_grid(monkeypatch, pooling):
    model = {"model": "vicarious", "fixed": {"eta": 2, "lambda": 0.7}, "pooling": pooling}
    bound_model, rng, executable = (
        bound_model_of(punishment_trials(6), model, PUNISHMENT),
        np.random.default_rng(0),
        program("vicarious"),
    )
    bound_model = simulate_study(executable, bound_model, np.linspace(0.4, 1.2, 6)[None], rng)
    sampler, refits = Sampler(chains=2, warmup=150, draws=250, retries=0), []
    full = fit(executable, bound_model, sampler, rng).draws
    monkeypatch.setattr(folds, "fit", lambda *x, **y: refits.append(fit(*x, **y)) or refits[-1])
    found = folds.held_out(executable, bound_model, full, np.array([1, 4]), sampler, rng)

    x = np.linspace(-4, 2, 3001)
    theta = bound_model.parameters.theta(bound_model.parameters.natural(np.tile(x[:, None, None], 6)))
    log_lik = evaluate.unit_log_likelihood(executable, bound_model, theta)[:, [1, 4]]
    mu, sigma = (flat(refits[0].draws.mu).ravel(), flat(refits[0].draws.sigma).ravel()) if refits else ([0], [1])
    weights = stats.norm.pdf(x[:, None], mu, sigma).mean(axis=1, keepdims=True) * (x[1] - x[0])
    np.testing.assert_allclose(found["elpd"], logsumexp(log_lik, axis=0, b=weights), atol=0.04)
    assert list(found["subject"]) == ["02", "05"]
    if refits:  # the refit has not seen them
        assert (
            refits[0].draws.component.std(axis=(0, 1))[0, [1, 4]] > 1.5 * full.component.std(axis=(0, 1))[0, [1, 4]]
        ).all()


def test_the_presets_have_their_stated_shapes():
    def typical(priors):
        bound_model = bound_model_of(punishment_trials(), M5, PUNISHMENT, priors)
        mu = draw_prior(bound_model, 20_000, np.random.default_rng(0))[1]
        return bound_model.parameters.natural(bound_model.parameters.basis @ mu)[:, 1, 0] / 12

    assert stats.kstest(typical("default"), "uniform").pvalue > 0.01
    assert np.mean(np.abs(typical("feng2023") - 0.5) > 0.49) == pytest.approx(0.82, abs=0.01)


def test_confusion_and_its_inverse():
    winners = {"a": "aaab", "b": "bbbb"}
    rows = [
        {"simulated": source, "simulation": n, "fitted": name, "looic": 100 - (name == winner), "converged": True}
        for source, own in winners.items()
        for n, winner in enumerate(own)
        for name in "ab"
    ]
    table = confusion(pd.DataFrame(rows))
    assert table[["simulated", "fitted"]].sum(axis=1).tolist() == ["aa", "ab", "ba", "bb"]
    np.testing.assert_allclose(table["share"], [0.75, 0.25, 0, 1])
    np.testing.assert_allclose(table["inverse"], [1, 0.2, 0, 0.8])


def test_reliability_is_the_share_of_true_variance():
    rng = np.random.default_rng(0)
    means = rng.normal(0, 2, 2000)
    tables = [pd.DataFrame({"x": means + rng.normal(size=2000) + rng.normal(0, 5), "age": means}) for _ in range(50)]
    found = reliability([Sample(table, table, {}) for table in tables])
    assert found["covariate"].tolist() == ["x"]
    assert found["reliability"][0] == pytest.approx(0.8, abs=0.01)


def test_power_counts_only_converged_detections_on_the_assumed_side():
    studies = pd.DataFrame({"hdi_low": [0.1, 0.1, -0.1, -0.5], "hdi_high": [0.5, 0.5, 0.5, -0.1]})
    studies = studies.assign(
        converged=[True, False, True, True], truth=0.3, subject=None, participants=9, runs=1, trials=5
    )
    table = planned_power(studies.assign(parameter="alpha", level="b - a", group=None))
    assert table[["power", "unconverged"]].to_numpy().tolist() == [[0.25, 1]]
