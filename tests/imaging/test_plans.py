"""The imaging stages' plans, called without Snakemake."""

from pathlib import Path

import pytest

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.stages.first_level import checks
from latentbold.stages.group.config import Config as GroupConfig
from latentbold.workflow.plan import StudyPlan

SPHERE = {"sphere": [9, 9, 9], "radius": 5}
ANALYSES = {
    "regions": {"r": SPHERE},
    "decoding": {"d": {"glm": "m", "events": "cue", "labels": "kind"}},
    "ppi": {"p": {"glm": "m", "seeds": "r", "contrasts": {"c": "cue"}}},
    "groups": {"task": {"maps": "m/c"}, "decoded": {"maps": "d/all"}, "coupled": {"maps": "p/r/c"}},
}
TIME_COURSE = {"region": "r", "glm": "m", "event": "cue", "observed": "value", "expected": "trial"}


@pytest.fixture
def plan_of(dataset, tmp_path, monkeypatch):
    """Four participants with two runs each, and an analysis of every kind."""
    monkeypatch.chdir(tmp_path)
    for subject in range(1, 5):
        for run in (1, 2):
            dataset.add(f"sub-0{subject}_task-x_run-{run}")

    def plan(checking=True, **changes):
        imaging = dataset.config(None, {"c": "cue"}, **ANALYSES) | changes
        return StudyPlan(parse_study({"imaging": imaging, "time_courses": {"t": TIME_COURSE}}), checking)

    return plan


def test_the_group_tests_take_the_maps_that_the_other_stages_write(plan_of):
    plan = plan_of()
    written = {
        "task": plan["first_level"].summary_inputs()["maps"],
        "decoded": plan["decoding"].analyses[0].everyones("effect"),
        "coupled": plan["ppi"].analyses[0].summary_inputs()["maps"],
    }
    for name, maps in written.items():
        assert plan["group"].inputs(name)["maps"] == [path for path in maps if "stat-effect" in path.name]
        assert list(plan["group"].maps[name].paths) == ["01", "02", "03", "04"]
    units = {drawing.name: drawing.arguments["unit"] for drawing in plan["group"].drawings()}
    assert units["task"].startswith("Contrast (%")
    assert (units["decoded"], units["coupled"]) == ("Decoding score", "Change in coupling (β)")


def test_all_checks_share_one_read_of_the_runs_and_are_then_remembered(plan_of, monkeypatch):
    read, acquisitions_of = [], checks.acquisitions_of

    def counted(runs, scans):
        read.append(runs[0].entities["sub"])
        return acquisitions_of(runs, scans)

    monkeypatch.setattr(checks, "acquisitions_of", counted)
    plan_of().check()
    plan_of().check()
    assert read == ["01", "02", "03", "04"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"decoding": {"d": {"glm": "m", "events": "cue", "labels": "value > 99"}}}, "imaging.decoding.d: nobody's"),
        ({"ppi": {"p": {"glm": "m", "seeds": "r", "contrasts": {"c": "cue_missed"}}}}, "imaging.ppi.p.contrasts.c"),
        ({"decoding": {"d": ANALYSES["decoding"]["d"] | {"native": True}}}, "needs every run of sub-01 in space-T1w"),
        ({"groups": {"g": {"maps": "p/r/x"}}}, "unknown maps 'p/r/x'"),
    ],
)
def test_each_stage_refuses_its_own_mistakes(plan_of, changes, message):
    with pytest.raises(InputError, match=message):
        plan_of(**changes).check()


def test_a_null_data_set_skips_every_analysis_of_scans(plan_of):
    plan = plan_of(bids=None)
    plan.check()
    assert plan.targets("imaging", "figures") == []


def test_smoothing_reruns_only_the_jobs_that_smooth(plan_of):
    def settings(plan):
        (decoding,), (ppi,) = plan["decoding"].analyses, plan["ppi"].analyses
        smoothing = [plan["first_level"].fit_settings(), ppi.settings(), decoding.smooth_settings()]
        return smoothing, [decoding.settings(), plan["time_courses"].series_settings()]

    (before, unsmoothed), (after, still) = settings(plan_of()), settings(plan_of(smoothing=4))
    assert all(old != new for old, new in zip(before, after, strict=True))
    assert unsmoothed == still == settings(plan_of(checking=False))[1]


def test_jobs_read_aal_from_the_results(plan_of):
    plan = plan_of(atlas="aal")
    atlas = [Path("results/imaging/atlas/aal.nii.gz"), Path("results/imaging/atlas/aal.tsv")]
    assert plan["group"].inputs("task")["regions"] == plan["ppi"].analyses[0].inputs()["regions"] == atlas


def test_the_journal_job_can_read_its_part_of_the_config(plan_of):
    study = GroupConfig.model_validate(plan_of()["group"].journal_settings()["study"])
    assert list(study.imaging_as_run.groups) == list(ANALYSES["groups"])
