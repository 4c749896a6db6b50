"""The columns that a model can read, so that editing any other refits nothing."""

from dataclasses import dataclass

import pandas as pd

from latentbold.core.preparation.names import ORDER
from latentbold.core.tables.columns import fold
from latentbold.models.spec.bound_model import Candidate
from latentbold.models.spec.card import read_card


@dataclass(frozen=True)
class UsedColumns:
    """Names as the prepared tables spell them, in the tables' order. Both lists have `subject`."""

    trials: list[str]
    participants: list[str]


def used_columns(candidate: Candidate, trials: pd.DataFrame, participants: pd.DataFrame) -> UsedColumns:
    """All that `bind` and the model's fit, scores, checks, simulations and links can read."""
    task, model = candidate.task, candidate.model
    given = {"endowment": task.endowment, "impact": task.impact} | task.constants
    arguments = [name if given.get(name) is None else given[name] for name in read_card(model.model).columns]
    factors = [name for names in model.by.values() for name in names]
    chances = task.schedule.probabilities if task.schedule else []
    responses = [task.response, task.cue] if task.response else ["choice"]
    named = ["subject", "row", *ORDER, "outcome", *responses, *task.reset, *task.offered, model.groups]
    wanted = {fold(name) for name in (*named, *arguments, *factors, *chances) if isinstance(name, str)}

    # An option whose label names a column takes its amount from there.
    picked = fold(task.cue or "cue") if task.response else "choice"
    seen = [label for name in trials if fold(name) == picked for label in trials[name].dropna().unique()]
    wanted |= {fold(label) for label in task.options or seen}

    of_trials = [name for name in trials.columns if fold(name) in wanted]
    of_participants = [name for name in participants.columns if fold(name) in wanted and name not in of_trials]
    return UsedColumns(of_trials, ["subject", *of_participants])
