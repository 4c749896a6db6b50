"""The form that keeps the project easy to extend. `lint-imports` checks the layers."""

import os
import re
import shutil
import subprocess
from collections import Counter

import pandas as pd
import pytest

from latentbold.core.fingerprint import code_behind
from latentbold.core.result_tables import ResultTable, columns_at, conformed
from latentbold.paths import WORKFLOW
from latentbold.stages.listed import NAMES

PROSE = {"findings", "methods", "journal", "figures", "stage", "plan"}
PRINTING = {"write_tables", "compare_published", "write_report", "draw"}


def test_rule_files_hold_little_but_rules():
    outside = []
    for path in [WORKFLOW / "Snakefile", *WORKFLOW.glob("rules/*.smk")]:
        text = re.sub(r"(?m)^( *)(?:rule|checkpoint)\b.*:\n(?:\1 .*\n|\n)*", "", path.read_text())
        outside += [line for line in text.splitlines() if line.strip() and not line.strip().startswith("#")]
    assert len(outside) <= 120
    assert not [line for line in outside if line.strip().startswith("def ")]


def test_no_folder_is_a_heap():
    files = Counter(path.parent for name in ("src", "scripts") for path in (WORKFLOW / name).rglob("*.py"))
    assert not {folder: count for folder, count in files.items() if count > 16}


def test_the_list_names_every_stage():
    assert set(NAMES) == {path.parent.name for path in WORKFLOW.glob("src/latentbold/stages/*/stage.py")}


def test_no_analysis_depends_on_a_sentence_or_a_figure():
    for script in WORKFLOW.glob("scripts/*/*.py"):
        if script.stem not in PRINTING:
            prose = [path for path in code_behind(script)[1:] if "stages" in path.parts and path.stem in PROSE]
            assert not prose, script


@pytest.mark.parametrize(
    ("declared", "given", "written"),
    [
        ("a b c", "c a", "a b c"),
        ("a b? c", "c a x", "a c x"),
        ("a ... b?", "b x a y", "a x y b"),
    ],
)
def test_a_table_is_written_with_its_declared_columns_and_loses_none(declared, given, written):
    table = pd.DataFrame({name: [name] for name in given.split()})
    found = conformed(table, ResultTable("x", declared).columns)
    assert list(found) == written.split() and found[given.split()].equals(table)


def test_the_closest_pattern_declares_a_table():
    declared = {"fits/{model}/{table}": ["open"], "fits/{model}/group": ["close"]}
    assert [columns_at(f"fits/{name}.tsv", declared) for name in ("a/group", "a/b", "a/b/c")] == [
        ["close"],
        ["open"],
        None,
    ]


def test_the_stage_in_the_contributing_guide_works(tmp_path):
    project = tmp_path / "project"
    for name in ("src", "rules", "scripts", "stan", "envs"):
        shutil.copytree(WORKFLOW / name, project / name)
    shutil.copy(WORKFLOW / "Snakefile", project)
    guide = (WORKFLOW / "CONTRIBUTING.md").read_text()
    for name, text in re.findall(r"(?ms)^`(\S+)`[^\n]*\n\n```\w+\n(.*?)^```", guide):
        (project / name).parent.mkdir(exist_ok=True)
        (project / name).write_text(text)
    listed = project / "src/latentbold/stages/listed.py"
    listed.write_text(listed.read_text().replace('"published",', '"published", "means",'))

    (tmp_path / "trials.csv").write_text("subject,rt\n1,1\n1,2\n2,5\n")
    (tmp_path / "study.yaml").write_text("data: {trials: trials.csv}\nmeans: {speed: rt}\n")
    command = ["snakemake", "-s", project / "Snakefile", "-c2", "--configfile", "study.yaml"]
    variables = os.environ | {"PYTHONPATH": str(project / "src")}
    done = subprocess.run(command, cwd=tmp_path, env=variables, text=True, capture_output=True)
    assert not done.returncode, done.stderr
    assert (tmp_path / "results/means/speed.tsv").read_text() == "subject\tmean\n1\t1.5\n2\t5\n"
    assert "We averaged speed for 2 participants." in (tmp_path / "results/report.html").read_text()
