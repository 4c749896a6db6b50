"""Trials as the Stan program's data. Those that a model cannot tell apart merge into one cell with counts."""

from dataclasses import dataclass

import numpy as np

from latentbold.models.engine.history import distinct, history, inputs, positions
from latentbold.models.engine.program import Computation, family_cards
from latentbold.models.engine.stan_data import CellData, LearnerData
from latentbold.models.spec.bound_model import BoundModel, Trials


@dataclass(frozen=True)
class Cells:
    """The program's data on the trials."""

    data: CellData | LearnerData
    of_trial: np.ndarray
    """Each trial's cell, or -1 where it has none."""
    first: np.ndarray
    """Each cell's first trial."""


def cells(
    bound_model: BoundModel,
    trials: Trials,
    computation: Computation,
    *,
    counts: bool = False,
    chance: np.ndarray | None = None,
) -> Cells:
    """With `counts`, trials merge whatever their choices. A replay needs each option's `chance` of the best outcome."""
    card = bound_model.card
    past = history(bound_model, trials, replay=computation.replays) if card.states else None
    node = past.node if past else np.zeros(trials.offered.shape, int)
    rows = np.flatnonzero(_included(bound_model, trials, computation))
    included = trials[rows]
    step = positions(included.sequence)
    if computation.simulates:
        # Each trial gets a response of its own, and a replay takes all sequences a step at a time.
        first, cell_of = distinct(step, included.sequence)
    else:
        first, cell_of = distinct(*_keys(bound_model, included, node[rows], computation, counts=counts))
    cell, first_trial = included[first], rows[first]
    of_trial = np.full(len(trials), -1)
    of_trial[rows] = cell_of

    chosen = np.zeros(cell.offered.shape)
    np.add.at(chosen, (cell_of, included.choice), included.choice >= 0)
    if not counts:
        chosen = chosen.clip(max=1)
    order = _option_order(bound_model, computation, chosen, cell.offered)

    def ordered(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(values, order, axis=1).T

    center, spread = bound_model.response_scale
    data = CellData(
        model_number=[other.files for other in family_cards(card)].index(card.files) + 1,
        computation=int(computation),
        n_result=0,
        n_parameters=len(card.parameters),
        n_columns=len(card.columns),
        continuous=int(bound_model.continuous),
        n_cells=len(cell),
        n_options=order.shape[1],
        all_offered=int(ordered(cell.offered).all()),
        cell_index=cell.index.clip(0).T + 1,
        cell_column=np.nan_to_num(cell.columns).T,
        option=ordered(cell.amounts),
        offered=ordered(cell.offered).astype(int),
        chosen=ordered(chosen).astype(int),
        response=np.nan_to_num((cell.response - center) / spread),
        result_of=np.arange(len(cell)) + 1,
    )
    if past is None:
        return Cells(data, of_trial, first_trial)

    n_steps = step.max() + 1 if computation.replays else 0
    learner: LearnerData = {
        **data,
        **past.data,
        "cell_node": ordered(node[first_trial]) + 1,
        "n_steps": n_steps,
        "step_start": np.searchsorted(step[first], np.arange(n_steps + 1)) + 1 if n_steps else np.ones(1, int),
        "chance": np.empty(0) if chance is None else chance[first_trial].T,
        "feedback": cell.feedback.astype(int) if n_steps else np.empty(0),
        "outcomes": np.array(bound_model.outcomes or (0, 1)),
    }
    return Cells(learner, of_trial, first_trial)


def cells_by_unit(bound_model: BoundModel, computation: Computation) -> CellData:
    """All trials, merged as far as they can be, with each cell's log-likelihood added to that of its unit."""
    found = cells(bound_model, bound_model.trials, computation, counts=True)
    unit = bound_model.parameters.unit_of[bound_model.trials.subject[found.first]]
    return found.data | {"result_of": unit + 1}


def _included(bound_model: BoundModel, trials: Trials, computation: Computation) -> np.ndarray:
    if computation is not Computation.LATENTS:
        return trials.answered
    # An offer has a value, and a cue teaches, even when no response follows.
    return trials.choice >= 0 if bound_model.card.states else np.ones(len(trials), bool)


def _keys(
    bound_model: BoundModel, trials: Trials, node: np.ndarray, computation: Computation, *, counts: bool
) -> list[np.ndarray]:
    """What two trials must agree in to share a cell."""
    card = bound_model.card
    needs = card.response_needs(bound_model.continuous)
    if computation is Computation.LATENTS:
        needs += card.needs(*card.latents)
    # A cell belongs to one unit, so that the units' likelihoods can be told apart.
    unit = bound_model.parameters.unit_of[trials.subject]
    offered_nodes = np.where(trials.offered, node, 0)
    keys = [
        unit,
        inputs(bound_model, trials.index, trials.columns, needs),
        offered_nodes,
        trials.amounts,
        trials.offered,
    ]
    if bound_model.continuous or not counts:
        keys += [trials.choice, np.nan_to_num(trials.response)]
    return keys


def _option_order(
    bound_model: BoundModel, computation: Computation, chosen: np.ndarray, offered: np.ndarray
) -> np.ndarray:
    """Per cell, the options that Stan gets: the most often chosen first, and those that are not on offer last."""
    if computation.simulates and not bound_model.continuous:
        # A simulated choice comes back as a position, so the task's own order stays.
        return np.broadcast_to(np.arange(chosen.shape[1]), chosen.shape)
    n_kept = 1 if bound_model.continuous else max(2, offered.sum(axis=1).max())
    return np.argsort(-(chosen + offered), axis=1, kind="stable")[:, :n_kept]
