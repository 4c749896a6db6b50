import gzip
import hashlib
import http.server
import threading
from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from latentbold.core.errors import InputError
from latentbold.core.preparation.prepare import prepare, response_counts
from latentbold.core.preparation.settings import Data, Download
from latentbold.core.preparation.sources import local_path
from latentbold.core.results import read_result, write_result
from latentbold.core.tables.columns import numbers
from latentbold.core.tables.ids import id_key, match_ids, sorted_ids
from latentbold.core.tables.reader import read_table

CLEAN = """subject,trial,context,rt,choice
01,1,identified,0.5,2
01,2,unidentified,1.25,0
02,1,identified,0.75,
02,2,unidentified,2.5,4
"""


def prepared(tmp_path, text, participants=None, name="trials.csv", **data):
    sources = {"trials": tmp_path / name}
    sources["trials"].write_bytes(text if isinstance(text, bytes) else text.encode())
    if participants:
        sources["participants"] = tmp_path / "participants.csv"
        sources["participants"].write_text(participants)
    return prepare(Data(**data), sources)


def trials(*arguments, **options):
    return prepared(*arguments, **options).trials.drop(columns="row")


LINES = CLEAN.splitlines(keepends=True)
SAVED = {
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "title": "Punishment study, wave 1\n\n" + CLEAN,
    "title padded by a spreadsheet": "Study,,,,\n,,,,\n" + CLEAN,
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("02,1", "\n02,1") + ",,,,\n\n",
    "header in other case": CLEAN.replace("choice", "Choice ").replace("subject", "Participant_ID"),
    "levels in other case": CLEAN.replace("1,identified,0.5", "1,Identified ,0.5"),
    "NA": CLEAN.replace("0.75,", "0.75,NA"),
    "n/a": CLEAN.replace("0.75,", "0.75,n/a"),
    "rows reversed": "".join([LINES[0], *LINES[:0:-1]]),
    "files joined": "".join([*LINES[:3], LINES[0], *LINES[3:]]),
    "row labels": "".join(f"{i or ''},{line}" for i, line in enumerate(LINES)),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one(tmp_path, kind):
    clean = trials(tmp_path, CLEAN)
    assert clean["rt"].tolist() == [0.5, 1.25, 0.75, 2.5]
    pd.testing.assert_frame_equal(trials(tmp_path, SAVED[kind]), clean)


def test_spreadsheets_and_gzip_read_as_the_clean_file(tmp_path):
    clean = trials(tmp_path, CLEAN)
    clean.to_excel(tmp_path / "book.xlsx", index=False, startrow=2)
    pd.testing.assert_frame_equal(trials(tmp_path, (tmp_path / "book.xlsx").read_bytes(), name="t.xlsx"), clean)
    pd.testing.assert_frame_equal(trials(tmp_path, gzip.compress(CLEAN.encode()), name="t.csv.gz"), clean)


def test_declared_codes_are_missing_and_absent_rows_are_counted(tmp_path):
    coded = trials(tmp_path, CLEAN.replace("0.75,", "0.75,-1.0"), missing={"choice": [-1]})
    pd.testing.assert_frame_equal(coded, trials(tmp_path, CLEAN))
    for table in (coded, coded.dropna()):
        assert response_counts(table, "choice")["missed"].tolist() == [0, 1]


def test_codes_saved_in_scientific_format_are_the_same_codes(tmp_path):
    text = "subject,age,choice\n1,0.00E+00,9.99E+02\n2,1.00E+00,1.00E+00\n"
    found = trials(tmp_path, text, levels={"age": {0: "younger", 1: "older"}}, missing={"choice": [999]})
    assert found["age"].tolist() == ["younger", "older"] and found["choice"].fillna(-1).tolist() == [-1, 1]


def test_columns_are_renamed_swapped_recoded_and_derived(tmp_path):
    text = "id,trial,a,b,cond\n1,1,5,7,2\n1,2,6,6,1\n"
    data = {"columns": {"subject": "ID", "a": "b", "b": "a", "context": "cond"}, "derived": {"gap": "a - b"}}
    table = trials(tmp_path, text, levels={"context": {1: "z", 2: "y"}}, **data)
    assert table["gap"].tolist() == [2, 0]
    assert table["context"].tolist() == ["y", "z"]
    assert list(table["context"].cat.categories) == ["z", "y"]


@pytest.mark.parametrize(
    ("text", "data", "message"),
    [
        (CLEAN + "01,2,identified,1,0\n", {}, "rows 3, 6: participant 01 has trial 2 more than once"),
        (CLEAN + "1,3,identified,1,0\n", {}, "'01' and '1' would be read as one"),
        (CLEAN + ",3,identified,1,0\n", {}, "row 6, column 'subject'"),
        (CLEAN + "03,1,identified,1,5,0\n", {}, "row 6: '0' stands in a column with no name"),
        (CLEAN + '03,1,"identified,1,0\n', {}, "quotation mark"),
        (CLEAN.replace("rt", "trial"), {}, "two columns are named 'trial'"),
        (CLEAN.encode("utf-16"), {}, "not UTF-8"),
        ("", {}, "holds no table"),
        (CLEAN, {"levels": {"context": ["identified"]}}, "row 3, column 'context': 'unidentified' is none of"),
        (CLEAN, {"columns": {"condition": "contxt"}}, "Did you mean 'context'"),
        (CLEAN, {"exclude": ["03"]}, "unknown participant '03'"),
        (CLEAN, {"order": ["trail"]}, "Did you mean 'trial'"),
    ],
)
def test_bad_tables_are_refused_by_place(tmp_path, text, data, message):
    with pytest.raises(InputError, match=message):
        prepared(tmp_path, text, **data)


def test_a_comma_that_could_mark_thousands_is_not_guessed(tmp_path):
    (tmp_path / "t.tsv").write_text("subject\trt\n1\t1,234\n2\t987\n")
    with pytest.raises(InputError, match="row 2, column 'rt': '1,234'"):
        numbers(read_table(tmp_path / "t.tsv"), "rt")


def test_beside_decimal_commas_a_point_marks_thousands(tmp_path):
    (tmp_path / "t.csv").write_text("rt;offer\n0,5;1.250\n1,5;2.000,5\n")
    assert read_table(tmp_path / "t.csv")["offer"].tolist() == [1250, 2000.5]


def test_participants_join_by_value_and_strays_are_named(tmp_path):
    tables = prepared(tmp_path, CLEAN, "participant_id,age\nsub-7,70\nsub2,22\n")
    ages = tables.participants.set_index("subject")["age"]
    assert ages["02"] == 22
    assert np.isnan(ages["01"])
    assert tables.unmatched.to_numpy().tolist() == [
        ["sub-7", "participants", "trials"],
        ["01", "trials", "participants"],
    ]


def test_fengs_misspelt_ids_are_named_and_not_guessed(shared):
    folder = shared / "data/feng2023"
    sources = {"trials": folder / "all_data.csv", "participants": folder / "mediation_data.csv"}
    tables = prepare(Data(columns={"subject": ["subid", "sub"]}), sources)
    assert tables.participants.dropna(subset="EC")["subject"].isin(tables.trials["subject"]).sum() == 23
    assert len(tables.unmatched) == 8


def test_cutlers_shared_id_is_refused_until_excluded(shared):
    sources = {"trials": shared / "data/cutler2021/Task_data_trial_by_trial.csv"}
    data = {"columns": {"subject": "ID", "trial": "trialno"}, "order": ["agent", "block", "trial"]}
    with pytest.raises(InputError, match="participant 201 has agent 3, block 1, trial 1 more than once"):
        prepare(Data(**data), sources)
    assert prepare(Data(**data, exclude=[201]), sources).trials["subject"].nunique() == 150


@given(st.lists(st.integers(0, 10**6), min_size=1, unique=True), st.sampled_from(["sub-{:03d}", "SUB{}", "{}.0"]))
def test_ids_match_and_sort_whatever_their_spelling(numbers, form):
    spelt = [form.format(number) for number in numbers]
    assert match_ids(spelt, numbers) == dict(zip(spelt, map(str, numbers), strict=True))
    assert [int(id_key(label)) for label in sorted_ids(spelt)] == sorted(numbers)


@given(st.lists(st.text("=+-@'\"<b>a1.\t ", min_size=1).filter(str.strip), min_size=1))
def test_results_keep_text_and_hold_no_formula(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "result.tsv"
    write_result(pd.DataFrame({"subject": labels, "x": -1.5}), path)
    assert read_result(path)["subject"].tolist() == labels
    assert not pd.read_csv(path, sep="\t", dtype=str)["subject"].str.match(r"[=@]").any()


def test_a_download_is_checked_and_cached_and_a_local_copy_needs_no_server(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    (tmp_path / "t.csv").write_text(CLEAN)
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url, digest = f"http://127.0.0.1:{server.server_port}/t.csv", hashlib.sha256(CLEAN.encode()).hexdigest()
        fetched = local_path(Download(url=url, sha256=digest))
        with pytest.raises(InputError, match="does not have the sha256"):
            local_path(Download(url=url, sha256="0" * 64))
        server.shutdown()
    assert fetched.read_text() == CLEAN
    assert local_path(Download(url=url, sha256=digest)) == fetched
    assert local_path(Download(url=url + "x", sha256=digest, local=tmp_path / "t.csv")) == tmp_path / "t.csv"
