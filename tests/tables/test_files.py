"""One file per participant, as experiment programs leave them."""

import json
import subprocess
from pathlib import Path

import pandas as pd
import pytest
from saved_tables import grid, save

from latentbold.config.study import load_study
from latentbold.core.errors import InputError
from latentbold.core.preparation.prepare import prepare
from latentbold.core.preparation.settings import Data
from latentbold.core.results import read_data
from latentbold.core.tables.columns import numbers
from latentbold.models.spec.responses import read_responses
from latentbold.paths import WORKFLOW
from latentbold.starter.folder import CONFIG, start_study

WHOLE = grid(3, 4, choice=["f", "j"], rt=[0.5, 1.25, 2, 4])


def read(source, **data):
    return prepare(Data(**data), {"trials": source})


def split(folder, name, drop=()):
    for person, rows in WHOLE.groupby("subject"):
        save(folder / name.format(person), rows.drop(columns=list(drop)))


def started(folder, source, **options):
    """The study that `init` writes, its printed steps, and its trials."""
    printed = start_study(folder / "study", trials=source, **options)
    study = load_study([folder / "study" / CONFIG])
    return study, printed, prepare(study.data, {"trials": study.data.trials}, study.task).trials


@pytest.mark.parametrize(
    ("name", "source", "drop", "data"),
    [
        ("{}_task_2024-05-01.csv", "", [], {}),
        ("sub-0{}_task-x_beh.csv", "", ["subject"], {}),
        ("{}.csv", "*.csv", ["subject"], {}),
        ("p{0}/log_{0}0h.csv", "**/log*", ["subject"], {"file_names": "p{subject}/*"}),
    ],
)
def test_a_folder_or_pattern_reads_as_the_whole_table(tmp_path, name, source, drop, data):
    folder = tmp_path / "raw [{1}]"
    split(folder, name, drop)
    for other in ("1.psydat", "1.log", ".hidden.csv", "~$1.csv"):
        save(folder / other, b"\xff\0")
    trials = read(folder / source, **data).trials
    assert trials["subject"].str[-1].astype(int).tolist() == WHOLE["subject"].tolist()
    assert trials[["trial", "choice", "rt"]].to_numpy().tolist() == WHOLE.iloc[:, 1:].to_numpy().tolist()


def test_files_may_differ_in_the_order_and_spelling_of_columns(tmp_path):
    save(tmp_path / "a.csv", "subject,key,RT\n1,f,5\n")
    save(tmp_path / "b.csv", "rt;button;Subject;note\n6;j;2;x\n")
    trials = read(tmp_path, columns={"choice": ["key", "button"]}).trials
    assert trials[["subject", "choice", "RT"]].to_numpy().tolist() == [["1", "f", 5], ["2", "j", 6]]
    with pytest.raises(InputError, match=r"b.csv has no column for 'choice'"):
        read(tmp_path, columns={"choice": "key"})
    assert len(read(tmp_path, columns={"choice": "key"}, exclude=2).trials) == 1


def test_a_mistake_is_named_in_its_own_file(tmp_path):
    split(tmp_path, "s{}.csv")
    save(tmp_path / "s4.csv", "subject,trial,choice,rt\n4,1,f,1\n4,2,f,slow\n")
    with pytest.raises(InputError, match=r"s4.csv, row 3, column 'rt': 'slow'"):
        numbers(read(tmp_path).trials, "rt")
    save(tmp_path / "s4 copy.csv", (tmp_path / "s4.csv").read_text())
    with pytest.raises(InputError, match=r"s4 copy.csv, .*s4.csv, rows 2, 2: participant 4 has trial 1 more than"):
        read(tmp_path)


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["s1_run1.csv", "s1_run2.csv", "s2_run1.csv"], "file_names"),
        (["run1.csv", "run2.csv"], "file_names"),
        (["s1_block_1.csv", "s1_block_2.csv"], "file_names"),
        (["s1.csv", "README.txt"], r"several kinds \(.csv, .txt\)"),
        (["s1.log"], "no table was found"),
    ],
)
def test_an_unclear_folder_is_refused(tmp_path, names, message):
    for name in names:
        save(tmp_path / name, "choice,rt\n1,2\n")
    with pytest.raises(InputError, match=message):
        read(tmp_path)


def test_the_names_of_files_do_not_sort_time(tmp_path):
    for session, time in (("pre", 1), ("post", 2)):
        save(tmp_path / f"s1_{session}.csv", f"trial,time\n1,{time}\n")
    names = {"file_names": "{subject}_{session}.csv"}
    assert "several files" in read(tmp_path, **names).order_doubt
    for order in ({}, {"order": ["session", "trial"]}):
        tables = read(tmp_path, levels={"session": ["pre", "post"]}, **names, **order)
        assert tables.trials["time"].tolist() == [1, 2] and not tables.order_doubt


def test_init_reads_psychopys_folder(tmp_path):
    for person in ("01", "02"):
        rows = [f",,,{person},001,", *(f"{n},{key},{n % 2},{person},001," for n, key in enumerate(["f", "None", "j"]))]
        text = "\n".join(["\ufefftrials.thisN,pick.keys,reward,participant,session,", *rows])
        save(tmp_path / f"data/{person}_bandit_2024-05-{person}_10h00.csv", text)
    study, printed, trials = started(tmp_path, tmp_path / "data")
    assert read_responses(trials, study.task).choice.tolist() == [0, -1, 1] * 2
    assert study.task.options == ["f", "j"] and "mean no response: [None]" in printed


def test_init_reads_jspsychs_json_with_ids_in_the_names(tmp_path):
    for person in (9, 10):
        records = [{"trial_index": n, "response": key, "keys": [1, 2]} for n, key in enumerate(["a", None, "b", "c"])]
        save(tmp_path / f"data/p{person}.json", json.dumps(records))
    study, _, trials = started(tmp_path, tmp_path / "data/*.json")
    assert trials["subject"].unique().tolist() == ["p9", "p10"] and study.task.options == ["a", "b", "c"]
    assert read_responses(trials, study.task).choice.tolist() == [0, -1, 1, 2] * 2


def test_init_vouches_for_no_doubtful_option_level_or_order(tmp_path):
    table = grid(choice=[1, 2, 0], mood=["PA", "NA"], block=[2] * 6 + [1] * 6)
    study, printed, trials = started(tmp_path, save(tmp_path / "trials.csv", table))
    assert not study.task.options and not study.data.levels and trials["trial"].tolist() == table["trial"].tolist()
    assert "1 (16 rows), 2 (16 rows), 0 (16 rows)" in printed and "if you use mood" in printed


def test_e_primes_logs_and_exports(tmp_path):
    def frame(level, **values):
        lines = [f"Level: {level}", "*** LogFrame Start ***", *(f"{k}: {v}" for k, v in values.items())]
        return ["\t" * (level - 1) + line for line in (*lines, "*** LogFrame End ***")]

    lines = ["*** Header Start ***", "LevelName: Session", "LevelName: Block", "Subject: 7", "*** Header End ***"]
    for block, keys in enumerate([(1, ""), (2, 1)], 1):
        lines += [line for key in keys for line in frame(3, Procedure="Trial", **{"Pick.RESP": key})]
        lines += frame(2, Procedure="Half", Block=block)
    save(tmp_path / "logs/task-7-1.txt", "\r\n".join(lines + frame(1, Subject=7)).encode("utf-16"))
    export = "C:\\task.edat2\nSubject\tBlock\tPick.RESP\n7\t1\t1\n7\t1\t\n7\t2\t2\n7\t2\t1\n"
    save(tmp_path / "exports/task-7-1.txt", export.encode("utf-16"))
    for kind in ("logs", "exports"):
        with pytest.raises(InputError, match="encoding: utf-16"):
            read(tmp_path / kind)
        trials = started(tmp_path / f"from_{kind}", tmp_path / kind, encoding="utf-16")[2].fillna({"choice": -1})
        assert trials[["block", "choice"]].to_numpy().tolist() == [[1, 1], [1, -1], [2, 2], [2, 1]]


def test_every_file_is_an_input_of_the_workflow(tmp_path):
    def run():
        command = ["snakemake", "-s", WORKFLOW / "Snakefile", "-c1", "--configfile", "config.yaml", "--"]
        subprocess.run([*command, Path("results/data/trials.tsv")], cwd=tmp_path, check=True, capture_output=True)
        return read_data(tmp_path / "results/data/trials.tsv")

    split(tmp_path / "raw", "s{}.csv", ["subject"])
    save(tmp_path / "config.yaml", "data: {trials: raw}")
    assert run()["rt"].sum() == 3 * 7.75
    save(tmp_path / "raw/s2.csv", pd.DataFrame({"trial": [1], "choice": "f", "rt": 100}))
    assert run()["rt"].sum() == 2 * 7.75 + 100


@pytest.mark.parametrize(("drop", "data"), [([], {}), (["subject"], {"file_names": "s{subject}.csv"})])
@pytest.mark.parametrize("copy", ["s2 (1).csv", "old/s2.csv"])
def test_a_copied_file_is_refused_without_trial_numbers(tmp_path, copy, drop, data):
    split(tmp_path, "s{}.csv", ["trial", *drop])
    save(tmp_path / copy, (tmp_path / "s2.csv").read_bytes())
    with pytest.raises(InputError, match="hold the same rows"):
        read(tmp_path, **data)
    assert len(read(tmp_path, exclude=["2", "2 (1)"][: 1 + ("(" in copy and bool(drop))], **data).trials) == 8


@pytest.mark.parametrize("data", [{}, {"file_names": "{subject}_task.csv"}])
def test_an_ending_matches_in_any_case(tmp_path, data):
    split(tmp_path, "s{}_task.csv", ["subject"])
    (tmp_path / "s1_task.csv").rename(tmp_path / "s1_task.CSV")
    assert list(read(tmp_path / "*.csv", **data).trials["subject"].unique()) == ["s1", "s2", "s3"]


@pytest.mark.parametrize("content", ["", "trial,choice,rt\n"])
@pytest.mark.parametrize(("drop", "label"), [([], "4"), (["subject"], "s04")])
def test_only_an_excluded_participants_file_may_lack_rows(tmp_path, content, drop, label):
    split(tmp_path, "s0{}.csv", drop)
    save(tmp_path / "s04.csv", content)
    assert len(read(tmp_path, exclude=[label]).trials) == len(WHOLE)
    with pytest.raises(InputError, match=r"s04\.csv holds no table.*'s04' under data\.exclude"):
        read(tmp_path)
