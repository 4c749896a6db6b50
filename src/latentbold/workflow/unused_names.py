"""Labels and colours given to names that the study does not have."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

import pandas as pd

from latentbold.config.study import Study

BUILT_IN = (
    "observed",
    "expected",
    "alpha",
    "tau",
    "Intercept",
    "mean",
    "rate",
    "of",
    "choosing",
    "the",
    "best",
    "option",
)


def unused_names(study: Study, tables: Iterable[pd.DataFrame], names: Iterable[str]) -> list[str]:
    """A sentence for each. They are no error, since an atlas or an events file may bring names of its own."""
    text = " ".join([study.model_dump_json(exclude={"figures"}), *names])
    known = {*BUILT_IN, *re.findall(r"[\w-]+", text), *re.findall(r'"([^"]*)"', text)}
    for table in tables:
        known |= {*table, *(str(x) for name in table.select_dtypes(exclude="floating") for x in table[name].unique())}
    notes = []
    for key in ("labels", "colors"):
        for name in getattr(study.figures, key):
            if name not in known and not known.issuperset(re.findall(r"[\w-]+", name) or [name]):
                hint = "".join(f" Did you mean '{x}'?" for x in get_close_matches(name, sorted(known), n=1))
                notes.append(f"figures.{key} has '{name}', which is not in the config or the tables.{hint}")
    return notes
