import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.mediation import Mediation

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import read_result
from latentbold.stages.traits.config import Traits
from latentbold.stages.traits.findings import sections
from latentbold.stages.traits.variables import values_of, winner_terms
from latentbold.traits.correlations import correlations
from latentbold.traits.mediation import mediation


def people(seed=0, n=30):
    rng = np.random.default_rng(seed)
    c, x, m, y = rng.normal(size=(4, n))
    x, m = 10 * (x + c), m + 0.8 * x + c
    return pd.DataFrame({"c": c, "x": x, "m": m, "y": y + m}, index=[f"s{i}" for i in range(n)])


@given(st.integers(0, 1000), st.sampled_from(["pearson", "spearman"]))
def test_correlations_match_scipy_and_holms_steps(seed, method):
    values = people(seed, 15).round(1)
    values.loc["s3", "x"] = np.nan
    table = correlations(values, ["m", "y"], ["c", "x", "m"], method)
    assert len(table) == 5
    for row in table.itertuples():
        pair = values[[row.variable, row.trait]].dropna()
        peer = getattr(stats, f"{method}r")(*pair.to_numpy().T)
        assert (row.n, row.r, row.p) == pytest.approx((len(pair), peer.statistic, peer.pvalue))
        assert (row.left_out == "s3") == (row.trait == "x")
        if method == "pearson":
            assert (row.ci_low, row.ci_high) == pytest.approx(tuple(peer.confidence_interval()))
            line = stats.linregress(pair[row.trait], pair[row.variable])
            assert (row.slope, row.intercept) == pytest.approx((line.slope, line.intercept))
            assert (row.r_without, row.p_without) == pytest.approx(
                tuple(stats.pearsonr(*pair.drop(row.influential).to_numpy().T))
            )
    ascending = table.sort_values("p")
    np.testing.assert_allclose(ascending["p_holm"], (ascending["p"] * [5, 4, 3, 2, 1]).cummax().clip(upper=1))


def test_one_person_behind_a_correlation_is_named():
    values = pd.DataFrame({"a": np.arange(20) % 5, "b": np.arange(20) // 5})
    values.loc[7] = 25
    row = correlations(values, ["a"], ["b"], "pearson").iloc[0]
    assert row["p"] < 0.001 and row["influential"] == 7 and row["p_without"] > 0.05


def test_mediation_with_a_covariate_matches_least_squares():
    values = people()
    table = mediation(values, "x", "m", "y", np.random.default_rng(0), ["c"])
    a, total = (sm.OLS.from_formula(f"{name} ~ x + c", values).fit().params["x"] for name in "my")
    b, direct = sm.OLS.from_formula("y ~ m + x + c", values).fit().params[["m", "x"]]
    np.testing.assert_allclose(table["estimate"], [a, b, a * b, direct, total])


def test_the_bootstrap_equals_statsmodels_on_each_resample():
    values, samples = people(), 200
    table = mediation(values, "x", "m", "y", np.random.default_rng(0), ["c"], samples)
    draws = []
    for counts in np.random.default_rng(0).multinomial(30, np.full(30, 1 / 30), samples):
        rows = sm.add_constant(values[["c", "x", "m", "y"]].to_numpy().repeat(counts, axis=0))
        a, total = (sm.OLS(rows[:, column], rows[:, :3]).fit().params[2] for column in (3, 4))
        direct, b = sm.OLS(rows[:, 4], rows[:, :4]).fit().params[2:]
        draws.append([a, b, a * b, direct, total])
    expected = [np.std(draws, axis=0, ddof=1), *np.percentile(draws, [2.5, 97.5], axis=0)]
    np.testing.assert_allclose(table[["se", "ci_low", "ci_high"]].T, expected, rtol=0, atol=1e-10)


def test_feng_mediation_matches_statsmodels_and_a_plain_bootstrap(shared):
    values = pd.read_csv(shared / "data/feng2023/mediation_data.csv")
    ours = mediation(values, "EC", "omega", "punish", np.random.default_rng(0), samples=20000).set_index("effect")

    def indirect(x, m, y):
        return np.polyfit(x, m, 1)[0] * np.linalg.lstsq(np.column_stack([m, x, x**0]), y)[0][0]

    columns = values[["EC", "omega", "punish"]].to_numpy().T
    plain = stats.bootstrap(columns, indirect, paired=True, method="percentile", n_resamples=5000, rng=0)
    se = plain.standard_error
    np.testing.assert_allclose(
        ours.loc["indirect", ["ci_low", "ci_high"]].astype(float), plain.confidence_interval, atol=0.15 * se
    )

    models = sm.OLS.from_formula("punish ~ omega + EC", values), sm.OLS.from_formula("omega ~ EC", values)
    peer = Mediation(*models, "EC", "omega").fit(n_rep=300, rng=np.random.default_rng(0)).summary()["Estimate"]
    # Four Monte Carlo errors of the peer's mean.
    expected = peer[["ACME (average)", "ADE (average)", "Total effect"]]
    np.testing.assert_allclose(ours.loc[["indirect", "direct", "total"], "estimate"], expected, atol=4 * se / 300**0.5)


def test_no_mediation_is_rarely_found_where_there_is_none():
    rng = np.random.default_rng(0)
    found = 0
    for seed in range(200):
        values = people(seed, 60).assign(y=lambda t: t["x"] + rng.normal(size=60))
        found += mediation(values, "x", "m", "y", rng, samples=500)["p"][2] < 0.05
    assert found <= stats.binom.ppf(0.995, 200, 0.05)


@pytest.mark.parametrize(
    ("change", "message"),
    [({"m": 2.0}, "'m' is 2 for every"), ({"m": lambda t: 2 * t["x"]}, "cannot separate"), ({"y": np.nan}, "Only 0")],
)
def test_degenerate_variables_are_refused(change, message):
    with pytest.raises(InputError, match=message):
        mediation(people().assign(**change), "x", "m", "y", np.random.default_rng(0))


def test_variables_come_from_parameters_and_trials():
    participants = pd.DataFrame(
        {"subject": ["2", "1"], "winner.eta[a]": [1, 5], "winner.eta[b]": [4, 6], "winner.k": 0}
    )
    trials = pd.DataFrame({"subject": list("11112"), "context": list("aabba"), "choice": [1, 3, 7, np.nan, 4]})
    variables = {"gap": {"mean": "choice", "by": "context", "difference": ["B", "a"]}, "twice": "2 * gap"}
    terms = winner_terms(participants)
    assert terms == ["winner.eta[a]", "winner.eta[b]", "winner.eta[b] - winner.eta[a]"]
    values = values_of(Traits(variables=variables), ["twice", terms[2]], participants, {None: trials})
    np.testing.assert_array_equal(values.loc[["1", "2"]], [[10, 1], [np.nan, 3]])


def test_workflow_links_traits_parameters_and_behaviour(tmp_path, workflow):
    values = people().rename_axis("subject")
    values[["x"]].iloc[1:].to_csv(tmp_path / "people.csv")
    levels = [values.assign(context="a", choice=0.0), values.assign(context="b", choice=values["y"])]
    pd.concat(levels)[["context", "choice", "m"]].to_csv(tmp_path / "trials.csv")
    config = {
        "results": str(tmp_path / "results"),
        "data": {"trials": "trials.csv", "participants": "people.csv"},
        "traits": {
            "variables": {"gap": {"mean": "choice", "by": "context", "difference": ["b", "a"]}},
            "correlations": {"of": ["m", "gap"], "traits": "x"},
            "mediations": {"path": {"predictor": "x", "mediator": "m", "outcome": "gap"}},
        },
    }
    workflow(tmp_path, config)
    expected = mediation(values.iloc[1:], "x", "m", "y", np.random.default_rng(0))["estimate"]
    np.testing.assert_allclose(read_result(tmp_path / "results/traits/mediation/path.tsv")["estimate"], expected)
    (section,) = sections(parse_study(config))
    assert "excludes zero (n = 29)" in section.findings[-1]
    assert "missing value: s0" in section.notes[-1]

    config["traits"]["variables"]["gap"]["difference"] = ["bb", "a"]
    assert "unknown level 'bb'. Did you mean 'b'?" in workflow(tmp_path, config, "-n", fails=True)
