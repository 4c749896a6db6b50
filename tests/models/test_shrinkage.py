"""Analyses of estimates that a model has drawn toward its groups' means."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.stages.group import checks as group
from latentbold.stages.mixed import checks as mixed
from latentbold.stages.traits import checks as traits
from latentbold.stages.traits.config import Traits
from latentbold.stages.traits.variables import with_groups
from latentbold.traits.correlations import correlations
from latentbold.traits.mediation import mediation

TRAITS = Traits(variables={"rate": "winner.alpha * 2"})
PEOPLE = pd.DataFrame({"subject": list("abcd"), "arm": list("xxyy"), "dose": [0, 0, 5, 5], "age": [20, 30, 40, 70]})


def shrunken(rng, groups=2, size=30):
    """Pure noise that is drawn toward their groups' means, and traits that differ by group."""
    arm = np.arange(size) % groups
    noisy = pd.Series(rng.normal(size=size))
    values = pd.DataFrame({"rate": 0.1 * noisy + 0.9 * noisy.groupby(arm).transform("mean")})
    values = values.assign(age=3 * arm + rng.normal(size=size), score=arm + rng.normal(size=size), arm=arm)
    link = pd.DataFrame({"subject": values.index, "group": arm.astype(str)})
    return with_groups(values, TRAITS, {"winner": link})


def test_the_error_rate_holds_for_a_trait_that_differs_between_the_groups():
    rng = np.random.default_rng(0)
    studies = [shrunken(rng) for _ in range(150)]
    within = [correlations(values, ["rate"], ["age"], "pearson")["p"][0] for values in studies]
    across = [correlations(values[["rate", "age"]], ["rate"], ["age"], "pearson")["p"][0] for values in studies]
    assert np.mean(np.less(within, 0.05)) < 0.1 and np.mean(np.less(across, 0.05)) > 0.5


def test_within_groups_equals_a_regression_on_the_groups():
    values = shrunken(np.random.default_rng(1), groups=3)
    found = correlations(values, ["rate", "score"], ["age"], "pearson")
    peer, row = smf.ols("rate ~ age + C(arm)", values).fit(), found.iloc[0]
    assert found["within_groups"].tolist() == [True, False]
    assert (row["p"], row["slope"]) == pytest.approx((peer.pvalues["age"], peer.params["age"]))
    without = smf.ols("rate ~ age + C(arm)", values.drop(row["influential"])).fit()
    assert row["p_without"] == pytest.approx(without.pvalues["age"])
    for covariates in ([], ["arm"]):
        paths = mediation(values, "age", "rate", "score", np.random.default_rng(0), covariates, 1000)
        b = smf.ols("score ~ rate + age + C(arm)", values).fit().params["rate"]
        assert paths["estimate"][:2].tolist() == pytest.approx([peer.params["age"], b])
    with pytest.raises(InputError, match="'arm' does not vary within"):
        correlations(values, ["rate"], ["arm"], "spearman")


def group_test(**keys):
    return {"imaging": {"groups": {"g": {"maps": "{subject}.nii", "covariates": {"rate": "m.alpha"}} | keys}}}


@pytest.mark.parametrize(
    ("section", "message"),
    [
        ({"traits": {"correlations": {"traits": ["age", "dose"]}}}, "'dose' does not vary"),
        ({"traits": {"mediations": {"a": {"predictor": "dose", "mediator": "m.tau", "outcome": "age"}}}}, "'dose'"),
        (group_test(), r"Add `nuisance: \{arm: arm\}`"),
        ({"mixed_models": {"a": "winner.rate ~ arm + (1 | subject)"}}, "testing it against 'arm'"),
        ({"mixed_models": {"a": "m.pe ~ agent + (1 | subject)"}}, "testing it against 'agent'"),
        ({"traits": {"correlations": {"traits": ["age"]}}}, None),
        ({"traits": {"correlations": {"of": ["age"], "traits": ["dose"]}}}, None),
        (group_test(nuisance={"arm": "arm"}), None),
        (group_test(test="mean"), None),
        ({"mixed_models": {"a": "rt ~ m.pe * arm + (1 | subject)"}}, None),
    ],
)
def test_a_test_against_the_models_own_groups_is_refused_before_the_fit(section, message):
    def check(**model):
        models = {"m": {"model": "rescorla_wagner", "groups": "arm", "by": {"alpha": "agent"}} | model}
        study = parse_study({"data": {"trials": "t.csv"}, "models": models} | section)
        traits.require_independent(study, PEOPLE)
        group.require_independent(study)
        mixed.require_independent(study)

    check(pooling="individual")
    if message:
        with pytest.raises(InputError, match=message):
            check()
    else:
        check()
