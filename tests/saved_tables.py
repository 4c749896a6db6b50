"""Shortcuts for the tests of tables: save a text or a frame, and prepare it as the trials."""

import pandas as pd

from latentbold.core.preparation.prepare import prepare
from latentbold.core.preparation.settings import Data
from latentbold.models.spec.settings import Task


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content.to_csv(index=False) if isinstance(content, pd.DataFrame) else content
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def tables_of(folder, content, task=None, people=None, **data):
    sources = {"trials": save(folder / "trials.csv", content)}
    if people is not None:
        sources["participants"] = save(folder / "people.csv", people)
    return prepare(Data(**data), sources, *([Task(**task)] if task else []))


def trials_of(folder, content, **settings):
    return tables_of(folder, content, **settings).trials


def grid(people=4, trials=12, **columns):
    """Trials of numbered people, in which each further column repeats the values given."""
    rows = [
        {"subject": person, "trial": trial} | {name: x[(trial - 1) % len(x)] for name, x in columns.items()}
        for person in range(1, people + 1)
        for trial in range(1, trials + 1)
    ]
    return pd.DataFrame(rows, dtype=object)
