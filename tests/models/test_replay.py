"""Models that read something which follows from the choice."""

import re

import numpy as np
import pandas as pd
import pytest
from modelling import bound_model_of, learning_trials, program
from scipy.special import expit

from latentbold.core.errors import InputError
from latentbold.models.checks.replay import known_to_follow, obstacle, require_simulable
from latentbold.models.checks.sensitivity import draw_prior, prior_predictions
from latentbold.models.checks.validation import validate
from latentbold.models.sampling.draws import Draws
from latentbold.models.spec.bound_model import Candidate
from latentbold.models.spec.settings import Task
from latentbold.paths import WORKFLOW
from latentbold.simulate.behavior import generator
from latentbold.simulate.settings import Simulation

TUTORIAL = re.findall(r"```stan\n(.*?)```", (WORKFLOW / "docs/tutorial.md").read_text(), re.DOTALL)
LEARNER = """/*
parameters: {rate: [0, 1]}
states: [worth]
*/
vector initial_worth(vector rate) { return 0 * rate; }
vector next_worth(vector worth, vector rate, vector COLUMN) { return worth + rate .* (COLUMN - worth); }
vector utility(vector worth) { return worth; }
"""
STATIC = """/*
parameters: {weight: [-5, 5]}
*/
vector utility(vector option, vector weight, vector COLUMN) { return option .* weight .* COLUMN; }
"""
TASK = {"options": [0, 1], "schedule": {"probabilities": [0.3, 0.7]}}


def gambles(seed=0, people=8, trials=60):
    """Offers that are set beforehand and guide the choices, and columns of many kinds that follow from those."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"subject": np.repeat([f"s{x}" for x in range(people)], trials)})
    table["trial"] = np.tile(np.arange(trials), people)
    table["offer"] = np.concatenate([rng.permutation(np.arange(trials) % 10 + 1) for _ in range(people)])
    table["drifting"] = rng.normal(size=(people, trials)).cumsum(axis=1).ravel()
    table["frame"] = rng.choice(["warm", "cold"], len(table))
    table["half"] = np.where((table["trial"] < trials / 2) ^ (table.index // trials % 2), "stable", "volatile")
    bias = np.repeat(rng.normal(size=people), trials)
    table["choice"] = (rng.random(len(table)) < expit(table["offer"] - 5.5 + bias + table["drifting"] / 3)).astype(int)
    table["outcome"] = (rng.random(len(table)) < 0.3 + 0.4 * table["choice"]).astype(int)
    own = table.groupby("subject")
    table["gain"] = table["offer"] * table["outcome"]
    table["side"] = 2 * own["choice"].shift().fillna(0.5) - 1
    table["two_back"] = own["choice"].shift(2, fill_value=0)
    table["mood"] = own["outcome"].shift(fill_value=0)
    table["wealth"] = own["outcome"].cumsum() - table["outcome"]
    table["staircase"] = 10 - table.groupby("subject")["side"].cumsum() / 2
    table["button"] = 7 - table["choice"]
    table["feedback"] = np.where(table["outcome"] == 1, "won", "lost")
    table["prevWin"] = rng.integers(2, size=len(table))
    return table


def reading(tmp_path, text, name):
    (tmp_path / "mine.stan").write_text(text.replace("COLUMN", name))
    return str(tmp_path / "mine.stan")


def why_not(table, model, task=TASK, derived=None):
    return obstacle(bound_model_of(table, model, task), known_to_follow(Task(**task), derived or {}))


@pytest.mark.parametrize(
    ("text", "name", "reason"),
    [
        (LEARNER, "choice", "follows from the responses"),
        (LEARNER, "gain", "only after the choice"),
        (STATIC, "outcome", "follows from the responses"),
        (STATIC, "prevWin", "its name"),
        (STATIC, "button", "the same trial's response"),
        *((STATIC, name, "earlier responses") for name in ("side", "two_back", "mood", "wealth", "staircase")),
    ],
    ids=lambda value: value if len(value) < 30 else "",
)
def test_a_column_that_follows_from_the_choice_is_named(tmp_path, text, name, reason):
    found = why_not(gambles(), reading(tmp_path, text, name))
    assert f"'{name}'" in found and reason in found


@pytest.mark.parametrize("seed", range(8))
def test_columns_that_were_set_beforehand_pass_however_well_they_predict_choices(tmp_path, seed):
    table = gambles(seed, people=3 + 4 * seed, trials=30 + 10 * seed)
    models = [{"model": "rescorla_wagner", "by": {key: name}} for key in ("alpha", "tau") for name in ("frame", "half")]
    assert [why_not(table, model) for model in models] == [None] * 4
    for text, name in [(STATIC, "offer"), (STATIC, "drifting"), (LEARNER, "outcome"), *((x, "") for x in TUTORIAL)]:
        assert why_not(table, reading(tmp_path, text, name)) is None


def test_built_in_models_are_refused_for_such_a_factor_amount_or_pattern_of_blanks():
    table = gambles()
    assert "'feedback'" in why_not(table, {"model": "rescorla_wagner", "by": {"alpha": "feedback"}})
    # Which option is correct differs between participants, so accuracy is unrelated to the choice over all of them.
    table["accuracy"] = table["choice"] ^ (table["subject"] < "s4")
    assert "'accuracy'" in why_not(table, {"model": "rescorla_wagner", "by": {"alpha": "accuracy"}})
    adaptive = table.assign(dictator=table["offer"], recipient=2, choice=table["choice"].map({0: "0", 1: "staircase"}))
    assert "'staircase'" in why_not(adaptive, "vicarious", {"options": [0, "staircase"], "endowment": 6, "impact": 2})
    assert "write 0" in why_not(table.assign(outcome=table["outcome"].where(table["choice"] == 1)), "rescorla_wagner")
    assert why_not(table.assign(outcome=table["outcome"].where(table["frame"] == "warm")), "rescorla_wagner") is None


def test_the_config_decides_where_it_speaks(tmp_path):
    table, derived = gambles(), {"paid": "gain * (choice == 1)", "offer": "paid + 1", "drifting": "trial * 2"}
    assert "'offer', which follows" in why_not(table, reading(tmp_path, STATIC, "offer"), derived=derived)
    assert why_not(table, reading(tmp_path, STATIC, "drifting"), derived=derived) is None
    assert "'drifting'" in why_not(table, str(tmp_path / "mine.stan"), TASK | {"follows_choice": {"Drifting": True}})
    declared = TASK | {"follows_choice": {"gain": False}}
    assert why_not(table, reading(tmp_path, LEARNER, "gain"), declared) is None
    assert "'outcome'" in why_not(table, reading(tmp_path, LEARNER, "pay"), TASK | {"constants": {"pay": "outcome"}})
    assert Candidate(name="m", model="hybrid", task=declared) == Candidate(name="m", model="hybrid", task=TASK)


def test_what_everyone_met_alike_needs_no_declaration(tmp_path):
    table = gambles().assign(gain=lambda table: table["trial"] % 7)
    assert why_not(table, reading(tmp_path, LEARNER, "gain")) is None


def test_a_utility_cannot_read_the_choice_that_it_predicts(tmp_path):
    with pytest.raises(InputError, match="`utility` reads 'choice'"):
        bound_model_of(gambles(), reading(tmp_path, STATIC, "choice"), TASK)


def test_simulation_and_planning_are_refused(tmp_path):
    gambles(people=1)[["offer", "gain"]].to_csv(tmp_path / "run.csv", index=False)
    given = {"model": reading(tmp_path, LEARNER, "gain"), "population": {"rate": {"typical": 0.3}}}
    with pytest.raises(InputError, match=r"cannot be simulated.*'gain'"):
        generator(Simulation(template=tmp_path / "run.csv", task=TASK, **given))
    assert generator(
        Simulation(template=tmp_path / "run.csv", task=TASK | {"follows_choice": {"gain": False}}, **given)
    )
    with pytest.raises(InputError, match=r"needs `task\.schedule`"):
        require_simulable(bound_model_of(learning_trials(), "hybrid", {"options": [0, 1]}), {})


def test_recovery_is_refused_at_the_dry_run_and_a_fit_is_not(tmp_path, workflow):
    gambles().to_csv(tmp_path / "trials.csv", index=False)
    config = {"data": {"trials": "trials.csv"}, "task": TASK, "models": {"own": reading(tmp_path, LEARNER, "gain")}}
    assert "recovery: own cannot be simulated" in workflow(tmp_path, config | {"recovery": {}}, "-n", fails=True)
    assert "validate_winner" in workflow(tmp_path, config, "-n")


def test_such_a_model_is_checked_only_one_step_ahead():
    model, rng = {"model": "rescorla_wagner", "by": {"alpha": "feedback"}}, np.random.default_rng(0)
    bound_model, executable = bound_model_of(gambles(people=3), model, TASK), program("rescorla_wagner")
    draws = Draws(bound_model.parameters, *(values[None] for values in draw_prior(bound_model, 100, rng)), {})
    why = obstacle(bound_model, {})
    summary = validate(executable, bound_model, draws, 100, rng, why)["summary"]
    assert set(summary["scheme"]) == {"one_step"} and summary["not_replayed"].str.contains("'feedback'").all()
    assert set(prior_predictions(executable, bound_model, rng, responses=False)["quantity"]) == {"alpha", "tau"}
