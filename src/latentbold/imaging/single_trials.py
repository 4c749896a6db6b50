"""The trials of a decoding analysis: which they are, and what is to be decoded from each."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from latentbold import expressions
from latentbold.config.decoding import ALL, Decoding
from latentbold.errors import InputError
from latentbold.expressions import numeric
from latentbold.imaging.design import Condition
from latentbold.imaging.folds import Problem, problems_of
from latentbold.tables.columns import fold

MAX_CLASSES = 20
MAX_TRIALS = 4000
TRIAL_COLUMNS = ["run", "event", "onset", "duration", "level", "truth", "decoded"]
NO_FOLDS = "it takes two runs that each hold two classes or a varying target"


def event_of(condition: Condition) -> str:
    return condition.name.partition("[")[0]


def trial_table(decoding: Decoding, runs: Sequence[Sequence[Condition]]) -> pd.DataFrame:
    """A row per trial, in time order, from each run's conditions under `Imaging.trial_model`. `run` counts from 1."""
    parts = []
    for run, conditions in enumerate(runs, 1):
        for own in (own for own in conditions if event_of(own) in decoding.events):
            values = {"run": run, "event": event_of(own), "onset": own.onsets, "duration": own.durations}
            values["level"] = expressions.evaluate(decoding.by, own.rows).map(fold) if decoding.by else ALL
            values["decoded"] = expressions.select(decoding.rows, own.rows) if decoding.rows else True
            if decoding.target:
                values["truth"] = numeric(decoding.target, own.rows, "target")
            else:
                values["truth"] = expressions.evaluate(decoding.decoded, own.rows).map(fold)
            parts.append(pd.DataFrame(values, own.rows.index))
    if not parts:
        return pd.DataFrame(columns=TRIAL_COLUMNS).astype({"decoded": bool})
    trials = pd.concat(parts).sort_values(["run", "onset"], ignore_index=True)[TRIAL_COLUMNS]
    if len(trials) > MAX_TRIALS:
        raise InputError(f"Decoding takes at most {MAX_TRIALS} trials of a participant, not {len(trials)}.")
    if decoding.labels and (classes := trials["truth"][trials["decoded"]].nunique()) > MAX_CLASSES:
        raise InputError(
            f"`labels: {decoding.labels}` gives {classes} classes; the limit is {MAX_CLASSES}. "
            "To predict a number, name it as `target`."
        )
    return trials


def problems_in(decoding: Decoding, trials: pd.DataFrame, level: str) -> tuple[np.ndarray, list[Problem]]:
    """Which trials are decoded at a level, and the problems that those pose."""
    chosen = (trials["decoded"] & (trials["level"] == fold(level))).to_numpy()
    own = trials[chosen]
    return chosen, problems_of(own["truth"].to_numpy(), own["run"].to_numpy(), bool(decoding.target))
