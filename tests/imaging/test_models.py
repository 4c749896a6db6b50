"""Contrasts, collinearity and the fit, against closed forms and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats.outliers_influence import variance_inflation_factor

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.imaging.glm.contrasts import parse_contrast
from latentbold.imaging.glm.design import contrast_weights, run_design, task_regressors, variance_inflation
from latentbold.imaging.glm.first_level import fit_glm
from latentbold.imaging.runs.timing import Condition, Timing

TIMING = Timing.spm(60, 2)


def test_contrast_language():
    assert parse_contrast("(a[X ]:m + a[y]:winner.pe) / 2 - 1e-1 * b - -c") == {
        **{"a[x]:m": 0.5, "a[y]:winner.pe": 0.5, "b": -0.1, "c": 1}
    }
    assert parse_contrast("a[non-social, 1.0] + b - b") == {"a[non-social,1]": 1}


@pytest.mark.parametrize("text", ["a * b", "a + 1", "a - a", "1 / a", "a / 0", "print(a)", "a -", "", "a ** 2", "'a'"])
def test_what_is_not_a_contrast(text):
    with pytest.raises(InputError, match="is not a contrast"):
        parse_contrast(text)


def test_misspelt_term_is_a_config_error():
    glm = {"events": {"split": {"by": "context", "modulators": ["inequity"]}}, "contrasts": {"c": "split[a]:inequty"}}
    with pytest.raises(InputError, match=r"Did you mean 'split\[a\]:inequity'"):
        parse_study({"imaging": {"glms": {"m": glm}}})


@given(st.floats(-1e3, 1e3), st.booleans())
def test_modulators_are_centred(offset, swap):
    """Neither a modulator's zero point nor the modulators' order changes the design."""
    x, y = np.random.default_rng(0).normal(size=(2, 10))
    changed = {"y": y + x, "x": x + offset} if swap else {"x": x + offset, "y": y + x}
    one, other = (
        task_regressors([Condition("c", np.arange(10) * 11.0, np.ones(10), modulators)], TIMING)
        for modulators in ({"x": x, "y": y + x}, changed)
    )
    assert_allclose(one, other[one.columns], atol=1e-9)


def design_with(*names):
    rng = np.random.default_rng(len(names))
    return run_design(pd.DataFrame({name: rng.normal(size=60) for name in names}), None, TIMING, 128)


def test_contrasts_are_averaged_over_the_runs_that_can_estimate_them():
    both, only_a, only_b = design_with("a", "b"), design_with("a"), design_with("b")
    difference = {"a": 1, "b": -1}

    def weights(*designs):
        return [list(run[:-1]) for run in contrast_weights(designs, difference)]

    assert weights(both, only_a, both) == [[0.5, -0.5], [0], [0.5, -0.5]]
    assert weights(only_a, only_b, only_a) == [[0.5], [-1], [0.5]]
    assert contrast_weights([only_a, only_a], difference) is None
    twins = run_design(both.matrix[["a"]].assign(b=both.matrix.a), None, TIMING, 128)
    assert weights(twins, both) == [[0, 0], [1, -1]]


def test_variance_inflation():
    x = np.random.default_rng(0).normal(size=(60, 3)).cumsum(axis=1)
    design = run_design(pd.DataFrame(x, columns=list("abc")), None, TIMING, 40)
    full = np.hstack([design.matrix.to_numpy()[:, :3], np.ones((60, 1))])
    expected = [variance_inflation_factor(design.filtered(full), column) for column in range(3)]
    assert_allclose(variance_inflation(design), expected)


def test_t_and_f_against_statsmodels(dataset):
    """With tiny and repeated confounds, which must not upset the rank."""
    confounds = dataset.confounds()
    dataset.add(confounds=confounds.assign(tiny=confounds.rot_x**2 * 1e-4, again=confounds.trans_x))
    participant = dataset.load({"by": "kind"}, confounds=["motion", "tiny", "again"], high_pass=60)
    series, (design,) = participant.read(6), participant.designs("m")
    fit = fit_glm(series, [design], ar1=False)
    columns = design.matrix.drop(columns="again")
    oracle = sm.OLS(series.runs[0][:, 7].astype(float), np.hstack([columns / columns.abs().max(), design.drift])).fit()
    rows = [contrast_weights([design], {term: 1}) for term in design.task]
    assert fit.df == oracle.df_resid
    assert fit.t(rows[0])[7] == pytest.approx(oracle.tvalues[0], rel=1e-4)
    assert fit.f(rows)[0][7] == pytest.approx(oracle.f_test(np.eye(len(oracle.params))[:2]).fvalue, rel=1e-4)
