"""What a mixed model makes of its columns. R's numbers come from oracles/mixed.R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mixed_studies import design, fit, study, unbalanced
from scipy import optimize

from latentbold.core.errors import InputError
from latentbold.core.links import with_participants
from latentbold.core.preparation.prepare import prepare
from latentbold.core.preparation.settings import Data
from latentbold.core.results import read_data, write_data
from latentbold.mixed.formula import parse_formula, term_label
from latentbold.stages.mixed.config import MixedModel
from latentbold.stages.mixed.model_data import model_data_of


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    """The table as a job gets it, after a user saved it with TRUE and FALSE."""
    folder, table = tmp_path_factory.mktemp("saved"), unbalanced()
    table.assign(flag=table["flag"].map({True: "TRUE", False: "FALSE"})).to_csv(folder / "trials.csv", index=False)
    tables = prepare(Data(), {"trials": folder / "trials.csv"})
    write_data(tables.trials, folder / "trials.tsv")
    return with_participants(read_data(folder / "trials.tsv"), tables.participants)


@pytest.mark.parametrize(
    ("formula", "coding", "estimates"),
    [
        ("y ~ flag * x + (1 | subject)", "sum", [-1.1813, 0.0972425, 0.504528, -0.0379561]),
        ("y ~ I(z > 3) * x + (1 | subject)", "sum", [-1.21053, -0.260174, 0.515642, 0.121663]),
        ("y ~ 0 + flag + (1 | subject)", None, [0.258497, 0.495894]),
        ("y ~ group + (1 | subject)", None, [-0.148423, 1.35726]),
        ("rating ~ scale(z) * a + (scale(z) || subject)", "treatment", [-0.0529034, -0.153664, 0.855007, 0.365258]),
        ("y ~ z + (x - 1) + (1 | subject)", None, [-0.0397521, 0.411127]),
    ],
)
def test_estimates_are_those_of_lmer(saved, formula, coding, estimates):
    found = fit(formula, saved, coding=coding, center=False)["estimates"]
    np.testing.assert_allclose(found["estimate"], estimates, atol=1e-4)


# From R 4.5: the attributes "intercept" and "term.labels" of terms(y ~ ...)
@pytest.mark.parametrize(
    ("written", "meant"),
    {
        "(x - 1)": "x",
        "a * (x - 1)": "a x a:x",
        "(x + 1):a": "(Intercept) x:a",
        "x - (1)": "x",
        "0 + z - (x - 1)": "(Intercept) z",
        "(x - 1) + 1": "(Intercept) x",
        "(0 + x) / a": "x x:a",
        "(x + z - 1)^2": "x z x:z",
    }.items(),
)
def test_brackets_set_the_intercept_as_in_r(written, meant):
    formula = parse_formula(f"y ~ {written} + (({written}) | g)")
    for terms in (formula.fixed, formula.random[0].terms):
        assert " ".join(map(term_label, terms)) == meant


def test_a_random_term_leaves_the_fixed_intercept_alone():
    assert () in parse_formula("y ~ (0 + x | g) + x").fixed
    assert () not in parse_formula("y ~ 0 + (1 | g) + x").fixed


def test_counts_match_glmer():
    tables = fit("cbind(hits, total - hits) ~ x + a + (1 + x | subject)", unbalanced())
    expected = [[-0.939537, 0.318341, 0.33631], [0.236695, 0.0932985, 0.131608]]
    np.testing.assert_allclose(tables["estimates"][["estimate", "se"]].T, expected, atol=1e-4)
    np.testing.assert_allclose(tables["tests"]["chisq"], [8.90406, 6.55706], atol=1e-3)
    assert tables["fit"]["loglik"][0] == pytest.approx(-389.061, abs=1e-3)


def test_counts_give_what_their_trials_give():
    counts = unbalanced().assign(x=lambda t: t["x"].round())
    counts.loc[0, ["hits", "total"]] = 0
    trials = counts.loc[counts.index.repeat(counts["total"])]
    trials = trials.assign(won=(trials.groupby(level=0).cumcount() < trials["hits"]).astype(int))
    by_count = fit("cbind(hits, total - hits) ~ x * a + (1 | subject)", counts)
    by_trial = fit("won ~ x * a + (1 | subject)", trials.reset_index())
    for name in ("estimates", "means", "subjects"):
        pd.testing.assert_frame_equal(by_count[name], by_trial[name], atol=1e-5)


@pytest.mark.parametrize(
    ("outcome", "message"),
    [
        ("cbind(hits / total, 1 - hits / total)", "is not a count"),
        ("cbind(hits, hits - total)", "is not a count"),
        ("cbind(hits)", "expected ','"),
        ("cbind(hits, a)", "not a plain number"),
        ("cbind(total, 0)", "separates"),
    ],
)
def test_bad_counts_are_refused(outcome, message):
    with pytest.raises(InputError, match=message):
        design(f"{outcome} ~ x + (1 | subject)", unbalanced())


def test_a_proportion_is_named():
    table = unbalanced().assign(share=lambda t: (t["hits"] / t["total"]).round(3))
    with pytest.raises(InputError, match=r"proportion, write the outcome as counts, cbind\("):
        design("share ~ x + (1 | subject)", table, family="binomial")
    assert design("share ~ x + (1 | subject)", table).is_proportion
    assert not design("share ~ x + (1 | subject)", table, family="gaussian").is_proportion
    assert not design("I(x / 10) ~ a + (1 | subject)", table).is_proportion


def with_choices(counts):
    choices = np.random.default_rng(0).permutation(np.repeat(list(counts), list(counts.values())))
    return pd.DataFrame({"subject": np.arange(len(choices)) % 10, "choice": choices})


@pytest.mark.parametrize(
    ("counts", "codes"),
    [
        ({1: 210, 2: 160, 0: 30}, "'0'"),
        ({0: 210, 1: 189, 11: 1}, "'11'"),
        ({1: 170, 2: 130, 0: 99, 3: 1}, "'0', '3'"),
        ({0: 150, 1: 130, 99: 70, -1: 50}, "'99', '-1'"),
        ({0: 200, 1: 180, 2: 12, 3: 8}, "'2', '3'"),
        ({"left": 200, "right": 150, "timeout": 50}, "'timeout'"),
    ],
)
def test_a_stray_code_never_makes_a_model_linear(counts, codes):
    model = MixedModel(formula="choice ~ 1 + (1 | subject)", table="game")
    with pytest.raises(InputError) as refusal:
        model_data_of(model, with_choices(counts))
    assert all(f"{value} ({count}" in str(refusal.value) for value, count in counts.items())
    assert f"`missing: {{choice: [{codes}]}}` under `data.tables.game`" in str(refusal.value)


@pytest.mark.parametrize(
    ("counts", "family"),
    [
        ({0: 240, 2: 80, 4: 55, 6: 25}, "auto"),
        ({1: 10, 2: 30, 3: 60, 4: 180, 5: 120}, "auto"),
        ({0: 370} | dict.fromkeys(range(5, 35), 1), "auto"),
        ({1: 210, 2: 160, 0: 30}, "gaussian"),
    ],
)
def test_amounts_and_ratings_stay_linear(counts, family):
    assert design("choice ~ 1 + (1 | subject)", with_choices(counts), family=family).success is None


def test_declared_amounts_stay_linear_however_seldom_chosen():
    model, table = MixedModel(formula="choice ~ 1 + (1 | subject)"), with_choices({0: 300, 2: 90, 4: 10})
    assert model_data_of(model, table, options=4).success is None
    assert model_data_of(model, table.query("choice < 4"), options=4).success == "2"
    with pytest.raises(InputError, match="family: gaussian"):
        model_data_of(model, table, options=3)


@pytest.mark.parametrize(
    ("outcome", "terms", "message"),
    [
        ("hit or b == 'v'", "x + a * b", "The term 'b' separates .* 48 of 144 rows, where b is v"),
        ("hit and b != 'u'", "b + x", "The term 'b' separates .* where b is u"),
        ("hit or (b == 'w' and a == 'p')", "x + a * b", "The term 'a:b' separates .* where a is p and b is w"),
        ("x > 3", "a + x + z", "The term 'x' separates .* 144 of 144"),
        ("item > 2 or (item == 2 and hit)", "x + item", "The term 'item' separates .* 120 of 144"),
        ("x > z", "x + a + z", "Together the terms 'x', 'z' separate"),
        ("subject > 5", "x", "never varies within a level of 'subject'"),
    ],
)
def test_separation_is_named_before_any_fit(outcome, terms, message):
    with pytest.raises(InputError, match=message):
        design(f"I({outcome}) ~ {terms} + (1 | subject)", study())


@given(st.integers(0, 10_000))
def test_separation_is_found_exactly_when_a_linear_program_finds_it(seed):
    rng = np.random.default_rng(seed)
    table = study(seed, people=3)
    table["won"] = (8 * (table["x"] - 3) + rng.logistic(size=len(table)) > 0).astype(int)
    columns = design("y ~ x * a + (1 | subject)", table).fixed.values
    signed = columns * (2 * table[["won"]].to_numpy() - 1)
    margin = -optimize.linprog(-signed.sum(axis=0), -signed, np.zeros(len(table)), bounds=(-1, 1)).fun
    if margin > 1e-7:
        with pytest.raises(InputError, match="separate"):
            design("won ~ x * a + (1 | subject)", table)
    else:
        assert design("won ~ x * a + (1 | subject)", table).success == "1"


@pytest.mark.parametrize(("formula", "name"), [("y ~ x", "y"), ("y ~ scale(x)", "x"), ("I(ms / 1000) ~ x", "ms")])
def test_a_code_for_no_value_is_not_fitted_as_a_number(formula, name):
    table = unbalanced().assign(ms=lambda rows: np.linspace(200, 3000, len(rows)))
    table.loc[table.index[:3], name] = -999
    with pytest.raises(InputError, match=rf"missing: \{{{name}: \[-999\]\}}"):
        design(f"{formula} + (1 | subject)", table)


def test_a_real_extreme_is_fitted():
    table = unbalanced()
    table.loc[table.index[0], ["y", "x"]] = 412.5, 999
    assert design("y ~ I(x) + (1 | subject)", table).outcome.max() == 412.5
