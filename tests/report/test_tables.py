"""The tables for a journal, and the published values."""

import re
import shutil
import subprocess

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.results import read_result, write_result
from latentbold.render.markup import markdown, markdown_text, write_table
from latentbold.render.table import Table, intervals, numbers
from latentbold.render.wording import correlation, fixed, p_value, rounded
from latentbold.stages.published.journal import comparison


def test_numbers_are_printed_as_journals_do():
    assert [p_value(p) for p in (1e-9, 0.001, 0.0499, 0.9999)] == ["p < .001", "p = .001", "p = .050", "p > .999"]
    assert [fixed(x) for x in (-0.001, -1.5, float("nan"))] == ["0.00", "−1.50", ""]
    assert [correlation(r) for r in (-0.456, 0.9998, 1.0)] == ["−.46", ".9998", "1.00"]
    assert [rounded(x) for x in (12345.6, 0.000012345)] == ["12346", "0.0000123"]


def test_the_tables_hold_the_results(tiny):
    results = tiny[0] / "results"
    effects, source = (
        read_result(results / f"{x}.tsv") for x in ("tables/mixed_effects_kinds", "mixed/kinds/estimates")
    )
    assert list(effects["Term"][1:]) == list(source["term"][1:])
    assert list(effects["Estimate"]) == pytest.approx(list(source["estimate"]), abs=0.005)
    found = read_result(results / "imaging/group/blob/clusters.tsv").query("significant")
    clusters = read_result(results / "tables/clusters_blob.tsv")
    assert clusters[["Voxels", *"xyz"]].to_numpy().tolist() == found[["voxels", *"xyz"]].to_numpy().tolist()
    note = (results / "tables/clusters_blob.md").read_text()
    assert all(text in note for text in ("n = 9", "p < .001 (|t| > 4.50, df = 8)", "256 sign flips", "8 × 8 × 8 mm"))
    assert "No cluster survived" in (results / "tables/clusters_noise.md").read_text()


def test_names_stay_text_in_spreadsheets_and_markdown(tiny, hostile):
    folder = tiny[0] / "results/tables"
    assert list(read_result(folder / "published.tsv")["Quantity"]) == hostile
    assert "\n'=1+1\t" in (folder / "published.tsv").read_text()
    firsts = [
        re.split(r"(?<!\\)\|", line)[1].strip() for line in (folder / "published.md").read_text().splitlines()[4:8]
    ]
    assert firsts == [r"\<b>x\</b>", "a_b%", "=1+1", r"a\|b"]


@given(st.text(r"ab1 \|*_`<>[]()&#;~$" + "\n", max_size=12))
def test_markdown_escapes_can_be_undone_and_leave_no_markup(text):
    escaped = markdown_text(text)
    assert re.sub(r"\\(.)", r"\1", escaped) == " ".join(text.split())
    assert not re.search(r"<[\w/]|`|\]\(|&\w|[*~]\w|\w[*~]|\b_", re.sub(r"\\.", " ", escaped))
    row = markdown(Table("c", {"name": [text + "x"], "n": numbers([1])})).splitlines()[-1]
    assert re.sub(r"\\.", "", row).count("|") == 3


def test_latex_compiles_fits_the_page_and_keeps_names(tiny, hostile, tmp_path):
    if not (shutil.which("pdflatex") and shutil.which("pdftotext")):
        pytest.skip("needs pdflatex and pdftotext")
    names = [*hostile, r"\input{x}", "[a]", "*a", "a--b", "#1&$x^2~{", '"a"']
    long = ["a_rather_long_name_" * 4, "x" * 70] * 40
    count = len(names + long)
    columns = {"Name": names + long, "Again": long + names, "χ²": numbers(range(count), 2)}
    columns["95% CI"] = intervals([-1000] * count, range(count), 2)
    write_table(Table("Long 100%", columns, "Δ, η ≤ 1 × d′"), tmp_path / "long_names", simulated=True)
    inputs = "".join(rf"\input{{{x}}}" for x in (tmp_path / "long_names.tex", *tiny[0].glob("results/tables/*.tex")))
    packages = r"\usepackage[T1]{fontenc}\usepackage{lmodern,array,booktabs,longtable}"
    (tmp_path / "paper.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{inputs}\end{{document}}"
    )
    for _ in range(2):
        done = subprocess.run(["pdflatex", "-halt-on-error", "paper"], cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout
    assert "Overfull" not in done.stdout
    text = subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=tmp_path, text=True)
    assert all(name in text for name in names if name != hostile[-1]) and "Long 100% (simulated data)" in text


@pytest.fixture
def beside(tmp_path):
    rows = {"parameter": ["eta", "eta", "tau"], "level": ["a", "b", None], "mean": [0.23049, -2.0449, 1e-5]}
    for model, winner in (("M1", False), ("M2", True)):
        (tmp_path / f"fits/{model}").mkdir(parents=True)
        write_result(pd.DataFrame(rows if winner else {"mean": [9]}), tmp_path / f"fits/{model}/group.tsv")
    (tmp_path / "comparison").mkdir()
    write_result(pd.DataFrame({"model": ["M1", "M2"], "winner": [False, True]}), tmp_path / "comparison/ranking.tsv")

    def compare(**entry):
        entry = {"table": "fits/winner/group", "column": "mean", "value": 1} | entry
        table, missing = comparison(
            parse_study({"results": tmp_path, "published": {"paper": "P", "values": {"x": entry}}})
        )
        return *table.rows[0][1:], *missing

    return compare


def test_our_value_takes_the_published_ones_form(beside):
    assert beside(row={"level": "A"}, value=".250") == (".230", ".250")
    assert beside(row={"level": "b"}, value=-2.1) == ("−2.0", "−2.1")
    assert beside(row={"level": None}, value="0.001") == ("0.000010", "0.001")
    assert beside(table="comparison/ranking.tsv", row={"winner": True}, column="model", value="M5") == ("M2", "M5")


def test_mistakes_in_published_values_are_named(beside, tiny, workflow):
    with pytest.raises(InputError, match="Did you mean 'mean'"):
        beside(column="meen")
    with pytest.raises(InputError, match=r"2 rows match.*by level"):
        beside(row={"parameter": "eta"})
    ours, _, why = beside(row={"parameter": "etta"})
    assert ours == "no such row" and "Did you mean 'eta'" in why
    folder, config = tiny
    for table, nearest in {
        "mixed/kind/tests": "mixed/kinds/tests",
        "imaging/group/blob/peak": "imaging/group/blob/peaks",
    }.items():
        published = {"paper": "P", "values": {"x": {"table": table, "column": "p", "value": 1}}}
        assert f"Did you mean '{nearest}'" in workflow(folder, config | {"published": published}, "-n", fails=True)
