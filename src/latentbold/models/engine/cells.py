"""Trials as the Stan program's data. Those that a model cannot tell apart merge into one cell with counts."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from latentbold.models.engine.history import distinct, history, inputs, positions
from latentbold.models.engine.program import Computation, family_cards
from latentbold.models.spec.problem import Problem, Trials


@dataclass(frozen=True)
class Cells:
    """The program's data on the trials."""

    data: dict[str, Any]
    of_trial: np.ndarray
    """Each trial's cell, or -1 where it has none."""
    first: np.ndarray
    """Each cell's first trial."""


def cells(
    problem: Problem,
    trials: Trials,
    computation: Computation,
    *,
    counts: bool = False,
    chance: np.ndarray | None = None,
) -> Cells:
    """With `counts`, trials merge whatever their choices. A replay needs each option's `chance` of the best outcome."""
    card, replay = problem.card, computation.replays
    past = history(problem, trials, replay=replay) if card.states else None
    node = past.node if past else np.zeros(trials.offered.shape, int)
    rows = np.flatnonzero(_included(problem, trials, computation))
    own = trials[rows]
    step = positions(own.sequence)
    if computation.simulates:
        first, place = distinct(step, own.sequence)
    else:
        needs = card.response_needs(problem.continuous) + (
            card.needs(*card.latents) if computation == Computation.LATENTS else []
        )
        keys = [inputs(problem, own.index, own.columns, needs), node[rows] * own.offered, own.amounts, own.offered]
        # A cell belongs to one unit, so that the units' likelihoods can be told apart.
        keys.insert(0, problem.layout.unit_of[own.subject])
        if problem.continuous or not counts:
            keys += [own.choice, np.nan_to_num(own.response)]
        first, place = distinct(*keys)

    chosen = np.zeros((len(first), own.offered.shape[1]))
    np.add.at(chosen, (place, own.choice), own.choice >= 0)
    chosen = chosen if counts else chosen.clip(max=1)
    cell = own[first]
    if computation.simulates and not problem.continuous:
        order = np.broadcast_to(np.arange(chosen.shape[1]), chosen.shape)
    else:
        most = 1 if problem.continuous else max(2, cell.offered.sum(axis=1).max())
        order = np.argsort(-(chosen + cell.offered), axis=1, kind="stable")[:, :most]

    def ordered(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values, order, axis=1).T

    center, spread = problem.response_scale
    data = {
        "model_number": [other.files for other in family_cards(card)].index(card.files) + 1,
        "computation": int(computation),
        "n_result": 0,
        "n_parameters": len(card.parameters),
        "n_columns": len(card.columns),
        "continuous": int(problem.continuous),
        "n_cells": len(first),
        "n_options": order.shape[1],
        "all_offered": int(ordered(cell.offered).all()),
        "cell_index": cell.index.clip(0).T + 1,
        "cell_column": np.nan_to_num(cell.columns).T,
        "option": ordered(cell.amounts),
        "offered": ordered(cell.offered).astype(int),
        "chosen": ordered(chosen).astype(int),
        "response": np.nan_to_num((cell.response - center) / spread),
        "result_of": np.arange(len(first)) + 1,
    }
    if past:
        starts = np.searchsorted(step[first], np.arange(step.max() + 2)) + 1 if replay else [1]
        data |= past.data | {
            "cell_node": ordered(node[rows[first]]) + 1,
            "n_steps": len(starts) - 1,
            "step_start": starts,
            "chance": [] if chance is None else chance[rows[first]].T,
            "feedback": cell.feedback.astype(int) if replay else [],
            "outcomes": list(problem.outcomes or (0, 1)),
        }
    of_trial = np.full(len(trials), -1)
    of_trial[rows] = place
    return Cells(data, of_trial, rows[first])


def _included(problem: Problem, trials: Trials, computation: Computation) -> np.ndarray:
    if computation != Computation.LATENTS:
        return trials.answered
    # An offer has a value, and a cue teaches, even when no response follows.
    return trials.choice >= 0 if problem.card.states else np.ones(len(trials), bool)
