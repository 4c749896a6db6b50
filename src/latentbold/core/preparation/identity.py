"""Whether every row belongs to a participant."""

import re
from collections.abc import Collection

import pandas as pd

from latentbold.core.tables.columns import BLANKS, LEVEL_OR_BLANK, bad_cell, fold
from latentbold.core.tables.ids import id_key

SUMMARY = re.compile(r"\b((sub)?totals?|sum|mean|average|median|overall|gesamt\w*|summe|mittelwert|moyenne|totaal)\b")
STATISTICS = ("m", "n", "sd", "se", "sem", "std", "stdev", "avg", "min", "max", "count", "all")
"""Among numbered IDs these are summaries too; among initials they are people."""


def require_participants(table: pd.DataFrame, known: Collection[str] = ()) -> None:
    """Refuse a row with no ID, and one that sums up the others. `known` are the keys of IDs that have trials."""
    subjects = table["subject"]
    rows = subjects.value_counts()
    usual = rows.median()
    numbered = {label for label in rows.index if any(map(str.isdigit, label))}
    named = [label for label in rows.index if label not in numbered and fold(label) not in (*BLANKS, *STATISTICS)]
    among_names = any(not SUMMARY.search(fold(label)) for label in named)
    no_ids, summaries = [], []
    for label, count in rows.items():
        word = fold(label)
        if id_key(label) in known or (label in numbered and count >= usual / 2):
            continue
        if word in BLANKS:
            # NA with as many trials as anyone else is one person, whether these are initials or a lost ID.
            whole_record = usual > 1 and usual / 2 < count < usual * 1.5
            if word not in LEVEL_OR_BLANK or not (whole_record or (among_names and count == usual)):
                no_ids.append(label)
        elif (
            SUMMARY.search(word)
            or (word in STATISTICS and not among_names)
            or (label in named and count == 1 < usual / 2)
        ):
            summaries.append(label)
    if (bad := subjects.isna() | subjects.isin(no_ids)).any():
        raise bad_cell(table, "subject", bad, "is no ID. Fill it in, delete the row, or leave it out with `rows`.")
    if (bad := subjects.isin(summaries)).any():
        problem = (
            "looks like a summary or a note, not a participant. Delete the row, or leave it out with "
            f"`data: {{exclude: ['{subjects[bad].iloc[0]}']}}`."
        )
        raise bad_cell(table, "subject", bad, problem)
