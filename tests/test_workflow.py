"""The behavioural chain through Snakemake, as a user runs it."""

import re

import pandas as pd
import pytest
import xarray as xr
import yaml

from latentbold.paths import WORKFLOW

STUDY = yaml.safe_load("""
simulate: {participants: 10, runs: 1}
data:
  levels: {context: {unidentified: "<b>x</b>", identified: "=1+1"}}
task: {options: [0, 2, 4, 6], endowment: 6, impact: 2}
models:
  M4: {model: vicarious, by: {delta: context}, fixed: {eta: 0}}
  M5: {model: vicarious, by: {eta: context}}
sampler: {warmup: 300}
recovery: {simulations: 2, draws: 200}
""")
COLUMNS = {
    "fits/M5/subjects": "subject parameter level mean sd hdi_low hdi_high",
    "fits/M5/group": "parameter level mean sd hdi_low hdi_high",
    "fits/M5/diagnostics": "max_rhat min_ess_bulk min_ess_tail divergences cpu_seconds",
    "comparison/ranking": "model unit looic waic looic_weight waic_weight bad_k",
    "validation/summary": "level r msd bayes_p",
    "recovery/parameters": "parameter level mean_r sd_r bias coverage",
}


@pytest.fixture(scope="module")
def finished(workflow, tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    workflow(folder, STUDY)
    return folder


def table(folder, name):
    return pd.read_csv(folder / f"results/{name}.tsv", sep="\t")


def test_results_have_their_columns_and_say_that_they_are_simulated(finished):
    for name, columns in COLUMNS.items():
        assert {*columns.split(), "simulated"} <= set(table(finished, name))
    with xr.open_datatree(finished / "results/fits/M5/posterior.nc") as tree:
        assert tree["posterior"]["eta"].dims == ("chain", "draw", "eta_level", "subject")
        assert tree.attrs["simulated"]


def test_the_true_model_wins_and_its_estimates_follow_the_truth(finished):
    assert set(table(finished, "comparison/ranking").query("winner")["model"]) == {"M5"}
    eta = table(finished, "simulated/truth/parameters")["parameter"] == "eta"
    assert (
        table(finished, "simulated/truth/parameters")["value"][eta].corr(table(finished, "fits/M5/subjects")["mean"])
        > 0.8
    )


def test_the_report_states_the_winner_and_keeps_levels_as_text(finished):
    page = (finished / "results/report.html").read_text()
    assert "M5 is the winner" in page and "Simulated data" in page
    assert "&lt;b&gt;x&lt;/b&gt;" in page and "<b>x" not in page
    assert "\t=1+1" not in (finished / "results/fits/M5/subjects.tsv").read_text()


def test_a_second_run_does_nothing_and_a_changed_loser_leaves_the_winners_results(finished, workflow):
    assert "Nothing to be done" in workflow(finished, STUDY)
    changed = STUDY | {"models": STUDY["models"] | {"M4": {"model": "vicarious", "fixed": {"eta": 0}}}}
    ran = re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", workflow(finished, changed))
    assert [ran.count(rule) for rule in ("fit_model", "score_model", "rank_models")] == [1, 1, 1]
    assert not {"simulate_behavior", "prepare_data", "link_model", "validate_winner", "refit_simulations"} & set(ran)


def test_an_unconverged_fit_names_no_winner(tmp_path, workflow):
    config = STUDY | {"sampler": {"chains": 2, "warmup": 100, "draws": 100, "retries": 0}}
    printed = workflow(tmp_path, config, "results/links/winner/trials.tsv", fails=True)
    assert "M5 did not converge" in printed
    assert not table(tmp_path, "comparison/ranking")["winner"].any()
    assert not (tmp_path / "results/links/winner/trials.tsv").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modles": {}}, "Did you mean 'models'"),
        ({"task": {"options": [0, 2, 4], "endowment": 6, "impact": 2}}, "'6' is none of the options"),
        ({"traits": {"correlations": {"of": ["winner.lamda"], "traits": ["empathy"]}}}, "Did you mean 'winner.lambda'"),
    ],
)
def test_mistakes_stop_the_dry_run(tmp_path, workflow, change, message):
    assert message in workflow(tmp_path, STUDY | change, "--dry-run", fails=True)


@pytest.mark.parametrize("name", ["config", "learning", "feng2023", "cutler2021", "zhang2020"])
def test_shipped_configs_pass_their_dry_run(tmp_path, workflow, request, name):
    text = (WORKFLOW / f"config/{name}.yaml").read_text()
    if "../shared" in text:
        text = text.replace("../shared", str(request.getfixturevalue("shared")))
    assert "fit_model" in workflow(tmp_path, yaml.safe_load(text), "--dry-run")


LEARNING = yaml.safe_load("""
simulate: {design: learning, participants: 6, trials: 30, groups: [young, older]}
task: {options: [1, 2], reset: [run], schedule: {probabilities: [0.75, 0.25]}}
models:
  learner: {model: rescorla_wagner, groups: group}
  amnesic: {model: rescorla_wagner, fixed: {alpha: 1}, pooling: pooled}
sampler: {warmup: 200, draws: 500, adapt_delta: 0.9, retries: 1}
recovery: {simulations: 2, pooling: 1, draws: 150}
model_recovery: {simulations: 1, draws: 150}
sensitivity: {priors: [feng2023]}
cross_validation: {folds: 2}
accuracy: {task: {trials: 30, steps: 5, show: learner}}
planning:
  design: learning
  groups: [young, older]
  population: {alpha: {typical: {young: 0.8, older: 0.1}, sd: 0.1}}
  participants: [12]
  simulations: 2
  draws: 150
""")


def test_a_learning_study_runs_every_check(tmp_path, workflow):
    assert "18 in all" in workflow(tmp_path, LEARNING)
    assert table(tmp_path, "comparison/kfold")["model"].tolist() == ["learner", "amnesic"]
    assert set(table(tmp_path, "validation/summary")["scheme"]) == {"one_step", "replay"}
    assert table(tmp_path, "recovery/confusion")["wins"].sum() == 2
    assert table(tmp_path, "planning/power").set_index("parameter")["power"]["alpha"] == 1
    assert table(tmp_path, "sensitivity/parameters")["r"].min() > 0.8
    assert "does not test forecasts" in (tmp_path / "results/report.html").read_text()
