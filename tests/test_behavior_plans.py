"""The behavioural stages' plans, asked without Snakemake."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.stages.checks.plan import batches
from latentbold.workflow.plan import StudyPlan

STUDY = {
    "simulate": {"design": "learning", "participants": 6, "trials": 20},
    "task": {"options": [1, 2], "reset": ["run"], "schedule": {"probabilities": [0.75, 0.25]}},
    "models": {
        "learner": {"model": "rescorla_wagner"},
        "alone": {"model": "rescorla_wagner", "pooling": "individual"},
    },
    "winner": "learner",
}
PLANNING = {"design": "learning", "participants": [8, 12], "trials": [20], "simulations": 11}


def plan_of(checking=True, **sections):
    return StudyPlan(parse_study(STUDY | sections), checking)


def names(paths):
    return [path.relative_to("results").with_suffix("").as_posix() for path in paths]


def published(table):
    return {"paper": "P", "values": {"x": {"table": table, "column": "mean", "value": "1"}}}


@given(st.integers(0, 60), st.integers(1, 12))
def test_batches_hold_each_simulation_once(simulations, per_job):
    jobs = [range(first, last + 1) for first, last in batches(simulations, per_job)]
    assert [number for job in jobs for number in job] == list(range(1, simulations + 1))
    assert all(len(job) == per_job for job in jobs[:-1])


def test_the_fits_are_counted_by_purpose():
    plan = plan_of(
        recovery={"simulations": 7, "pooling": 2},
        sensitivity={},
        model_recovery={"simulations": 3},
        cross_validation={"folds": 3},
        planning=PLANNING,
    )
    assert plan["checks"].fits() == {"parameter recovery": 7, "comparing poolings": 2 * 3}
    # A model fitted to each participant alone needs no refit in a fold.
    assert plan["robustness"].fits() == {"other priors": 2, "model recovery": 3 * 2 * 2, "cross-validation": 3}
    assert plan["planning"].fits() == {"planning": 2 * 11}


def test_a_planned_study_needs_no_data_and_is_marked_as_simulated():
    plan = StudyPlan(parse_study({"planning": PLANNING}))
    planning = plan["planning"]
    assert names(planning.batch_files())[:2] == ["planning/batches/8x2x20/1-10", "planning/batches/8x2x20/11-11"]
    settings = planning.batch_settings("12x2x20")
    assert settings["simulated"] and settings["simulation"]["participants"] == 12
    assert planning.inputs()["program"].name in plan["programs"].cards


def test_an_analysis_waits_only_for_the_models_that_it_names():
    traits = {"variables": {"surprise": {"mean": "alone.pe"}}, "correlations": {"traits": ["surprise"]}}
    plan = plan_of(traits=traits, mixed_models={"m": "choice ~ trial + (1 | subject)"})
    inputs = plan["traits"].collect_inputs()
    assert names(inputs["participants"]) == ["data/participants", "links/winner/participants"]
    assert names(inputs["rows_0"]) == ["data/trials", "links/alone/trials"]
    assert names(plan["mixed"].select_inputs("m")["rows"]) == ["data/trials"]


def test_a_cluster_job_gets_the_same_settings():
    sections = {"recovery": {}, "sensitivity": {}, "model_recovery": {}}

    def settings(plan):
        robustness = plan["robustness"]
        return plan["checks"].refit_settings(), robustness.comparison_settings(), robustness.contest_settings()

    assert settings(plan_of(**sections)) == settings(plan_of(checking=False, **sections))


@pytest.mark.parametrize("table", ["validation/points", "fits/alone/pointwise", "fits/winner/group"])
def test_a_published_value_can_come_from_any_table_beside_a_target(table):
    plan = plan_of(published=published(table))["published"]
    plan.check()
    assert Path(f"results/{table.replace('winner', 'learner')}.tsv") in plan.inputs()


@pytest.mark.parametrize(
    ("stage", "section", "message"),
    [
        ("mixed", {"mixed_models": {"m": "choice ~ trail + (1 | subject)"}}, "mixed_models.m: unknown column 'trail'"),
        ("mixed", {"mixed_models": {"m": "choice ~ winner.valu + (1 | subject)"}}, "Did you mean 'winner.value'"),
        ("checks", {"recovery": {}, "task": {"options": [1, 2]}}, "recovery: simulating learner needs"),
        ("accuracy", {"accuracy": {"a": {"trials": 9, "show": "lerner"}}}, "accuracy.a: show: unknown model"),
        ("robustness", {"sensitivity": {"priors": ["default"]}}, "sensitivity.priors: name a preset other"),
        ("robustness", {"model_recovery": {"models": ["alone"]}}, "model_recovery: this needs two models"),
        ("robustness", {"cross_validation": {"folds": 7}}, "7 folds are more than the 6 participants"),
        ("planning", {"planning": PLANNING | {"population": {"alfa": {"typical": 0.5, "sd": 0.1}}}}, "planning: pop"),
        ("traits", {"traits": {"correlations": {"of": ["alone.alfa"], "traits": ["alone.tau"]}}}, "'alone.alpha'"),
        ("published", {"published": published("comparison/kfold")}, "published.values.x: unknown result table"),
    ],
)
def test_a_stages_check_names_the_mistake(stage, section, message):
    with pytest.raises(InputError, match=message):
        plan_of(**section)[stage].check()
