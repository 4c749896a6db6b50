import numpy as np
import pandas as pd
import pytest
import xarray as xr
from modelling import M5, PUNISHMENT, bound_model_of, program, punishment_trials

from latentbold.config.study import load_study
from latentbold.core.errors import InputError
from latentbold.core.preparation.prepare import prepare
from latentbold.core.results import read_result
from latentbold.models.checks.recovery import simulate_study
from latentbold.models.checks.scoring import pointwise
from latentbold.models.checks.sensitivity import movements
from latentbold.models.checks.validation import validate
from latentbold.models.engine import evaluate
from latentbold.models.sampling.criteria import Standard
from latentbold.models.sampling.draws import flat, read_draws, write_draws
from latentbold.models.sampling.estimates import bounds_table, group_table, subject_table
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.bound_model import Candidate, bind
from latentbold.models.spec.settings import Sampler
from latentbold.paths import WORKFLOW

SHORT = Sampler(chains=2, warmup=150, draws=200, retries=0)


def simulated(model, values, trials):
    bound_model = bound_model_of(trials, model, PUNISHMENT)
    truth = np.broadcast_to(np.array(values, float).T, (bound_model.parameters.n_units, len(values))).T
    return simulate_study(program("vicarious"), bound_model, truth, np.random.default_rng(0))


def run(bound_model, sampler=SHORT, **options):
    return fit(program("vicarious"), bound_model, sampler, np.random.default_rng(1), **options)


either_algorithm = pytest.mark.parametrize("algorithm", ["auto", "nuts"])


@either_algorithm
def test_posterior_equals_numerical_integration(algorithm):
    model = {"model": "vicarious", "fixed": {"eta": 1}, "pooling": "pooled"}
    bound_model = simulated(model, [0.8, 0.6], punishment_trials(3))
    # The default prior is flat over the bounds.
    grid = np.stack(np.meshgrid(np.linspace(0.3, 2, 120), np.linspace(0.1, 1.5, 120))).reshape(2, -1).T
    log_lik = evaluate.unit_log_likelihood(
        program("vicarious"), bound_model, bound_model.parameters.theta(grid[..., None])
    )[:, 0]
    weights = np.exp(log_lik - log_lik.max())
    mean = np.average(grid, axis=0, weights=weights)
    sd = np.sqrt(np.average((grid - mean) ** 2, axis=0, weights=weights))
    found = run(bound_model, Sampler(algorithm=algorithm, draws=2000))
    assert found.diagnostics["converged"]
    np.testing.assert_allclose(flat(found.draws.values).mean(axis=0)[:, 0], mean, atol=0.07 * sd.min())
    np.testing.assert_allclose(flat(found.draws.values).std(axis=0)[:, 0], sd, rtol=0.07)


@either_algorithm
def test_a_failed_fit_is_retried_more_strictly_and_is_not_read_as_good(tmp_path, algorithm):
    bound_model, said = simulated(M5, [0.8, 4, 2, 1], punishment_trials()), []
    found = run(bound_model, Sampler(algorithm=algorithm, chains=2, warmup=100, draws=100, retries=1), say=said.append)
    assert len(said) == 1 and "200 draws" in said[0]
    assert (found.diagnostics["attempts"], found.diagnostics["draws"], found.diagnostics["converged"]) == (
        2,
        200,
        False,
    )
    write_draws(found.draws, tmp_path / "p.nc", {"model": "m", "problem": found.diagnostics["problem"]})
    with pytest.raises(InputError, match="m did not converge"):
        read_draws(tmp_path / "p.nc", bound_model.parameters)
    again = read_draws(tmp_path / "p.nc", bound_model.parameters, converged=False)
    np.testing.assert_allclose(again.values, found.draws.values, atol=1e-5)
    with xr.open_datatree(tmp_path / "p.nc") as tree:
        eta = tree["posterior"]["eta"].sel(eta_level="identified", subject="03")
        np.testing.assert_allclose(eta, found.draws.values[:, :, 2, 2], rtol=1e-6)


def test_chains_that_have_met_are_continued_where_they_stopped():
    bound_model = simulated(
        {"model": "vicarious", "fixed": {"eta": 1}, "pooling": "pooled"}, [0.8, 0.6], punishment_trials(3)
    )
    strict, said = Standard(1.05, 1e6, 0, 0), []
    nuts = SHORT.model_copy(update={"algorithm": "nuts"})
    first = run(bound_model, nuts, standard=strict).draws
    longer = run(bound_model, nuts.model_copy(update={"retries": 2}), standard=strict, say=said.append, threads=2).draws
    assert [text.rpartition("; ")[2] for text in said] == ["going on to 400 draws", "going on to 800 draws"]
    np.testing.assert_array_equal(longer.component[:, :200], first.component)
    np.testing.assert_allclose(longer.stats["step_size"], np.tile(first.stats["step_size"], 4))
    assert np.isin(longer.component[:, 400:], first.component).mean() < 0.01
    np.testing.assert_allclose(
        flat(longer.component[:, 200:]).std(axis=0), flat(first.component).std(axis=0), rtol=0.25
    )


@either_algorithm
def test_a_posterior_too_large_to_hold_is_refused_and_retries_stop_short_of_it(monkeypatch, algorithm):
    bound_model = simulated(M5, [0.8, 4, 2, 1], punishment_trials(3))
    monkeypatch.setattr("latentbold.models.spec.bound_model.MAX_DRAWN", 2 * 12 * 399)
    with pytest.raises(InputError, match=r"Lower sampler\.draws to 399"):
        run(bound_model, Sampler(chains=2, draws=400))
    found = run(
        bound_model, SHORT.model_copy(update={"algorithm": algorithm, "retries": 2}), standard=Standard(1.05, 1e6, 0, 0)
    ).diagnostics
    assert (found["draws"], found["converged"]) == (200, False)


@either_algorithm
def test_the_number_of_cores_changes_nothing(algorithm):
    bound_model = simulated(M5, [0.8, 4, 2, 1], punishment_trials())
    sampler = SHORT.model_copy(update={"algorithm": algorithm})
    one, two = (run(bound_model, sampler, threads=threads).draws.component for threads in (1, 2))
    np.testing.assert_array_equal(one, two)


def test_gaps_in_the_data_are_fitted_and_flagged():
    trials = punishment_trials(6)
    trials = trials[(trials["subject"] != "02") | (trials["context"] == "identified")].reset_index(drop=True)
    bound_model = simulated(M5 | {"bounds": {"lambda": [0, 0.5]}}, [0.8, 4, 2, 2], trials)
    never = (trials["subject"] == "05").to_numpy()
    bound_model.trials.choice[never] = bound_model.trials.response[never] = 0
    draws = run(bound_model).draws
    table = subject_table(bound_model, draws)
    assert table.loc[table["trials"] == 0, ["subject", "level"]].to_numpy().tolist() == [["02", "unidentified"]]
    assert set(table.loc[~table["responses_vary"], "subject"]) == {"05"}
    assert bounds_table(draws).dropna(subset="piled_on")["parameter"].tolist() == ["lambda"]


def test_planted_differences_between_levels_and_groups_are_found():
    trials = punishment_trials(12, 2).assign(age=lambda x: np.where(x["subject"] < "07", "older", "young"))
    delta = np.repeat([0.6, 1.2], 6)
    bound_model = simulated(M5 | {"groups": "age"}, [delta, *np.tile([[5], [2], [1.5]], 12)], trials)
    table = group_table(run(bound_model).draws).fillna({"level": ""}).set_index(["parameter", "level", "group"])
    for key, truth in {("delta", "", "young - older"): 0.6, ("eta", "identified - unidentified", "young"): -3}.items():
        row = table.loc[key]
        assert row["hdi_low"] < truth < row["hdi_high"]
        assert row["hdi_low"] * row["hdi_high"] > 0


def test_predictive_checks_pass_the_true_model_and_fail_a_wrong_one():
    truth = [np.linspace(0.2, 1.5, 10), *np.tile([[3], [3], [1.5]], 10)]
    bound_model, rng = simulated(M5, truth, punishment_trials(10, 2)), np.random.default_rng(0)
    pooled = bound_model_of(
        bound_model.table.assign(choice=bound_model.trials.response), M5 | {"pooling": "pooled"}, PUNISHMENT
    )
    right, wrong = (validate(program("vicarious"), x, run(x).draws, 400, rng)["summary"] for x in (bound_model, pooled))
    assert right["passed"].all()
    assert not wrong.set_index("level")["passed"]["subject"]


def shipped(config, name, trials):
    study = load_study([WORKFLOW / "config" / config])
    table = prepare(study.data.model_copy(update={"tables": {}}), {"trials": trials}).trials
    bound_model = bind(Candidate(name=name, model=study.models[name], task=study.task, priors=study.priors), table)
    return program(bound_model.card.reference), bound_model


@either_algorithm
def test_m5_matches_fengs_published_estimates(shared, algorithm):
    executable, bound_model = shipped("feng2023.yaml", "M5", shared / "data/feng2023/all_data.csv")
    draws = run(bound_model, Sampler(algorithm=algorithm, chains=4, warmup=300, draws=1500, retries=0), threads=2).draws
    published = pd.read_csv(shared / "reference/feng2023/published_estimates.csv", dtype={"subjid": str})
    published = published.set_index("subjid").loc[bound_model.parameters.subjects]
    for ours, theirs in zip(flat(draws.values).mean(axis=0), published.to_numpy().T, strict=True):
        assert np.corrcoef(ours, theirs)[0, 1] > 0.999
    scores = pointwise(executable, bound_model, draws).query("unit == 'trial'")
    assert -2 * scores["elpd_loo"].sum() == pytest.approx(1715.8, abs=5)
    assert -2 * scores["elpd_waic"].sum() == pytest.approx(1710.7, abs=5)
    assert validate(executable, bound_model, draws, 1000, np.random.default_rng(0))["summary"]["r"].iloc[0] > 0.98


def test_the_wide_prior_leaves_m5s_means_in_place(shared):
    _, bound_model = shipped("feng2023.yaml", "M5", shared / "data/feng2023/all_data.csv")
    wide = bind(bound_model.candidate.model_copy(update={"priors": "feng2023_wide"}), bound_model.table)
    ours = subject_table(wide, run(wide, Sampler(chains=2, warmup=300, draws=700, retries=0)).draws)
    reference = read_result(shared / "reference/feng2023/posterior_means.tsv").query("model == 'M5'")
    keys = ["subject", "parameter", "level"]
    fits = {"feng2023": ours[keys].merge(reference, on=keys), "feng2023_wide": ours}
    moved = movements({name: table.assign(converged=True) for name, table in fits.items()})
    assert len(moved) == 4 and moved["r"].min() > 0.99


def test_cutlers_group_is_not_trapped_against_the_bound_of_tau(shared):
    """This posterior has a minor mode in which everyone's tau is 10, with a LOOIC that is worse by hundreds."""
    executable, bound_model = shipped(
        "cutler2021.yaml", "one_rate", shared / "data/cutler2021/Task_data_trial_by_trial.csv"
    )
    draws = fit(executable, bound_model, SHORT, np.random.default_rng(1)).draws
    tau = flat(draws.values).mean(axis=0)[1]
    published = pd.read_csv(shared / "data/cutler2021/published_estimates.csv").set_index("ID_Code")["PL_beta"]
    assert pd.Series(tau, map(int, bound_model.parameters.subjects)).corr(published, method="spearman") < -0.95
    assert 0.35 < np.mean(tau > 9) < 0.55


def test_zhangs_simulated_choices_are_predicted(shared):
    executable, bound_model = shipped(
        "zhang2020.yaml", "rescorla_wagner", shared / "data/zhang2020/simulated_choices.csv"
    )
    rng = np.random.default_rng(0)
    summary = validate(executable, bound_model, fit(executable, bound_model, SHORT, rng).draws, 400, rng)["summary"]
    overall = summary.set_index(["scheme", "level"]).loc["one_step", "overall"]
    assert overall["observed"] == pytest.approx(0.676)
    assert overall["predicted"] == pytest.approx(0.675, abs=0.01)
