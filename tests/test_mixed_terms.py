"""What a mixed model's tests mean, and which p value decides. R's numbers come from oracles/mixed.R."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from hypothesis import assume, given
from hypothesis import strategies as st
from mixed_studies import design, fit, study, unbalanced
from scipy import stats
from statsmodels.stats.anova import AnovaRM

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import write_result
from latentbold.mixed.analysis import analyse
from latentbold.mixed.fitting.bootstrap import null_statistics
from latentbold.mixed.fitting.logistic import LogisticModel
from latentbold.mixed.marginal import Effects
from latentbold.mixed.matrix import model_matrix
from latentbold.mixed.terms import deciding_test
from latentbold.stages.mixed.config import MixedModel
from latentbold.stages.mixed.findings import sections
from latentbold.stages.mixed.methods import mixed_models as methods_text
from latentbold.stages.mixed.model_data import model_data_of


@pytest.mark.parametrize(
    ("formula", "f", "error_df", "loglik"),
    [
        ("x * a + (1 + x:a | subject)", [14.2371, 7.92301, 1.81032], [13.9841, 13.4831, 131.101], -431.486),
        ("x * a + (1 + x || subject)", [19.8143, 18.021, 1.62991], [22.2505, 236.523, 237.998], -438.363),
        ("x * b + (0 + x | subject) + (1 | item)", [11.6204, 0.180231, 1.81492], [25.1159, 9.1542, 225.247], -434.168),
        ("group * b + (1 + b | subject)", [3.72348, 0.687133, 3.23602], [11.9544, 12.2713, 12.2713], -447.156),
        (
            "a * b * group + (1 + a | subject) + (1 | subject:b)",
            [8.45156, 0.865775, 3.33759, 0.345061, 3.0027, 3.3712, 0.606092],
            [11.4136, 23.6759, 11.9043, 202.084, 11.4136, 23.6759, 202.084],
            -433.196,
        ),
    ],
)
def test_main_effects_are_lmertests_averages_in_the_model_as_written(formula, f, error_df, loglik):
    tables = fit(f"y ~ {formula}", unbalanced(), test="auto")
    tests = tables["tests"]
    np.testing.assert_allclose(tests["f"], f, rtol=1e-3)
    np.testing.assert_allclose(tests["df_denominator"], error_df, rtol=1e-3)
    np.testing.assert_allclose(tests["p"], stats.f.sf(f, tests["df"], error_df), rtol=1e-2)
    assert tables["fit"]["loglik"][0] == pytest.approx(loglik, abs=1e-3)


def test_eight_people_get_the_repeated_measures_anova():
    rng = np.random.default_rng(1)
    table = study(people=8)
    cells = table.groupby(["subject", "a", "b"]).ngroup()
    by_level = rng.normal(size=(8, 3))[table["subject"], table["item"] % 3]
    table["y"] += by_level + rng.normal(0, 0.5, cells.max() + 1)[cells]
    means = table.groupby(["subject", "a", "b"], as_index=False)["y"].mean()
    anova = AnovaRM(means, "y", "subject", ["a", "b"]).fit().anova_table
    tests = fit("y ~ a * b + (1 | subject) + (1 | subject:a) + (1 | subject:b)", means, test="auto")["tests"]
    np.testing.assert_allclose(tests[["f", "df", "df_denominator", "p"]], anova, rtol=1e-3)


def test_the_defaults_test_what_sum_coding_and_centring_do():
    formula, table = "y ~ x * a * b + (1 + a | subject)", unbalanced()
    default, coded = (fit(formula, table, "auto", **x)["tests"] for x in ({}, {"coding": "sum", "center": True}))
    columns = ["chisq", "f", "df_denominator"]
    np.testing.assert_allclose(default[columns], coded[columns], rtol=1e-3)


@pytest.mark.parametrize(
    ("options", "x_is_zero", "level_is_first"),
    [
        ({}, False, False),
        ({"center": True}, False, False),
        ({"center": False}, True, False),
        ({"coding": "treatment"}, True, True),
        ({"coding": "treatment", "center": True}, False, True),
    ],
)
def test_settings_say_where_a_main_effect_stands(options, x_is_zero, level_is_first):
    formula, table = "hit ~ x * a + (1 | subject)", unbalanced()
    _, x, a, both = fit(formula, table, coding="treatment", center=False)["estimates"]["estimate"]
    expected = [x if level_is_first else x + both / 2, a if x_is_zero else a + both * table["x"].mean(), both]
    np.testing.assert_allclose(fit(formula, table, **options)["estimates"]["estimate"][1:], expected, atol=1e-4)


@given(st.sets(st.sampled_from(["0", "x", "z", "a", "b", "x:a", "x:z", "a:b", "z:b", "x:a:b", "x:z:a"]), min_size=2))
def test_averaging_keeps_any_model_and_gives_the_mean_slope(terms):
    try:
        built = design(f"y ~ {' + '.join(sorted(terms))} + (1 | subject)", study())
    except InputError:
        assume(False)
    columns = Effects(built).columns
    written, averaged = (np.linalg.lstsq(x, built.outcome)[0] for x in (built.fixed.values, columns))
    np.testing.assert_allclose(columns @ averaged, built.fixed.values @ written, atol=1e-8)
    if "x" in terms:
        # The design is balanced, so with z at its mean the rows weigh the levels equally.
        frame = built.frame.assign(z=study()["z"].mean())
        high, low = (model_matrix(built.formula.fixed, frame.assign(x=x), "treatment").values for x in (1.0, 0.0))
        assert averaged[built.fixed.names.index("x")] == pytest.approx(((high - low) @ written).mean())


def test_the_paper_keeps_its_numbers(shared):
    config = yaml.safe_load((Path(__file__).parents[1] / "config/feng2023.yaml").read_text())
    model = MixedModel.model_validate(config["mixed_models"]["punishment"])
    raw = pd.read_csv(shared / "data/feng2023/all_data.csv")
    table = raw.assign(subject=raw["subid"], inequity=raw["xd"] - raw["xv"], context=raw["cond"].astype("category"))
    tests = analyse(model_data_of(model, table), test=model.test)["tests"]
    reference = pd.read_csv(shared / "reference/feng2023/mixed_tests.tsv", sep="\t")
    reference = reference[reference["random"] == "(1 + inequity:context | subject)"]
    np.testing.assert_allclose(tests[["chisq", "p"]], reference[["chisq", "p"]], rtol=2e-3)


def test_a_fitted_curve_follows_its_square():
    table = study().assign(x=lambda t: t["item"] - 2.0)
    means = fit("y ~ x + I(x^2) + (1 | subject)", table.assign(y=table["y"] + table["x"] ** 2))["means"]
    parabola = np.polyfit(means["x"], means["observed"], 2)
    np.testing.assert_allclose(means["fitted"], np.polyval(parabola, means["x"]), atol=1e-6)


@pytest.mark.parametrize(
    ("formula", "people", "method"),
    [
        ("hit ~ a + (1 | subject)", 19, "bootstrap"),
        ("hit ~ a + (a | subject)", 20, "likelihood_ratio"),
        ("hit ~ a + (1 | subject) + (1 | item)", 20, "likelihood_ratio"),
        ("hit ~ b + (1 | subject) + (1 | item)", 20, "bootstrap"),
        ("hit ~ a + (1 | subject) + (a | item)", 20, "bootstrap"),
        ("y ~ a + (1 | subject)", 40, "satterthwaite"),
    ],
)
def test_few_people_or_few_items_under_a_term_call_for_the_bootstrap(formula, people, method):
    assert deciding_test(design(formula, study(people=people)), "auto") == method


def two_groups(people=8, trials=4000, shift=1.1):
    """With so many trials each person's log odds are all but known, so that the exact test is the t test."""
    rng = np.random.default_rng(5)
    table = pd.DataFrame({"subject": range(people), "group": np.resize(["a", "b"], people)})
    odds = rng.normal(0, 0.7, people) + shift * (table["group"] == "b")
    hits = rng.binomial(trials, 1 / (1 + np.exp(-odds)))
    return table.assign(hits=hits, misses=trials - hits)


def test_the_bootstrap_gives_the_exact_test_of_eight_people():
    table = two_groups()
    odds = np.log(table["hits"] / table["misses"])
    exact = stats.ttest_ind(odds[1::2], odds[::2])
    tables = analyse(design("cbind(hits, misses) ~ group + (1 | subject)", table), samples=19999)
    test, effect = tables["tests"].iloc[0], tables["estimates"].iloc[1]
    assert test["p"] == pytest.approx(exact.pvalue, rel=0.1)
    assert test["p_chisq"] < 0.05 < test["p"] == effect["p"]
    assert not test["significant"]
    np.testing.assert_allclose(effect[["ci_low", "ci_high"]].astype(float), exact.confidence_interval(), atol=0.01)


class Recorder:
    """A generator that keeps the outcomes that it draws."""

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.standard_normal = self.rng.standard_normal

    def binomial(self, trials, chances):
        self.drawn = self.rng.binomial(trials, chances)
        return self.drawn


@pytest.mark.parametrize("random", ["(x | subject)", "(a || subject) + (1 | item)"])
def test_bootstrap_fits_reach_the_optimum_of_separate_fits(random):
    built, tested, rng = design(f"hit ~ x + a + {random}", study()), np.array([False, True, False]), Recorder()
    model = LogisticModel(built.fixed.values, built.outcome, built.blocks, built.trials)
    without, everything = np.flatnonzero(~tested), np.arange(3)
    for index, statistic in enumerate(islice(null_statistics(model, tested, model.fit(without), rng), 6)):
        model._successes = rng.drawn[:, index].astype(float)
        assert statistic == pytest.approx(model.fit(without).deviance - model.fit(everything).deviance, abs=1e-3)


def test_the_bootstrap_follows_its_seed_and_not_the_order_of_rows():
    formula, table = "hit ~ z + (1 | subject)", study()
    shuffled = table.sample(frac=1, random_state=0)
    first, reordered, reseeded = (
        analyse(design(formula, rows), rng=seed)["tests"]["p"][0]
        for rows, seed in ((table, 1), (shuffled, 1), (table, 2))
    )
    assert first == reordered != reseeded


def reported(folder, table, **settings):
    """A model's section of the report, and its methods text."""
    config = parse_study({"results": str(folder), "data": {"trials": "unread.csv"}, "mixed_models": {"m": settings}})
    model = config.mixed_models["m"]
    (folder / "mixed/m").mkdir(parents=True)
    for name, result in analyse(model_data_of(model, table), test=model.test).items():
        write_result(result, folder / f"mixed/m/{name}.tsv")
    return sections(config)[0], " ".join(methods_text(config))


def test_the_finding_and_both_tables_print_the_p_that_decides(tmp_path):
    section, text = reported(tmp_path, two_groups(), formula="cbind(hits, misses) ~ group + (1 | subject)")
    tests, effects = section.tables
    p = tests.columns["p"][0]
    assert float(p) > 0.05
    assert effects.columns["p"][1] == p
    assert "no clear effect of group" in section.findings[0]
    assert f"bootstrap p = {p}" in section.findings[0]
    assert "32000 trials in 8 rows" in text
    assert "parametric bootstrap" in text
    assert not section.cautions


def test_the_text_says_where_effects_are_tested(tmp_path):
    settings = {"coding": "treatment", "test": "likelihood_ratio"}
    section, text = reported(tmp_path, study(), formula="y ~ scale(x) * a + z * a + (1 | subject)", **settings)
    assert "at the mean of scale(x) and at a = p, z = 0" in text
    assert "uncentred" not in text
    assert "tested at a = p, z = 0" in section.findings[0]
    assert "only 12 levels of subject" in section.cautions[0]


def test_a_model_without_tested_terms_is_reported(tmp_path):
    section, text = reported(tmp_path, study(), formula="hit ~ 1 + (1 | subject)")
    assert not section.findings
    assert "p values come from" not in text


@pytest.mark.parametrize(
    ("terms", "cautions"),
    [("a + group + (a | subject)", 1), ("a * group + (a | subject)", 0), ("x + (x | subject)", 0)],
)
def test_the_one_liberal_case_of_satterthwaites_test_is_named(tmp_path, terms, cautions):
    section, _ = reported(tmp_path, unbalanced(), formula=f"y ~ {terms}")
    assert ["Add a:group" in caution for caution in section.cautions] == [True] * cautions


@pytest.mark.parametrize(
    ("fixed", "term", "tested"),
    [("a / x", "a × x", "the slope of x"), ("0 + a * x", "a", "the mean (the intercept)"), ("x + x:a", None, None)],
)
def test_a_term_with_a_coefficient_per_level_is_not_called_a_difference(tmp_path, fixed, term, tested):
    section, _ = reported(tmp_path, unbalanced(), formula=f"y ~ {fixed} + (1 | subject)")
    finding = section.findings[0]
    if term:
        question = f"The test of {term} asks whether {tested} is zero at every level of a,"
        assert question in finding and question in section.tables[0].note
        assert not re.search(rf"(of|and|or) {term} \(F", finding)
    else:
        assert "x × a (F" in finding and "asks" not in finding
