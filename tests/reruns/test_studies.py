"""Reruns through plain Snakemake: what runs again, what leaves the results, and what is kept."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import pytest
import yaml
from rerun_history import write_people, write_trials

import latentbold as lb
from latentbold.paths import WORKFLOW

MIXED = {"data": {"trials": "trials.csv"}, "mixed_models": {"speed": "rt ~ kind + (1 | subject)"}}
STUDY = MIXED | {
    "data": {"trials": "trials.csv", "participants": "people.csv"},
    "task": {"options": [1, 2]},
    "models": {"learner": {"model": "rescorla_wagner"}},
    "sampler": {"chains": 2, "warmup": 400, "draws": 1000},
}
PROVENANCE = "results/provenance.json"


def rules_run(printed):
    return set(re.findall(r"Finished jobid: \d+ \(Rule: (\w+)\)", printed))


@pytest.fixture(scope="module")
def original(workflow, tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    write_trials(folder, rng), write_people(folder, rng)
    workflow(folder, STUDY)
    return folder


@pytest.fixture
def study(original, tmp_path):
    """A copy with new file times and no memory of Snakemake's."""
    ignored = shutil.ignore_patterns(".snakemake")
    return shutil.copytree(original, tmp_path / "study", ignore=ignored, copy_function=shutil.copy)


def test_a_score_that_no_model_uses_refits_nothing(study, workflow):
    people = pd.read_csv(study / "people.csv")
    people.assign(score=people["score"] + 1, anxiety=3).to_csv(study / "people.csv", index=False)
    ran = rules_run(workflow(study, STUDY, PROVENANCE))
    assert "prepare_data" in ran and not ran & {"fit_model", "score_model", "fit_mixed_model", "validate_winner"}
    stored = json.loads((study / PROVENANCE).read_text())["inputs"]["people.csv"]
    assert stored == hashlib.sha256((study / "people.csv").read_bytes()).hexdigest()


def test_an_exclusion_in_a_copy_is_made_and_a_failed_fit_leaves_no_report(study, workflow):
    too_short = {"chains": 2, "warmup": 100, "draws": 100, "retries": 0}
    workflow(study, STUDY | {"data": STUDY["data"] | {"exclude": [3]}, "sampler": too_short}, fails=True)
    results = lb.load_results(study / "results")
    assert set(results.table("fits/learner/subjects")["subject"]) == set("1245678")
    for name in ("report.html", "methods.md", "provenance.json", "validation", "tables/parameters.tsv"):
        assert not (study / "results" / name).exists()
        assert (study / "results/earlier/set-aside" / name).exists()


def test_a_removed_model_leaves_the_results_and_returns_without_a_refit(study, workflow):
    posterior = (study / "results/fits/learner/posterior.nc").read_bytes()
    workflow(study, {key: value for key, value in STUDY.items() if key != "models"}, "behavior")
    results = lb.load_results(study / "results")
    assert not results.models and not [name for name in results.tables if re.search("learner|ranking|valid", name)]
    assert not (study / "results/report.html").exists()
    assert rules_run(workflow(study, STUDY)) == {"all"}
    assert (study / "results/fits/learner/posterior.nc").read_bytes() == posterior


def test_an_edited_result_is_made_again_and_the_edit_is_kept(study, workflow):
    methods = study / "results/methods.md"
    written = methods.read_text()
    methods.write_text("My own words.")
    kept = re.search(r"kept in (\S+)\.", workflow(study, STUDY))[1]
    assert (study / kept / "methods.md").read_text() == "My own words." and methods.read_text() == written


def test_a_new_installation_refits_nothing_until_a_method_changes_and_then_keeps_the_results(study, tmp_path):
    installation = tmp_path / "installation"
    for name in ("src", "rules", "scripts", "stan", "envs", "profiles"):
        shutil.copytree(WORKFLOW / name, installation / name, copy_function=shutil.copy)
    shutil.copy(WORKFLOW / "Snakefile", installation)

    def run_after(edits, *targets):
        for name, (old, new) in edits.items():
            text = (installation / name).read_text()
            assert old in text
            (installation / name).write_text(text.replace(old, new, 1))
        command = ["snakemake", *targets, "-s", installation / "Snakefile", "-c2", "--configfile", "study.yaml"]
        variables = os.environ | {"PYTHONPATH": str(installation / "src")}
        done = subprocess.run(command, cwd=study, env=variables, text=True, capture_output=True, check=True)
        return done.stdout + done.stderr

    comments = {
        "src/latentbold/core/jobs.py": ("import os", "import os  # why"),
        "stan/engine/helpers.stan": ("\n", " // why\n"),
    }
    assert "Nothing to be done" in run_after(comments)

    before = lb.load_results(study / "results").table("mixed/speed/tests")
    printed = run_after({"src/latentbold/core/results.py": ("%.12g", "%.3g")}, "results/mixed/speed/tests.tsv")
    kept = study / re.search(r"earlier results are kept in (\S+)\.", printed)[1]
    assert not lb.load_results(study / "results").table("mixed/speed/tests").equals(before)
    assert lb.load_results(kept).table("mixed/speed/tests").equals(before)
    assert lb.load_results(kept).posterior()["posterior"]["alpha"].size and (kept / "report.html").exists()


def test_a_folder_from_before_the_records_is_kept_whole(study, workflow):
    shutil.rmtree(study / "results/records")
    before = {path.relative_to(study / "results") for path in (study / "results").rglob("*")}
    kept = study / re.search(r"kept in (\S+)\.", workflow(study, STUDY, "results/data/trials.tsv"))[1]
    assert {path.relative_to(kept) for path in kept.rglob("*")} == before


def test_a_trial_table_in_the_results_is_refused_and_survives(tmp_path, workflow):
    (tmp_path / "out/data").mkdir(parents=True)
    (table := tmp_path / "out/data/trials.tsv").write_text("subject\trt\n1\t2\n")
    config = {"results": "out", "data": {"trials": str(table)}}
    assert "holds the input" in workflow(tmp_path, config, fails=True)
    assert table.read_text() == "subject\trt\n1\t2\n" and list((tmp_path / "out").rglob("*.*")) == [table]


def test_braces_are_text_a_future_date_is_no_error_and_own_rules_may_write_results(tmp_path):
    (tmp_path / "data{old}").mkdir()
    write_trials(tmp_path / "data{old}", np.random.default_rng(0))
    os.utime(tmp_path / "data{old}/trials.csv", (time.time() + 9999,) * 2)
    config = {"results": "out{1}", "data": {"trials": "data{old}/trials.csv"}}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(config))
    own = "rule count:\n input: RESULTS / 'data/trials.tsv'\n output: RESULTS / 'n.txt'\n"
    own += " shell: 'wc -l <{input} >{output}'"
    (tmp_path / "Snakefile").write_text(f"include: '{WORKFLOW}/Snakefile'\n{own}\n")
    command = [sys.executable, "-m", "snakemake", "count", "-c1", "--configfile", "study.yaml"]
    for _ in range(2):
        done = subprocess.run(command, cwd=tmp_path, text=True, capture_output=True)
        assert not done.returncode, done.stderr
    assert (tmp_path / "out{1}/n.txt").read_text() == "241\n" and "Nothing to be done" in done.stdout + done.stderr


def test_a_study_folder_that_snakemake_cannot_work_in_is_named(tmp_path, workflow):
    (tmp_path / "copy{2}").mkdir()
    assert "takes {2} for a wildcard" in workflow(tmp_path / "copy{2}", {"seed": 1}, fails=True)


def test_a_full_disk_ends_in_one_message(tmp_path):
    code = """
from types import SimpleNamespace
import pandas as pd
from latentbold.core.jobs import Job
settings = {"simulated": False, "results": "results", "columns": {}}
params = SimpleNamespace(settings=settings)
rule = SimpleNamespace(rule="write", input=[], output=[], log=[], wildcards={}, threads=1, params=params)
with Job(rule) as job:
    job.write(pd.DataFrame({"a": [1]}), "/dev/full")
"""
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, text=True, capture_output=True)
    assert done.returncode == 1 and done.stderr.startswith("write: the disk is full") and done.stderr.count("\n") == 1
