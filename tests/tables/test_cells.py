"""No row is lost, and no cell changes how another is read."""

import csv
import gzip
import io

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from saved_tables import grid, save, tables_of, trials_of

from latentbold.core.errors import InputError
from latentbold.core.results import read_data, write_data
from latentbold.core.tables.columns import numbers
from latentbold.core.tables.reader import read_table

SEEDED = settings(derandomize=True, max_examples=60, deadline=None, database=None)
AWKWARD = [
    "1,2",
    "1,234",
    "3.125",
    "NA",
    "null",
    "n/a",
    '"',
    '"a',
    'b"',
    "a;b",
    "a|b",
    "a\tb",
    "a b",
    "Total",
    "=1",
    "",
]
NOTES = st.lists(st.sampled_from(AWKWARD) | st.text("a1,.;|\t\"' \n", max_size=8), min_size=8, max_size=8)
AMOUNTS = st.lists(st.integers(100, 9999).map(lambda x: (10 * x + 5) / 1000), min_size=8, max_size=8)


def rows_with(notes, amounts):
    rows = [
        [1 + row // 4, 1 + row % 4, note, amount] for row, (note, amount) in enumerate(zip(notes, amounts, strict=True))
    ]
    return [["subject", "trial", "note", "amount"], *rows]


@SEEDED
@given(NOTES, AMOUNTS, st.sampled_from(",\t|;"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_a_well_formed_file_keeps_every_row_and_number(tmp_path_factory, notes, amounts, separator, quoting):
    # Two lines of a cell that each look like a whole row are refused, as lone quotation marks.
    assume(not any("\n" in note and note.count(separator) >= 3 for note in notes))
    if separator == ";":
        amounts[0] = 0.5  # there, a column must show its own decimal mark
    text = io.StringIO()
    csv.writer(text, delimiter=separator, quoting=quoting).writerows(rows_with(notes, amounts))
    folder = tmp_path_factory.getbasetemp()
    table = trials_of(folder, text.getvalue())
    write_data(table, folder / "kept.tsv")
    for found in (table, read_data(folder / "kept.tsv")):
        assert found["amount"].tolist() == amounts
        assert found["trial"].tolist() == [1, 2, 3, 4] * 2


@SEEDED
@given(
    st.lists(st.sampled_from(AWKWARD) | st.just('"') | st.just("ok"), min_size=8, max_size=8),
    AMOUNTS,
    st.sampled_from(",\t"),
)
def test_a_file_written_without_quoting_is_read_whole_or_refused(tmp_path_factory, notes, amounts, separator):
    text = "\n".join(separator.join(map(str, row)) for row in rows_with(notes, amounts))
    try:
        table = trials_of(tmp_path_factory.getbasetemp(), text)
    except InputError:
        assert any(note.startswith('"') or separator in note for note in notes)
    else:
        assert table["amount"].tolist() == amounts


@pytest.mark.parametrize("separator", ",\t")
def test_a_comma_in_another_column_changes_no_number(tmp_path, separator):
    table = grid(2, 2, gain=["3.125", "4.375"], keys=["1,2", "1"]).to_csv(sep=separator, index=False)
    assert trials_of(tmp_path, table)["gain"].tolist() == [3.125, 4.375] * 2


@pytest.mark.parametrize(
    ("cells", "separator", "decimal", "expected"),
    [
        (["3.125", "1,2"], "\t", ",", [3125, 1.2]),
        (["1.250", "987"], ";", ",", [1250, 987]),
        (["1.250", "987", "12"], "\t", ".", [1.25, 987, 12]),
        (["1,250", "987"], "\t", ".", [1250, 987]),
        (["1,250", "2,125"], "\t", ",", [1.25, 2.125]),
    ],
)
def test_a_mark_that_the_column_leaves_open_is_declared(tmp_path, cells, separator, decimal, expected):
    text = grid(1, len(cells), x=cells, other=["0,5"]).to_csv(sep=separator, index=False)
    write_data(trials_of(tmp_path, text), tmp_path / "kept.tsv")
    with pytest.raises(InputError, match=r"row 2, column 'x'.*decimal: ','"):
        numbers(read_data(tmp_path / "kept.tsv"), "x")
    table = trials_of(tmp_path, text, decimal=decimal)
    assert table["x"].tolist() == expected and set(table["other"]) == {0.5}


def test_thousands_that_the_column_shows_are_read(tmp_path):
    assert trials_of(tmp_path, grid(1, 3, pay=["1,250.50", "1,300", "12"]))["pay"].tolist() == [1250.5, 1300, 12]
    assert trials_of(tmp_path, grid(1, 3, rt=["0,5", "0.75", "3.125"]))["rt"].tolist() == [0.5, 0.75, 3.125]


def test_a_bad_cell_among_participants_is_named_by_its_id(tmp_path):
    people = tables_of(tmp_path, grid(2), people="subject,age\n2,unknown\n1,30\n").participants
    with pytest.raises(InputError, match=r"people\.csv, participant 2, column 'age': 'unknown'"):
        numbers(people, "age")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ('1,1,",5\n1,2,ok,6\n1,3,",7\n', "lines 2 to 4: two quotation marks"),
        ('1,1,"so,5\n1,2,dull",6\n1,3,ok,7\n', "lines 2 to 3: two quotation marks"),
        ('1,1,ok,5\n1,2,","\n1,3,ok,7\n', "line 3: two quotation marks"),
        ("1,1,ok,5\n1,2,1,2,\n1,3,ok,7\n", "row 3 has 5 cells, not 4"),
        ("1,1,1,2,5\n1,2,1,2,6\n1,3,1,2,7\n", "row 2: '5' stands in a column with no name in row 1"),
    ],
)
def test_a_cell_that_swallows_or_shifts_others_is_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        trials_of(tmp_path, "subject,trial,note,rating\n" + rows)


def test_long_cells_and_cells_of_several_lines_are_read(tmp_path):
    page = '<p style="a:1;b:2">\nPress, then wait;\n</p>' + "x" * 200_000
    table = trials_of(tmp_path, grid(2, 3, page=[page, "x;\ny;\nz;\nw;"], rt=[1, 2, 3]))
    assert table["rt"].tolist() == [1, 2, 3] * 2 and len(table["page"][0]) > 200_000


@pytest.mark.parametrize("label", ["Total", "Grand Total", "2 Total", "Mittelwert", "SD", "Exported by Ann"])
def test_a_summary_row_is_no_participant(tmp_path, label):
    text = grid(rt=[1, 2]).drop(columns="trial").to_csv(index=False) + f"{label},72\n"
    with pytest.raises(InputError, match=f"row 50, column 'subject': '{label}' looks like a summary"):
        trials_of(tmp_path, text)
    assert len(trials_of(tmp_path, text, exclude=[label])) == 48


def test_a_mean_among_participants_is_refused_but_initials_are_people(tmp_path):
    with pytest.raises(InputError, match=r"people.csv, row 4, column 'subject': 'Mean'"):
        tables_of(tmp_path, grid(2), people="subject,age\n1,20\n2,30\nMean,25\n")
    trials = grid(3).assign(subject=np.repeat(["AB", "SD", "NA"], 12))
    people = tables_of(tmp_path, trials, people="subject,age\nAB,20\nSD,30\nNA,40\n").participants
    write_data(people, tmp_path / "kept.tsv")
    assert read_data(tmp_path / "kept.tsv").to_numpy().tolist() == [["AB", 20], ["NA", 40], ["SD", 30]]


def test_a_lost_id_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 50, column 'subject': 'NA' is no ID"):
        trials_of(tmp_path, grid().to_csv(index=False) + "NA,3\n")


@pytest.mark.parametrize(
    "text",
    [
        '"subject" "kind" "rt"\n"1" 7 "no go" 0.5\n"2" 7 "go" NA\n',
        '"subject"\t"kind"\t"rt"\n"1"\t7\t"no go"\t0.5\n"2"\t7\t"go"\tNA\n',
        '"subject","kind","rt"\n"1",7,"no go",0.5\n"2",7,"go",NA\n',
        '"subject" "kind" "rt"\n"1" 7 "no go" 0,5\n"2" 7 "go" NA\n',
        '"subject" "kind" "rt" "said"\n7 "no go" 0.5 "a \\"b\\", c"\n7 "go" NA "d"\n',
        "subject\tkind\trt\n11\t7\tno go\t0.5\n12\t7\tgo\tNA\n",
        '  subject   kind     rt \n        7   "no go"  0.5 \n        7   go       NaN\n',
        "subject,x,kind,x,rt,rt\n7,1,no go,2,0.5,0.5\n7,3,go,4,,\n",
    ],
)
def test_tables_from_r_with_spaces_or_with_repeated_names(tmp_path, text):
    table = trials_of(tmp_path, text)
    assert table[["subject", "kind", "rt"]].fillna(-1).to_numpy().tolist() == [["7", "no go", 0.5], ["7", "go", -1]]


def test_spaces_in_a_title_and_in_every_row_are_no_separators(tmp_path):
    table = trials_of(tmp_path, "My study\nsubject,start time\n1,May 2\n2,May 3\n")
    assert table["start time"].tolist() == ["May 2", "May 3"]


def test_a_row_that_lacks_a_cell_between_spaces_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 3 has 2 cells, not 3"):
        trials_of(tmp_path, "subject choice rt\n1 2 5\n1 6\n1 1 7\n1 1 8\n")


def test_a_repeated_name_is_refused_where_it_is_used_until_one_is_chosen(tmp_path):
    text = "subject,rt,rt\n1,5,6\n"
    with pytest.raises(InputError, match="two columns are named 'rt'"):
        numbers(trials_of(tmp_path, text), "rt")
    assert trials_of(tmp_path, text, columns={"rt": "rt (2)"})["rt"].tolist() == [6]


def test_two_columns_under_one_name_are_refused_unless_they_agree(tmp_path):
    table = grid(key=[1, 2], button=[1, 1], copy=[1, 2])
    with pytest.raises(InputError, match=r"both 'key' and 'button'.*row 3: '2' and '1'"):
        trials_of(tmp_path, table, columns={"choice": ["key", "button"]})
    assert trials_of(tmp_path, table, columns={"choice": ["key", "copy"]})["choice"].tolist() == [1, 2] * 24


def test_a_file_without_its_content_names_the_cause(tmp_path):
    packed = gzip.compress(grid(20).to_csv().encode())
    (tmp_path / "link.csv").symlink_to(".git/annex/objects/ab/MD5E-s1--0.csv")
    causes = {
        save(tmp_path / "garbled.csv.gz", packed[:12] + b"\xff" * 20 + packed[32:]): "not a whole gzip file",
        save(tmp_path / "cut.csv.gz", packed[:-30]): "not a whole gzip file",
        save(tmp_path / "plain.csv.gz", "a,b\n1,2\n"): "not a whole gzip file",
        tmp_path / "link.csv": "datalad get",
        save(tmp_path / "unlocked.xlsx", "/annex/objects/MD5E-s1--0.xlsx\n"): "datalad get",
        save(tmp_path / "large.csv", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n"): "git lfs pull",
    }
    for path, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            read_table(path)


def test_a_tilde_is_the_home_folder_and_braces_are_text(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    save(tmp_path / "{wave}[1].csv", "a,b\n1,2\n")
    assert read_table("~/{wave}[1].csv")["b"].tolist() == [2]
