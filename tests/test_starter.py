"""`latentbold init` and `latentbold check`, as a new user calls them."""

import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hatchling.builders.wheel import WheelBuilder

from latentbold.config.study import load_study
from latentbold.core.errors import InputError
from latentbold.paths import WORKFLOW
from latentbold.starter.folder import CONFIG, start_study


def latentbold(folder, *arguments, fails=False):
    command = [sys.executable, "-c", "from latentbold.cli import main; main()", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    assert bool(done.returncode) == fails and "Traceback" not in done.stdout, done.stdout
    return done.stdout


@pytest.fixture
def learning():
    rng = np.random.default_rng(0)
    index = pd.MultiIndex.from_product(
        [range(1, 5), ["self", "no: #1 💻"], range(1, 21)], names=["ID", "for", "Trial No"]
    )
    return pd.DataFrame({"Response": rng.integers(1, 3, 160), "Reward": rng.integers(2, size=160)}, index).reset_index()


def test_the_demo_folder_plans_the_whole_demo(tmp_path):
    latentbold(tmp_path, "init", "my study")
    printed = latentbold(tmp_path / "my study", "check")
    assert re.search(r"fit_model +5\n", printed) and re.search(r"first_level +27\n", printed)
    assert "pass every check" in printed and not (tmp_path / "my study/results").exists()


def test_a_trial_table_gives_a_config_that_passes_unedited(tmp_path, learning):
    learning.to_csv(tmp_path / "my trials.csv", index=False, sep=";", encoding="utf-8-sig")
    latentbold(tmp_path, "init", "study", "--trials", "my trials.csv")
    study = load_study([tmp_path / "study" / CONFIG])
    assert study.data.columns == {
        "subject": ["ID"],
        "choice": ["Response"],
        "outcome": ["Reward"],
        "trial": ["Trial No"],
    }
    assert list(study.data.levels["for"]) == ["no: #1 💻", "self"]
    assert (study.data.order, study.task.reset) == (["for", "trial"], ["for"])
    assert "160 trials of 4 participants" in latentbold(tmp_path / "study", "check")


def test_a_model_of_ones_own_starts_from_a_file_whose_mistakes_are_found_by_line(tmp_path, learning):
    learning.drop(columns="Reward").to_csv(tmp_path / "trials.csv", index=False)
    assert "To do: write your model" in latentbold(tmp_path, "init", ".", "--trials", "trials.csv")
    assert load_study([tmp_path / CONFIG]).data.trials == Path("trials.csv")
    latentbold(tmp_path, "check")
    model = tmp_path / "my_model.stan"
    model.write_text(model.read_text().replace(".* bias;", ".* bais;"))
    assert "'my_model.stan', line 7" in latentbold(tmp_path, "check", fails=True)


def test_a_bids_folder_gives_its_task_derivatives_and_events(tmp_path):
    for name in ("sub-01/func/sub-01_task-a_events.tsv", "sub-01/func/sub-01_task-b_events.tsv"):
        (tmp_path / "bids" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "bids" / name).write_text("onset\tduration\ttrial_type\n0\t1\tcue\n4\t1\t2 go's\n")
    image = tmp_path / "bids/derivatives/fmriprep/sub-01/func/sub-01_task-b_desc-preproc_bold.nii.gz"
    image.parent.mkdir(parents=True)
    image.touch()
    with pytest.raises(InputError, match=r"several tasks \(a, b\)"):
        start_study(tmp_path / "study", bids=tmp_path / "bids")
    start_study(tmp_path / "study", bids=tmp_path / "bids", bids_task="b")
    imaging = load_study([tmp_path / "study" / CONFIG]).imaging
    assert (imaging.select, imaging.derivatives) == ({"task": ["b"]}, image.parents[2])
    events = imaging.glms["task"].events
    assert {name: event.rows for name, event in events.items()} == {
        "type1_2_go_s": 'trial_type == "2 go\'s"',
        "cue": None,
    }


def test_nothing_is_overwritten(tmp_path):
    (tmp_path / "Snakefile").write_text("mine")
    assert "is left as it is" in latentbold(tmp_path, "init", ".", fails=True)
    assert [path.name for path in tmp_path.iterdir()] == ["Snakefile"]
    assert (tmp_path / "Snakefile").read_text() == "mine"


def test_the_tutorials_files_pass_their_check_on_the_real_events(tmp_path, shared):
    (tmp_path / "srndna").symlink_to(shared / "data/srndna")
    people = [path.name for path in sorted((tmp_path / "srndna").glob("sub-*"))]
    pd.DataFrame({"subjID": people, "older": np.arange(50) % 2}).to_csv(tmp_path / "participant_L3_47.csv")
    start_study(tmp_path / "ultimatum", bids=tmp_path / "srndna")
    for name, text in re.findall(
        r"`([\w./]+)`:\n\n```\w+\n(.*?)```", (WORKFLOW / "docs/tutorial.md").read_text(), re.DOTALL
    ):
        assert text.count("\n") < 40
        (tmp_path / "ultimatum" / name).write_text(text)
    printed = latentbold(tmp_path / "ultimatum", "check")
    assert "of 47 participants" in printed and re.search(r"compile_program +2\n", printed)


def test_the_wheel_carries_the_workflow(tmp_path, monkeypatch):
    wheel = next(WheelBuilder(str(WORKFLOW)).build(directory=str(tmp_path), versions=["standard"]))
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    latentbold(tmp_path, "init", "study")
    planned = subprocess.check_output(["snakemake", "--dry-run"], cwd=tmp_path / "study", text=True)
    # Planning reads the Stan files to name the program, and the captions to check the figures.
    assert "compile_program" in planned and "draw_brain" in planned
    where = subprocess.check_output(
        [sys.executable, "-c", "import latentbold.paths as p; print(p.WORKFLOW)"], text=True
    )
    assert where.strip() == str(tmp_path / "site/latentbold/files")
