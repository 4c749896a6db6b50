import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from mixed_studies import fit, study
from scipy import optimize, stats

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import read_result
from latentbold.mixed.fitting.linear import LinearModel
from latentbold.mixed.fitting.logistic import LogisticModel
from latentbold.mixed.formula import parse_formula, term_label
from latentbold.mixed.matrix import model_matrix
from latentbold.mixed.model_data import build_model_data
from latentbold.stages.mixed.findings import sections


@pytest.fixture(scope="module")
def feng(shared):
    raw = pd.read_csv(shared / "data/feng2023/all_data.csv")
    context = pd.Categorical.from_codes(raw["cond"] - 1, ["unidentified", "identified"])
    return raw.assign(subject=raw["subid"], inequity=raw["xd"] - raw["xv"], context=context)


# From R 4.5: colnames(model.matrix(~ ..., expand.grid(a = factor(1:2), b = factor(1:3), x = 1:3, z = c(1, 5))))
@pytest.mark.parametrize(
    ("terms", "columns"),
    {
        "a*b": "(Intercept) a2 b2 b3 a2:b2 a2:b3",
        "a:b+x": "(Intercept) x a1:b1 a2:b1 a1:b2 a2:b2 a1:b3 a2:b3",
        "0+a*b": "a1 a2 b2 b3 a2:b2 a2:b3",
        "x:a": "(Intercept) x:a1 x:a2",
        "a/x": "(Intercept) a2 a1:x a2:x",
        "0+x+a": "x a1 a2",
        "0+x:a+b": "b1 b2 b3 x:a1 x:a2",
        "(a+b+x)^2": "(Intercept) a2 b2 b3 x a2:b2 a2:b3 a2:x b2:x b3:x",
        "a*b*x-a:b:x": "(Intercept) a2 b2 b3 x a2:b2 a2:b3 a2:x b2:x b3:x",
        "x*a-1": "x a1 a2 x:a2",
        "a+a:b": "(Intercept) a2 a1:b2 a2:b2 a1:b3 a2:b3",
        "x:z+x:a": "(Intercept) x:z x:a2",
        "b:a+a+b": "(Intercept) a2 b2 b3 b2:a2 b3:a2",
        "a/b/x": "(Intercept) a2 a1:b2 a2:b2 a1:b3 a2:b3 a1:b1:x a2:b1:x a1:b2:x a2:b2:x a1:b3:x a2:b3:x",
    }.items(),
)
def test_columns_are_those_of_r(terms, columns):
    frame = pd.DataFrame({"a": pd.Categorical(list("121")), "b": pd.Categorical(list("123")), "x": 2.0, "z": 3.0})
    names = model_matrix(parse_formula(f"y ~ {terms} + (1 | g)").fixed, frame, "treatment").names
    assert " ".join(names).replace("[", "").replace("]", "") == columns


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("(x || g)", ["(Intercept) | g", "x | g"]),
        ("(0 + x || g)", ["x | g"]),
        ("(x - 1 | g)", ["x | g"]),
        ("(1 | g/h)", ["(Intercept) | g", "(Intercept) | g:h"]),
        ("(winner.pe | `my group`)", ["(Intercept) + winner.pe | my group"]),
    ],
)
def test_random_terms_expand_as_in_lme4(written, meant):
    parts = parse_formula(f"y ~ x + {written}").random
    assert [f"{' + '.join(map(term_label, part.terms))} | {term_label(part.group)}" for part in parts] == meant


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ x", "no random term"),
        ("y ~ x + 1 | subject", "found '\\|'"),
        ("y ~ x + (1 | subject", "expected"),
        ("y ~ x * (1 | subject)", "must stand alone"),
        ("y ~ x^2 + (1 | subject)", "write I"),
        ("y ~ poly(x, 2) + (1 | subject)", "not supported"),
        ("y ~ I(open('f')) + (1 | subject)", "unknown function 'open'"),
        ("y ~ x + (1 | subject) + (x | subject)", "same effect"),
        ("y ~ x + (1 | subjekt)", "Did you mean 'subject'"),
        ("y ~ x + I(2 * x) + (1 | subject)", "cannot be estimated"),
        ("y ~ I(2 * y) + (1 | subject)", "exactly"),
        ("y ~ log(x - 3) + (1 | subject)", "not a finite number"),
        ("y ~ I(x > 99) + (1 | subject)", "only one value"),
        ("y ~ x + (a | subject:item)", "need more than"),
        ("b ~ x + (1 | subject)", "exactly two"),
        ("I(x > 3) ~ x + (1 | subject)", "separate"),
        ("I(hit * (a == 'p')) ~ a + (1 | subject)", "separate"),
    ],
)
def test_mistakes_are_named(formula, message):
    with pytest.raises(InputError, match=message):
        fit(formula, study())


@given(st.lists(st.sampled_from([*"xa()|+-*:/^01~ `", "||", "I(", "log(", "(1|subject)"]), max_size=12))
def test_any_text_parses_or_is_refused(tokens):
    try:
        assert parse_formula("y ~ (1 | item) + " + "".join(tokens)).random
    except InputError as error:
        assert "formula" in str(error)


def test_a_word_among_numbers_does_not_make_a_factor():
    table = study().astype({"item": str})
    table.loc[5, "item"] = "none"
    with pytest.raises(InputError, match="row 5, column 'item': 'none'"):
        fit("y ~ item + (1 | subject)", table)


def test_too_many_crossed_effects_are_refused():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"y": rng.normal(size=20000), "subject": rng.integers(3000, size=20000)})
    with pytest.raises(InputError, match="too large"):
        fit("y ~ 1 + (1 | subject) + (1 | item)", table.assign(item=rng.integers(3000, size=20000)))


@pytest.mark.parametrize("random", ["(1 + inequity:context | subject)", "(1 + inequity * context | subject)"])
def test_feng_reaches_the_optimum(feng, shared, random):
    reference = pd.read_csv(shared / "reference/feng2023/mixed_tests.tsv", sep="\t").query("random == @random")
    tables = fit(f"choice ~ inequity * context + {random}", feng, coding="treatment")
    assert list(tables["tests"]["term"]) == list(reference["term"])
    np.testing.assert_allclose(tables["tests"]["chisq"], reference["chisq"], atol=1e-3)
    np.testing.assert_allclose(tables["tests"]["p"], reference["p"], rtol=1e-3)
    assert tables["fit"]["loglik"][0] == pytest.approx(reference["loglik_full"].iloc[0], abs=1e-3)
    assert tables["fit"]["singular"][0]


# lme4 2.0.6: m <- lmer(formula, d, control = lmerControl("bobyqa")); logLik(refitML(m)); coef(summary(m)); VarCorr(m)
@pytest.mark.parametrize(
    ("random", "loglik", "estimate", "se", "spread"),
    [
        (
            "(1 + inequity || subject) + (1 | trial) + (1 | subject:context)",
            -2985.2210,
            [-0.173749, 0.234265, -0.031361, 0.050462],
            [0.071201, 0.025028, 0.097868, 0.008870],
            [0, 0.12589, 0.15864, 0.26790, 0.92987],
        ),
        (
            "(0 + inequity | subject) + (1 + context | trial)",
            -3015.2171,
            [-0.166845, 0.233920, -0.022960, 0.049317],
            [0.050464, 0.025393, 0.075258, 0.009410],
            [0.12758, 0.15975, 0.28802, -0.44564, 0.94996],
        ),
    ],
)
def test_crossed_and_nested_terms_match_lmer(feng, random, loglik, estimate, se, spread):
    tables = fit(f"choice ~ inequity * context + {random}", feng, coding="treatment")
    assert tables["fit"]["loglik"][0] == pytest.approx(loglik, abs=1e-3)
    np.testing.assert_allclose(tables["estimates"][["estimate", "se"]].T, [estimate, se], atol=1e-5)
    np.testing.assert_allclose(tables["random"]["estimate"], spread, atol=1e-4)


# lme4 2.0.6, without ID 201: m <- glmer(formula, d, binomial, control = glmerControl("bobyqa", calc.derivs = TRUE));
# logLik(m); coef(summary(m)); and for each term twice the gain in logLik over a fit without its columns of X.
@pytest.mark.parametrize(
    ("formula", "loglik", "chisq", "estimate", "se"),
    [
        (
            "choice ~ agent * group + (1 + agent | subject)",
            -11028.3799,
            [13.6375, 24.7476, 2.4508],
            [1.88557, -0.34619, -0.40332, -0.97867, 0.21832, 0.19315],
            [0.13475, 0.10464, 0.11731, 0.18707, 0.14070, 0.15905],
        ),
        (
            "choice ~ agent + trialno + (1 + trialno | subject)",
            -10755.4514,
            [37.4804, 79.3686],
            [0.47376, -0.15918, -0.25094, 0.13077],
            [0.06113, 0.04153, 0.04130, 0.01341],
        ),
        (
            "choice ~ agent + (1 | subject/agent) + (1 | trialno)",
            -10765.6343,
            [15.4102],
            [1.41646, -0.21187, -0.28834],
            [0.14233, 0.07512, 0.07488],
        ),
    ],
)
def test_cutler_matches_glmer(shared, formula, loglik, chisq, estimate, se):
    raw = pd.read_csv(shared / "data/cutler2021/Task_data_trial_by_trial.csv").query("ID != 201")
    table = raw.rename(columns={"ID": "subject"}).astype({"agent": "category", "group": "category"})
    tables = fit(formula, table, coding="treatment")
    assert tables["fit"]["loglik"][0] == pytest.approx(loglik, abs=1e-3)
    np.testing.assert_allclose(tables["tests"]["chisq"], chisq, atol=2e-3)
    np.testing.assert_allclose(tables["estimates"]["estimate"], estimate, atol=1e-3)
    # glmer's default inner tolerance leaves its errors up to 1% too small; see the next test.
    np.testing.assert_allclose(tables["estimates"]["se"], se, rtol=0.015)


def test_cutler_matches_a_fully_converged_glmer(shared):
    # As above, with tolPwrss = 1e-13.
    raw = pd.read_csv(shared / "data/cutler2021/Task_data_trial_by_trial.csv").query("ID != 201")
    tables = fit("choice ~ factor(agent) + trialno + (1 + trialno | subject)", raw.rename(columns={"ID": "subject"}))
    np.testing.assert_allclose(tables["estimates"]["estimate"], [0.473639, -0.159194, -0.250969, 0.130822], atol=1e-5)
    np.testing.assert_allclose(tables["estimates"]["se"], [0.061411, 0.041711, 0.041478, 0.013528], atol=1e-5)
    np.testing.assert_allclose(tables["random"]["estimate"], [0.52448, 0.14839, -0.02688], atol=1e-4)


def test_reml_matches_statsmodels():
    table = study(people=30).sample(frac=0.8, random_state=0)
    peer = smf.mixedlm("y ~ a * x", table, groups="subject", re_formula="~x").fit(method="nm", maxiter=2000)
    assert peer.converged
    tables = fit("y ~ a * x + (x | subject)", table, coding="treatment")
    np.testing.assert_allclose(tables["estimates"]["estimate"], peer.fe_params, atol=1e-4)
    sds = tables["random"].query("statistic == 'sd'")["estimate"]
    np.testing.assert_allclose(sds**2, [*np.diag(peer.cov_re), peer.scale], rtol=1e-3)
    assert not tables["fit"]["singular"][0]


@pytest.mark.parametrize("spread", [0, 1000])
def test_a_balanced_design_gives_the_paired_t_test(spread):
    table = study(people=15).assign(y=lambda t: t["y"] + spread * np.sin(t["subject"]))
    means = table.pivot_table("y", "subject", "a")
    paired = stats.ttest_rel(means["q"], means["p"])
    row = fit("y ~ a + (a | subject)", table, test="auto")["estimates"].iloc[1]
    expected = [paired.statistic, 14, paired.pvalue, *paired.confidence_interval()]
    np.testing.assert_allclose(row[["statistic", "df", "p", "ci_low", "ci_high"]].astype(float), expected, rtol=1e-3)


def test_slopes_are_those_of_the_nested_formula_in_any_coding():
    table = study()
    nested = fit("y ~ b / x + (1 | subject)", table)["estimates"].tail(3)
    for options in ({}, {"coding": "sum", "center": True}):
        slopes = fit("y ~ x * b + (1 | subject)", table, **options)["slopes"]
        assert list(slopes["level"]) == ["b[u]", "b[v]", "b[w]"]
        np.testing.assert_allclose(slopes[["estimate", "se"]], nested[["estimate", "se"]], rtol=1e-4)


def test_sum_coding_and_centring_give_average_effects():
    table = study()
    plain = fit("y ~ x * a + (1 | subject)", table, coding="treatment")
    coded = fit("y ~ x * a + (1 | subject)", table, coding="sum", center=True)
    _, x, a, both = plain["estimates"]["estimate"]
    expected = [x + both / 2, -(a + both * table["x"].mean()) / 2, -both / 2]
    np.testing.assert_allclose(coded["estimates"]["estimate"][1:], expected, atol=1e-5)
    np.testing.assert_allclose(coded["means"][["x", "fitted"]], plain["means"][["x", "fitted"]], atol=1e-5)
    np.testing.assert_allclose(coded["subjects"][["x", "observed"]], plain["subjects"][["x", "observed"]], atol=1e-9)
    own = fit("y ~ a + (1 | subject)", table)["subjects"]
    np.testing.assert_allclose(own["observed"], table.groupby(["subject", "a"])["y"].mean())


@pytest.mark.parametrize("outcome", ["y", "hit"])
def test_units_row_order_and_incomplete_rows_change_nothing(outcome):
    table, formula = study(), f"{outcome} ~ x + a + (x | subject) + (1 | item)"
    other = pd.concat([table, table.head(3).assign(x=np.nan, subject=99)]).sample(frac=1, random_state=1)
    changed = fit(formula, other.assign(x=other["x"] * 1e4 + 1e7, y=other["y"] * 1e-3 + 500))
    np.testing.assert_allclose(changed["tests"]["chisq"], fit(formula, table)["tests"]["chisq"], atol=1e-4)
    assert changed["fit"].loc[0, ["incomplete", "left_out"]].tolist() == [3, "99"]


def dense_covariance(design, covariances):
    return sum(
        (block.values @ covariance @ block.values.T) * (block.groups[:, None] == block.groups)
        for block, covariance in zip(design.blocks, covariances, strict=True)
    )


STRUCTURES = st.sampled_from(["(x * a | subject)", "(x | item) + (a | subject)", "(x || subject/b) + (1 | item)"])


@given(st.integers(0, 1000), STRUCTURES)
def test_linear_deviance_and_gradient_match_the_dense_normal(seed, random):
    design = build_model_data(parse_formula(f"y ~ x + a + {random}"), study(seed, people=5))
    model, x, y = LinearModel(design.fixed.values, design.outcome, design.blocks), design.fixed.values, design.outcome

    def dense(theta):
        covariance = np.eye(len(y)) + dense_covariance(design, model.structure.covariances(theta))
        precision = np.linalg.inv(covariance)
        residual = y - x @ np.linalg.solve(x.T @ precision @ x, x.T @ precision @ y)
        return -2 * stats.multivariate_normal.logpdf(
            residual, cov=covariance * (residual @ precision @ residual) / len(y)
        )

    theta, direction = np.random.default_rng(seed).normal(size=(2, len(model.structure.identity)))
    deviance, gradient = model._objective(model._moments(np.arange(3)), False, theta)
    assert deviance == pytest.approx(dense(theta))
    slope = (dense(theta + 1e-5 * direction) - dense(theta - 1e-5 * direction)) / 2e-5
    assert gradient @ direction == pytest.approx(slope, abs=1e-3)


@given(st.integers(0, 1000), STRUCTURES)
def test_logistic_gradient_matches_differences(seed, random):
    design = build_model_data(parse_formula(f"hit ~ x + a + {random}"), study(seed, people=5))
    model = LogisticModel(design.fixed.values, design.outcome, design.blocks, design.trials)
    point, direction = np.random.default_rng(seed).normal(size=(2, len(model.structure.identity) + 3))
    high, low = (model._objective(model.fixed, point + step * direction)[0] for step in (1e-4, -1e-4))
    assert model._objective(model.fixed, point)[1] @ direction == pytest.approx((high - low) / 2e-4, abs=1e-2)


@pytest.mark.parametrize("seed", range(6))
def test_no_other_start_beats_an_overfitted_model(seed):
    table = study(seed, people=8).assign(y=lambda t: np.random.default_rng(seed + 99).normal(size=len(t)))
    design = build_model_data(parse_formula("y ~ x + (x * a | subject)"), table)
    model = LinearModel(design.fixed.values, design.outcome, design.blocks)
    moments, starts = model._moments(np.arange(2)), np.random.default_rng(seed).normal(size=(5, 16))
    others = [optimize.minimize(lambda t: model._objective(moments, False, t), x, jac=True).fun for x in starts]
    assert model.fit(np.arange(2)).deviance < min(others) + 1e-4


def test_workflow_fits_trials_traits_and_a_second_table(tmp_path, workflow):
    table = study().assign(hit=lambda t: t["hit"].map({0: "miss", 1: "hit"}))
    table.to_csv(tmp_path / "trials.csv", index=False)
    table.rename(columns={"x": "z", "z": "x", "y": "rating"}).to_csv(tmp_path / "ratings.csv", index=False)
    pd.DataFrame({"subject": [f"sub-{i:02}" for i in range(11)], "age": range(11)}).to_csv(tmp_path / "people.csv")
    config = {
        "results": str(tmp_path / "results"),
        "data": {
            "trials": "trials.csv",
            "participants": "people.csv",
            "levels": {"a": ["q", "p"], "hit": ["miss", "hit"]},
            "tables": {"ratings": {"file": "ratings.csv", "columns": {"x": "z", "z": "x"}}},
        },
        "mixed_models": {
            "hits": "hit ~ a + age + (1 | subject)",
            "rated": {"formula": "rating ~ x * a + (1 | subject)", "table": "ratings", "rows": "item > 0"},
        },
    }
    workflow(tmp_path, config)
    expected = fit("y ~ x * a + (1 | subject)", table.query("item > 0"))["tests"]
    np.testing.assert_allclose(
        read_result(tmp_path / "results/mixed/rated/tests.tsv")["chisq"], expected["chisq"], 1e-5
    )
    estimates = read_result(tmp_path / "results/mixed/hits/estimates.tsv")
    assert list(estimates["term"]) == ["(Intercept)", "a[p]", "age"]
    hits, rated = sections(parse_study(config))
    assert "A logistic model of hit = hit" in hits.notes[0]
    assert "all rows of 11" in hits.cautions[-1]
    assert "a (F(1, " in rated.findings[0]
    assert "bootstrap p" in hits.findings[0]
    assert (tmp_path / "results/figures/mixed_rated.pdf").exists()

    config["mixed_models"]["hits"] = "hit ~ a + agge + (1 | subject)"
    assert "mixed_models.hits: unknown column 'agge'. Did you mean 'age'?" in workflow(
        tmp_path, config, "-n", fails=True
    )
