"""Options and levels are declared or evident, and never guessed."""

import numpy as np
import pandas as pd
import pytest
import yaml
from modelling import bound_model_of
from saved_tables import grid, save, tables_of, trials_of

from latentbold.config.study import parse_study
from latentbold.core.errors import InputError
from latentbold.core.expressions import evaluate, select
from latentbold.core.links import with_participants
from latentbold.core.preparation.settings import Data
from latentbold.core.results import read_data, write_data, write_result
from latentbold.core.tables.columns import factor
from latentbold.core.tables.reader import read_table
from latentbold.models.spec.responses import read_responses
from latentbold.models.spec.settings import Task
from latentbold.stages.data import methods
from latentbold.stages.data.findings import sections


def kept(table, folder):
    """A table as the jobs receive it."""
    write_data(table, folder / "kept.tsv")
    return read_data(folder / "kept.tsv")


@pytest.mark.parametrize("options", [[1, 2], ["left", "right"]])
@pytest.mark.parametrize("code", ["None", "[]", "timeout", ".", 0, 3, "lefy"])
def test_a_third_value_is_not_guessed_to_be_an_option(tmp_path, options, code):
    table = grid(choice=[*options, *options, *options[::-1][:1], code])
    with pytest.raises(InputError, match="may be an option") as refusal:
        read_responses(kept(trials_of(tmp_path, table), tmp_path), Task())
    assert f"{options[1]} (24 rows), {options[0]} (16 rows), {code} (8 rows)" in str(refusal.value)
    responses = read_responses(trials_of(tmp_path, table, missing={"choice": [code]}), Task())
    assert responses.choice.tolist() == [0, 1, 0, 1, 1, -1] * 8


@pytest.mark.parametrize(
    ("columns", "task", "options"),
    [
        ({"choice": ["b", "a", "NA", "null", "n/a"]}, {}, ["a", "b"]),
        ({"choice": ["space", "None"]}, {}, ["None", "space"]),
        ({"choice": [1, 2, 3]}, {"schedule": {"probabilities": [0.2, 0.5, 0.8]}}, ["1", "2", "3"]),
        ({"choice": list("abc"), "x": list("abc"), "y": ["b", "NA", "a"]}, {"offered": ["x", "y"]}, list("abc")),
        ({"choice": ["PA", "NA", "n/a"]}, {"options": ["PA", "NA"]}, ["PA", "NA"]),
        ({"choice": ["effect", "null"]}, {"options": ["effect", None]}, ["effect", "null"]),
    ],
)
def test_options_that_cannot_be_mistaken(tmp_path, columns, task, options):
    responses = read_responses(kept(trials_of(tmp_path, grid(**columns), task=task), tmp_path), Task(**task))
    assert responses.options == options
    expected = [options.index(str(x)) if str(x) in options else -1 for x in columns["choice"]]
    assert responses.choice[: len(expected)].tolist() == expected


def test_no_response_does_not_become_a_choice_by_comparison(tmp_path):
    table = grid(key=["f", "j", "None"], button=[1, 2, "timeout"])
    with pytest.raises(InputError, match="row 4, column 'key': 'None' would count as a choice"):
        trials_of(tmp_path, table, derived={"choice": "key == 'f'"})
    with pytest.raises(InputError, match="row 4, column 'button': 'timeout' is not a plain number"):
        trials_of(tmp_path, table, derived={"right": "button == 2"})
    found = trials_of(tmp_path, table, derived={"choice": "key == 'f'"}, missing={"key": "None"})
    np.testing.assert_array_equal(found["choice"][:3], [1, 0, np.nan])


@pytest.mark.parametrize("cells", [[0, 1, "."], [1, "none", "none"], ["0,5", "1,5", "?"]])
def test_words_do_not_turn_numbers_into_a_factor(tmp_path, cells):
    table = kept(trials_of(tmp_path, grid(dose=cells)), tmp_path)
    with pytest.raises(InputError, match=r"is not a plain number.*levels: \{dose:"):
        evaluate("dose", table)


def test_rows_that_are_left_out_do_not_decide_what_a_column_holds(tmp_path):
    table = grid(screen=["welcome", "trial", "trial"], choice=["space", 1, 2], cue=["none", "a", "b"])
    table.loc[table["screen"] == "welcome", ["subject", "trial"]] = ""
    found = trials_of(tmp_path, table, rows="screen == 'trial'", levels={"cue": ["a", "b"]})
    assert found["choice"].tolist() == [1, 2] * 16 and found["row"][0] == 3


@pytest.mark.parametrize("word", ["NA", "null", "Null"])
def test_an_undeclared_na_among_text_is_refused_only_where_it_matters(tmp_path, word):
    table = kept(trials_of(tmp_path, grid(mood=["PA", word, "calm"], rt=[1, word, 3])), tmp_path)
    np.testing.assert_array_equal(evaluate("rt", table)[:3], [1, np.nan, 3])
    assert select("mood == 'PA'", table).sum() == select(f"mood == '{word}'", table).sum() == 16
    for use in (lambda: evaluate("mood", table), lambda: select("mood != 'PA'", table)):
        with pytest.raises(InputError, match=rf"row 3, column 'mood'.*levels: \{{mood: .*missing: \{{mood: \['{word}"):
            use()
    assert trials_of(tmp_path, grid(mood=["PA", word]), missing={"mood": word})["mood"].isna().sum() == 24


@pytest.mark.parametrize(("word", "in_yaml"), [("NA", "NA"), ("null", None), ("n/a", "n/a"), ("NaN", "NaN")])
def test_a_declared_level_is_a_level(tmp_path, word, in_yaml):
    table = trials_of(tmp_path, grid(mood=["PA", word, "", "#N/A"]), levels={"mood": ["PA", in_yaml]})
    assert evaluate("mood", kept(table, tmp_path)).value_counts().to_dict() == {"PA": 12, word: 12}


def test_a_participant_column_keeps_its_doubt_when_it_is_joined(tmp_path):
    tables = tables_of(tmp_path, grid(3), people="subject,region,patient\n1,EU,TRUE\n2,NA,FALSE\n3,NA,NA\n")
    joined = with_participants(kept(tables.trials, tmp_path), kept(tables.participants, tmp_path))
    assert joined.attrs["logical"] == ["patient"]
    with pytest.raises(InputError, match="may be a level or mean no value"):
        evaluate("region", joined)


def test_in_bids_only_n_a_is_blank(tmp_path):
    path = save(tmp_path / "events.tsv", "trial_type\tmood\trt\nnull\tNA\t1\nnull\tPA\tNaN\nn/a\tn/a\tn/a\n")
    events = read_table(path, bids=True)
    assert events.fillna(-1).to_numpy().tolist() == [["null", "NA", 1], ["null", "PA", -1], [-1, -1, -1]]
    assert select("trial_type != 'absent in this run'", events).sum() == 2
    assert list(read_table(save(path, "onset\tduration\n"), bids=True)) == ["onset", "duration"]


@pytest.mark.parametrize(
    "text", ["cond == 'gian'", "'gian' != cond", "cond in ['loss', 'gian']", "contains(cond, 'gia')", "trial == 'gain'"]
)
def test_a_comparison_with_a_value_that_no_row_has_is_refused(tmp_path, text):
    with pytest.raises(InputError, match=r"(Available|values are): (gain, loss|1, 2, 3)"):
        trials_of(tmp_path, grid(cond=["gain", "loss"]), derived={"flag": text})


def test_an_id_is_compared_by_value(tmp_path):
    table = grid(2).assign(subject=np.repeat(["sub-01", "sub-02"], 12))
    assert set(trials_of(tmp_path, table, rows="subject != 2")["subject"]) == {"sub-01"}


def learner_by(table):
    return bound_model_of(table, {"model": "rescorla_wagner", "by": {"alpha": "cond"}}, {})


@pytest.mark.parametrize(
    ("levels", "slip", "rows"),
    [(["gain", "loss"], "gian", [6]), ([1, 2], 11, [6]), (["gain", "loss"], "win", range(0, 24, 2))],
)
def test_a_level_that_hardly_occurs_is_refused(tmp_path, levels, slip, rows):
    table = grid(6, 24, cond=levels, choice=[1, 2, 2], outcome=[0, 1])
    assert len(learner_by(trials_of(tmp_path, table)).parameters.slots) == 3
    table.loc[rows, "cond"] = slip
    with pytest.raises(InputError, match=rf"'{slip}' hardly occurs.*{levels[1]} \(72 rows\)"):
        learner_by(trials_of(tmp_path, table))


def test_a_misspelt_group_is_refused_but_a_small_one_is_not(tmp_path):
    def groups(last):
        people = pd.DataFrame({"subject": range(1, 8), "group": ["patient", "control"] * 3 + [last]})
        return evaluate("group", tables_of(tmp_path, grid(7), people=people).participants)

    assert groups("sibling").nunique() == 3
    with pytest.raises(InputError, match="participant 7, column 'group': 'patinet' hardly occurs"):
        groups("patinet")


def test_by_on_amounts_is_refused_unless_they_are_declared_as_levels(tmp_path):
    table = grid(4, 48, cond=range(48), choice=[1, 2, 2], outcome=[0, 1])
    with pytest.raises(InputError, match="'cond' holds 48 different numbers"):
        learner_by(trials_of(tmp_path, table))
    assert len(learner_by(trials_of(tmp_path, table, levels={"cond": list(range(48))})).parameters.slots) == 49


def test_undeclared_levels_are_sorted_as_in_a_dictionary():
    levels = ["_x", "10", "2", "control", "élève", "Fear", "no go", "nogo", "Patient"]
    assert list(factor(pd.Series(levels[::-1])).categories) == levels
    assert list(factor(pd.Series([10, 2])).categories) == ["2", "10"]


def test_yamls_own_words_are_codes():
    data = Data(levels={"hit": {True: "yes", False: "no"}}, missing={"choice": [None, []]})
    assert (data.levels, data.missing) == ({"hit": {"true": "yes", "false": "no"}}, {"choice": ["null", "[]"]})


def test_the_report_does_not_call_a_shorter_session_missed(tmp_path):
    table = grid(3, 6, choice=[1, 2, 1, 2, 1, ""]).query("subject < 3 or trial < 4")
    (tmp_path / "data").mkdir()
    tables = tables_of(tmp_path, table)
    write_data(tables.trials, tmp_path / "data/trials.tsv")
    write_result(tables.unmatched, tmp_path / "data/unmatched.tsv")
    (section,) = sections(parse_study({"results": tmp_path, "data": {"trials": "trials.csv"}}))
    assert section.findings == [
        "3 participants answered 13 trials. There is no response in 2 further trials. "
        "The fullest record has 6 trials; that of 1 participant is shorter, by 3 trials in all."
    ]


def test_levels_that_differ_only_in_case_stay_apart_under_the_suggested_names(tmp_path):
    table = grid(gene=["BB", "Bb", "bb", "none"])
    with pytest.raises(InputError, match="differ only in letter case") as refusal:
        trials_of(tmp_path, table, levels={"gene": ["BB", "Bb", "bb", "none"]})
    line = yaml.safe_load(str(refusal.value).split("`")[1])
    trials = kept(trials_of(tmp_path, table, **line), tmp_path)
    assert trials["gene"].cat.codes.tolist() == [0, 1, 2, 3] * 12
    assert select("gene == 'Bb_2'", trials).sum() == 12
    with pytest.raises(InputError, match="'bB' is none of"):
        trials_of(tmp_path, grid(gene=["BB", "bB"]), **line)
    trials = trials_of(tmp_path, grid(key=["X", "x", "y"]), levels={"key": ["X", "y"]}, missing={"key": ["x"]})
    assert trials["key"].cat.codes.tolist() == [0, -1, 1] * 16


@pytest.mark.parametrize("people", [None, "subject,age\n1,20\n2,30\n3,40\n4,50\n"])
@pytest.mark.parametrize("selection", [{"rows": "rt < 5"}, {"rows": "fast", "derived": {"fast": "rt < 5"}}])
def test_a_participant_whom_rows_removes_is_named_with_that_reason(tmp_path, people, selection):
    table = grid().assign(rt=lambda x: np.where(x["subject"] == 3, 9, 1))
    tables = tables_of(tmp_path, table, people=people, exclude=["4"], **selection)
    assert tables.unmatched.to_numpy().tolist() == [["3", "trials", "data.rows"]]
    study = parse_study({"results": tmp_path, "data": {"trials": tmp_path / "trials.csv", **selection}})
    (tmp_path / "data").mkdir()
    write_data(tables.trials, tmp_path / "data/trials.tsv")
    write_result(tables.unmatched, tmp_path / "data/unmatched.tsv")
    assert sections(study)[0].cautions == [
        "Left out of the trials table, because none of their rows meets data.rows: 3."
    ]
    assert "removed 1 participant (3) from the trials" in next(methods.paragraphs(study)["Data"])
