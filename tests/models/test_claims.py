"""What a fit's tables and figures may claim."""

import numpy as np
import pandas as pd
import pytest
from figure_tables import FIGURES, few_with_odd_names
from modelling import M5, PUNISHMENT, bound_model_of, learning_trials, program, punishment_trials
from scipy import stats

from latentbold.models.checks.comparison import rank
from latentbold.models.checks.sensitivity import draw_prior, movements
from latentbold.models.engine import evaluate
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.sampling.estimates import fit_tables, group_table
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Sampler
from latentbold.render.settings import Figures
from latentbold.render.sheet import drawn
from latentbold.render.style import Style


def made_up(priors="default", **model):
    table = punishment_trials(8).assign(arm=lambda table: table["subject"] < "05")
    bound_model = bound_model_of(table, M5 | model, PUNISHMENT, priors)
    sampled = draw_prior(bound_model, 50, np.random.default_rng(0))
    return bound_model, Draws(bound_model.parameters, *(values[None] for values in sampled), {})


@pytest.mark.parametrize(("priors", "groups"), [("default", "arm"), ("default", None), ("feng2023", "arm")])
def test_shrunken_means_are_not_tested(priors, groups):
    differences = group_table(made_up(priors, groups=groups)[1]).query("kind == 'difference'")
    assert differences["hdi_low"].count() == (7 if groups else 1)
    assert differences[["t", "df", "p"]].isna().all(axis=None)


def test_unshrunken_means_are_tested_and_fengs_paired_test_is_kept():
    draws = made_up("feng2023")[1]
    means = flat(draws.values).mean(axis=0)
    assert group_table(draws)["t"].dropna().item() == pytest.approx(stats.ttest_rel(means[2], means[1]).statistic)
    draws = made_up(groups="arm", pooling="individual")[1]
    delta = flat(draws.values).mean(axis=0)[0]
    welch = stats.ttest_ind(delta[:4], delta[4:], equal_var=False).pvalue
    assert group_table(draws).query("parameter == 'delta'")["p"].dropna().item() == pytest.approx(welch)


def test_every_table_of_a_fit_says_whether_it_converged():
    good, bad = (fit_tables(*made_up(), {"converged": converged}) for converged in (True, False))
    assert all(table["converged"].all() for table in good.values())
    assert not any(table["converged"].any() for table in bad.values())
    # A comparison of priors rests on the study's own fit too.
    assert not movements({"default": bad["subjects"], "feng2023": good["subjects"]})["converged"].any()
    assert movements({"default": good["subjects"], "feng2023": good["subjects"]})["converged"].all()


@pytest.mark.parametrize("kind", ["parameters", "sensitivity", "accuracy"])
@pytest.mark.parametrize("converged", [True, False])
def test_a_figure_of_an_unconverged_fit_says_so_in_its_picture_and_its_table(tmp_path, kind, converged):
    def marked(tables):
        return {k: marked(x) if isinstance(x, dict) else x.assign(converged=converged) for k, x in tables.items()}

    with drawn(
        FIGURES[kind], Style(Figures()), False, **marked(getattr(few_with_odd_names(tmp_path), kind)())
    ) as sheet:
        assert any("Not converged" in text.get_text() for text in sheet.figure.texts) != converged
    assert set(sheet.source()["converged"].dropna()) == {converged}


@pytest.mark.parametrize(("k", "units"), [(0.3, {"trial", "subject"}), (0.9, {"trial"})])
def test_a_loo_with_bad_pareto_k_is_marked_and_not_drawn(k, units):
    def scores(elpd, last_k):
        table = pd.DataFrame({"unit": ["trial"] * 5 + ["subject"] * 5, "subject": "1", "row": range(10), "p_loo": 0})
        return table.assign(elpd_loo=elpd, elpd_waic=elpd, pareto_k=[0.1] * 9 + [last_k])

    ranking = rank({"a": scores(-np.arange(10.0), 0.1), "b": scores(-2.0 * np.arange(10), k)})
    assert ranking["reliable"].tolist() == [True, True, True, k < 0.7]
    with drawn(
        FIGURES["ranking"], Style(Figures()), False, ranking=ranking.assign(converged=True, winner=False)
    ) as sheet:
        assert set(sheet.source()["element"]) == units


@pytest.mark.parametrize(("worst", "best", "start"), [(-1150, 100, 0), (-1, 1, 0), (0, 1, 0.5), (-4, 0, -2), (1, 5, 3)])
def test_values_start_at_zero_with_gains_and_losses_and_else_midway(worst, best, start):
    table = learning_trials().dropna().reset_index(drop=True)
    table["outcome"] = np.where(table["outcome"] == 1, best, worst)
    bound_model = bound_model_of(table, "rescorla_wagner", {"options": [0, 1]})
    theta = bound_model.parameters.theta(np.full((1, 2, 3), 0.2))
    first = evaluate.latents(program("rescorla_wagner"), bound_model, theta).groupby(table["subject"]).first()
    np.testing.assert_allclose(first["value"], start)


def test_a_learning_rate_is_recovered_when_rare_losses_dwarf_the_gains():
    rng, rows = np.random.default_rng(5), []
    for subject in range(8):
        value = np.zeros(3)
        for _ in range(120):
            choice = np.argmax(0.01 * value + rng.gumbel(size=3))
            outcome = [-1500, -400, -60][choice] if rng.random() < [0.08, 0.2, 0.4][choice] else [120, 90, 60][choice]
            value[choice] += 0.25 * (outcome - value[choice])
            rows.append((str(subject), choice, outcome))
    table = pd.DataFrame(rows, columns=["subject", "choice", "outcome"])
    bound_model = bound_model_of(table, "rescorla_wagner", {"options": [0, 1, 2]})
    found = fit(program("rescorla_wagner"), bound_model, Sampler(chains=2, warmup=150, draws=200, retries=0), rng)
    np.testing.assert_allclose(flat(found.draws.group_values).mean(axis=0)[:, 0], [0.25, 0.01], rtol=0.25)
