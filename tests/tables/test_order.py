"""Trials come out in the order in which they were done, which each test plants as `time`."""

import numpy as np
import pandas as pd
import pytest
from saved_tables import tables_of

from latentbold.core.errors import InputError


def study(name, labels, restart, counterbalanced=False):
    """Four people, with five trials under each label in turn."""
    rows = [
        (person, label, 1 + trial + (0 if restart else 5 * stretch), 5 * stretch + trial)
        for person in range(4)
        for stretch, label in enumerate(labels[::-1] if counterbalanced and person % 2 else labels)
        for trial in range(5)
    ]
    return pd.DataFrame(rows, columns=["subject", name, "trial", "time"])


def in_time(tables):
    return tables.trials.groupby("subject")["time"].is_monotonic_increasing.all() and not tables.order_doubt


def shuffled(table, seed=0):
    return table.sample(frac=1, random_state=seed)


@pytest.mark.parametrize("labels", [["volatile", "stable", "volatile"], [2, 1, 2], ["b2", "b1"]])
@pytest.mark.parametrize("seed", range(3))
def test_a_trial_number_that_counts_on_gives_the_order(tmp_path, labels, seed):
    assert in_time(tables_of(tmp_path, shuffled(study("block", labels, False, True), seed)))


def test_levels_and_a_declared_order_do_not_sort_kinds_either(tmp_path):
    table = shuffled(study("block", ["volatile", "stable"], False, True))
    assert in_time(tables_of(tmp_path, table, order=["block", "trial"], levels={"block": ["stable", "volatile"]}))


def test_one_restarted_record_does_not_reorder_the_others(tmp_path):
    restarted = study("block", [1, 2], True).query("subject == 0")
    assert in_time(tables_of(tmp_path, pd.concat([restarted, study("block", [2, 1], False).query("subject > 0")])))


@pytest.mark.parametrize("settings", [{}, {"order": ["session", "trial"]}])
@pytest.mark.parametrize("labels", [["pre", "post"], ["practice", 1, 2], ["30/01/2024", "02/02/2024"]])
def test_names_stay_in_the_files_order(tmp_path, labels, settings):
    table = study("session", labels, True, True)
    assert in_time(tables_of(tmp_path, table, **settings))
    assert "do not show which came first" in tables_of(tmp_path, shuffled(table), **settings).order_doubt


@pytest.mark.parametrize(
    ("labels", "settings"),
    [
        ([2, 10], {}),
        (["day2", "day10"], {}),
        (["2024-01-30", "2024-02-02"], {}),
        ([1, 2], {"levels": {"session": {2: "post", 1: "pre"}}}),
        (["pre", "post"], {"levels": {"session": ["pre", "post"]}}),
        (["pre", "post"], {"levels": {"session": ["pre", "post"]}, "order": ["session", "trial"]}),
    ],
)
def test_numbers_and_declared_levels_order_rows_in_any_order(tmp_path, labels, settings):
    assert in_time(tables_of(tmp_path, shuffled(study("session", labels, True)), **settings))


def test_blocks_in_another_order_than_their_numbers_are_in_doubt_until_declared(tmp_path):
    table = study("block", [1, 2], True, True)
    assert "participant 1's trials is unclear" in tables_of(tmp_path, table).order_doubt
    assert in_time(tables_of(tmp_path, table, order=[]))
    assert not tables_of(tmp_path, table, task={"reset": "block"}).order_doubt
    assert tables_of(tmp_path, table, order=["block", "trial"]).trials["block"].tolist() == ([1] * 5 + [2] * 5) * 4


@pytest.mark.parametrize("labels", [["volatile", "stable"], [1, 2, 1, 2]])
def test_without_trial_numbers_the_files_order_stands(tmp_path, labels):
    assert in_time(tables_of(tmp_path, study("block", labels, True).drop(columns="trial")))


def test_reset_columns_identify_a_trial(tmp_path):
    table = study("pair", ["CD", "AB"], True)
    with pytest.raises(InputError, match="trial 1 more than once"):
        tables_of(tmp_path, table)
    interleaved = table.sort_values(["subject", "trial"], kind="stable").assign(time=np.arange(40))
    for rows in (table, interleaved):
        assert in_time(tables_of(tmp_path, rows, task={"reset": "pair"}))
    tables = tables_of(tmp_path, shuffled(table), task={"reset": "pair"})
    assert tables.trials["trial"].tolist() == [1, 2, 3, 4, 5] * 8 and not tables.order_doubt
    with pytest.raises(InputError, match="pair CD, trial 1 more than once"):
        tables_of(tmp_path, pd.concat([table, table[:1]]), task={"reset": "pair"})


def test_a_word_among_trial_numbers_is_refused(tmp_path):
    with pytest.raises(InputError, match="row 4, column 'trial': 'Total'"):
        tables_of(tmp_path, "subject,trial,rt\n1,1,5\n1,2,6\n1,Total,11\n")
