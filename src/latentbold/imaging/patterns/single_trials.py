"""The trials of a decoding analysis: which they are, and what is to be decoded from each."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import fold
from latentbold.imaging.patterns.columns import TRIAL_COLUMNS
from latentbold.imaging.patterns.folds import FoldSet, fold_sets_of
from latentbold.imaging.patterns.settings import ALL, Decoding
from latentbold.imaging.runs.timing import Condition

MAX_CLASSES = 20
MAX_TRIALS = 4000
NO_FOLDS = "it takes two runs that each hold two classes or a varying target"


def event_of(condition: Condition) -> str:
    return condition.name.partition("[")[0]


def trial_table(decoding: Decoding, runs: Sequence[Sequence[Condition]]) -> pd.DataFrame:
    """A row per trial, in time order, from each run's conditions under `Imaging.trial_model`. `run` counts from 1."""
    factors = [key for key in ("by", "labels", "rows") if getattr(decoding, key)]
    rows: list[tuple] = []
    for run, conditions in enumerate(runs, 1):
        for own in (own for own in conditions if event_of(own) in decoding.events):
            given = dict(zip(factors, own.levels, strict=True))
            if (decoded := given.get("rows", 1)) not in (0, 1):
                raise InputError(f"`rows: {decoding.rows}` must be a condition, such as `correct == 1`.")
            truths = own.modulators["target"] if decoding.target else [fold(given["labels"])] * len(own.onsets)
            event, level = event_of(own), fold(given.get("by", ALL))
            each = zip(own.onsets, own.durations, truths, strict=True)
            rows += [(run, event, onset, duration, level, truth, bool(decoded)) for onset, duration, truth in each]
    if not rows:
        return pd.DataFrame(columns=TRIAL_COLUMNS).astype({"decoded": bool})
    trials = pd.DataFrame(sorted(rows, key=itemgetter(0, 2)), columns=TRIAL_COLUMNS)
    if len(trials) > MAX_TRIALS:
        raise InputError(f"Decoding takes at most {MAX_TRIALS} trials of a participant, not {len(trials)}.")
    if decoding.labels and (classes := len({truth for *_, truth, chosen in rows if chosen})) > MAX_CLASSES:
        raise InputError(
            f"`labels: {decoding.labels}` gives {classes} classes; the limit is {MAX_CLASSES}. "
            "To predict a number, name it as `target`."
        )
    return trials


def fold_sets_in(decoding: Decoding, trials: pd.DataFrame, level: str) -> tuple[np.ndarray, list[FoldSet]]:
    """Which trials are decoded at a level, and the folds that those allow."""
    chosen = (trials["decoded"] & (trials["level"] == fold(level))).to_numpy()
    own = trials[chosen]
    return chosen, fold_sets_of(own["truth"].to_numpy(), own["run"].to_numpy(), bool(decoding.target))
