"""Logistic mixed models, WAIC, mediation and time courses on seeded data, against peers and plain formulas."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from mixed_studies import fit, study
from numpy.testing import assert_allclose
from scipy import linalg, optimize, special, stats
from statsmodels.tools.numdiff import approx_hess

from latentbold.models.checks.psis import criteria
from latentbold.timecourse.effects import lag_effects
from latentbold.timecourse.run import Run
from latentbold.traits.mediation import mediation


def laplace_deviance(hits, offset, loadings):
    """As glmer defines it, where the log odds are `offset + loadings @ u` and u is standard normal."""
    u = np.zeros(loadings.shape[1])
    for _ in range(50):
        chance = special.expit(offset + loadings @ u)
        curvature = loadings.T * (chance * (1 - chance)) @ loadings + np.eye(len(u))
        step = np.linalg.solve(curvature, loadings.T @ (hits - chance) - u)
        if np.abs(step).max() < 1e-12:
            break
        u += step
    return -2 * np.log(np.where(hits, chance, 1 - chance)).sum() + u @ u + np.linalg.slogdet(curvature)[1]


def plain_logistic(hits, fixed, loadings, start):
    """The deviance, the coefficients, their errors, and the parameters of `loadings`."""
    count = fixed.shape[1]

    def deviance(point):
        return laplace_deviance(hits, fixed @ point[:count], loadings(*point[count:]))

    best = optimize.minimize(deviance, [*np.zeros(count), *start], jac="3-point")
    errors = np.sqrt(np.diag(2 * linalg.inv(approx_hess(best.x, deviance))))
    return best.fun, best.x[:count], errors[:count], best.x[count:]


@pytest.mark.parametrize("random", ["(1 + x | subject)", "(1 | subject) + (1 | item)"])
def test_logistic_mixed_model_equals_a_plain_laplace_fit(random):
    table = study(seed=1, people=14, items=16).sample(frac=0.85, random_state=0)
    table["x"] -= 3
    hits, x = table["hit"].to_numpy(), table["x"].to_numpy()[:, None]
    people, items = (pd.get_dummies(table[name]).to_numpy(float) for name in ("subject", "item"))
    fixed = np.column_stack([np.ones(len(table)), x, table["a"] == "q"])

    def correlated(intercept, slope, r):
        r = np.tanh(r)
        return np.hstack([people * (intercept + slope * r * x), people * slope * np.sqrt(1 - r**2) * x])

    def crossed(person, item):
        return np.hstack([people * person, items * item])

    model = (crossed, [1, 1]) if "item" in random else (correlated, [1, 1, 0])
    deviance, estimates, errors, spreads = plain_logistic(hits, fixed, *model)
    without_a = plain_logistic(hits, fixed[:, :2], *model)[0]

    ours = fit(f"hit ~ x + a + {random}", table, coding="treatment")
    assert ours["fit"]["loglik"][0] == pytest.approx(-deviance / 2, abs=1e-5)
    assert_allclose(ours["estimates"]["estimate"], estimates, atol=1e-4)
    assert_allclose(ours["estimates"]["se"], errors, rtol=1e-3)
    assert_allclose(ours["random"].query("statistic == 'sd'")["estimate"], np.abs(spreads[:2]), atol=1e-3)
    assert ours["tests"].set_index("term")["chisq"]["a"] == pytest.approx(without_a - deviance, abs=1e-4)


def test_waic_of_a_normal_mean_has_its_closed_form():
    y = np.random.default_rng(0).normal(size=8)
    variance, distance = 1 / len(y), y - y.mean()
    # Evenly spaced quantiles of the posterior leave almost no Monte Carlo error.
    draws = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000, y.mean(), np.sqrt(variance))
    predictive = stats.norm.logpdf(distance, scale=np.sqrt(1 + variance))
    penalty = variance * distance**2 + variance**2 / 2
    assert_allclose(criteria(stats.norm.logpdf(y, draws[:, None]))["elpd_waic"], predictive - penalty, atol=1e-4)


def test_mediation_intervals_equal_scipys_bootstrap():
    x, m, y = np.random.default_rng(0).normal(size=(3, 40))
    m += 0.5 * x
    y += 0.6 * m + 0.2 * x

    def effects(x, m, y, axis):
        """From the covariances, by the textbook's formulas for one and two predictors."""
        x, m, y = (values - values.mean(axis, keepdims=True) for values in (x, m, y))
        xx, xm, xy, mm, my = ((a * b).sum(axis) for a, b in ((x, x), (x, m), (x, y), (m, m), (m, y)))
        a, b, total = xm / xx, (xx * my - xm * xy) / (xx * mm - xm**2), xy / xx
        return np.array([a, b, a * b, total - a * b, total])

    peer = stats.bootstrap((x, m, y), effects, paired=True, method="percentile", n_resamples=40_000, rng=1)
    values = pd.DataFrame({"x": x, "m": m, "y": y})
    ours = mediation(values, "x", "m", "y", np.random.default_rng(2), samples=40_000)
    assert_allclose(ours["estimate"], effects(x, m, y, -1))
    assert_allclose(ours["se"], peer.standard_error, rtol=0.02)
    # Two such bootstraps differ in a limit by about 0.02 standard errors.
    gaps = (ours[["ci_low", "ci_high"]].to_numpy().T - peer.confidence_interval) / peer.standard_error
    assert np.abs(gaps).max() < 0.08


def test_time_course_effects_equal_statsmodels_at_each_lag():
    rng, times = np.random.default_rng(0), np.arange(0.0, 600, 2)

    def wave(seconds):
        """Slow enough for a spline through the scans to follow it."""
        return np.sin(seconds / 9) + np.cos(seconds / 14)

    trials = [(np.sort(rng.uniform(10, 570, 30)), *rng.normal(size=(2, 30))) for _ in range(3)]
    ours = lag_effects([Run(str(k), times, wave(times), *own) for k, own in enumerate(trials)], duration=8)
    assert_allclose(ours.lags, np.linspace(0, 8, 41))
    for betas, (onsets, observed, expected) in zip(ours.betas, trials, strict=True):
        predictors = sm.add_constant(stats.zscore(np.column_stack([observed, expected])))
        theirs = [sm.OLS(stats.zscore(wave(onsets + lag)), predictors).fit().params[1:] for lag in ours.lags]
        assert_allclose(betas.T, theirs, atol=1e-5)
