"""A learner's states as a tree of nodes, so that Stan updates all sequences at once and equal histories only once.

A *track* is one option's states in one sequence, from their initial values through all their updates. With
`shared_states` a sequence has a single track. A *node* holds the states after one distinct history, and its *parent*
holds them one update earlier. Tracks share a node for as long as they read the same parameters and the same data.
A *generation* is all the nodes with the same number of updates, which Stan computes in one vectorised call.

One participant chooses between A and B, which start alike, at node 0:

    trial   choice   outcome   A's node   B's node   the update leads to
      0       A         1         0          0       node 1: node 0 after an outcome of 1
      1       B         1         1          0       node 1 again, since the history is the same
      2       A         0         1          1       node 2: node 1 after an outcome of 0
      3       B         1         2          1       nothing, since no later trial would read it
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold.models.engine.stan_data import NodeData
from latentbold.models.spec.bound_model import BoundModel, Trials

NO_NODE = -1


@dataclass(frozen=True)
class History:
    """The tree, and where each trial stands in it."""

    data: NodeData
    node: np.ndarray
    """By trial and option, the node that holds the option's states before the trial."""


@dataclass(frozen=True)
class Generation:
    """What Stan needs to compute some nodes. Each array has a row per node."""

    trial: np.ndarray
    """A trial whose columns the node reads."""
    index: np.ndarray
    """The positions of its parameters in `theta`."""
    amount: np.ndarray
    """The value of the argument `option`."""
    parent: np.ndarray
    """Initial nodes have 0 here, which Stan does not read."""


def history(bound_model: BoundModel, trials: Trials, *, replay: bool = False) -> History:
    """Follow the trials' own choices. For a `replay` there are only initial nodes, one for each track."""
    sequence = pd.factorize(trials.sequence)[0]
    n_options = trials.offered.shape[1]
    tracks_per_sequence = 1 if bound_model.card.shared_states else n_options
    track_of = sequence[:, None] * tracks_per_sequence + np.arange(n_options) % tracks_per_sequence

    # Stan overwrites a replay's nodes as its learners choose, so no two tracks may share one.
    initial, initial_node = _initial_nodes(bound_model, trials, track_of, tracks_per_sequence, merge=not replay)
    if replay:
        return History(_node_data([initial], trials), initial_node[track_of])

    chosen_track = track_of[np.arange(len(trials)), trials.choice]
    is_last = positions(sequence) == np.bincount(sequence)[sequence] - 1
    updating = np.flatnonzero(trials.feedback & ~is_last)
    later, node_after_trial = _updated_nodes(bound_model, trials, updating, chosen_track[updating], initial_node)

    # An option stands at the node of its last update in an earlier trial of the sequence, or else at its initial node.
    is_updated = (track_of == chosen_track[:, None]) & (node_after_trial != NO_NODE)[:, None]
    new_node = pd.DataFrame(np.where(is_updated, node_after_trial[:, None], np.nan))
    from_previous_trial = new_node.groupby(sequence).shift()
    from_any_earlier_trial = from_previous_trial.groupby(sequence).ffill().to_numpy()
    node = np.where(np.isnan(from_any_earlier_trial), initial_node[track_of], from_any_earlier_trial)
    return History(_node_data([initial, *later], trials), node.astype(int))


def _initial_nodes(
    bound_model: BoundModel, trials: Trials, track_of: np.ndarray, tracks_per_sequence: int, *, merge: bool
) -> tuple[Generation, np.ndarray]:
    """The first generation, and each track's node in it. With `merge`, tracks that start alike share a node."""
    tracks = np.arange(track_of.max() + 1)
    option = tracks % tracks_per_sequence

    # A track starts from the first trial that has a choice and offers its option.
    shown = trials.offered & (trials.choice >= 0)[:, None]
    never = len(trials)
    trial = np.full(len(tracks), never)
    np.minimum.at(trial, track_of[shown], np.nonzero(shown)[0])
    trial[trial == never] = 0  # Any trial will do for an option that is never on offer.

    index = trials.index[trial] + option[:, None] * bound_model.option_stride
    amount = trials.amounts[trial, option]
    if merge:
        read = _read_by(bound_model, bound_model.card.initial_functions, index, trials.columns[trial], amount)
        kept, node_of_track = distinct(read)
    else:
        kept, node_of_track = tracks, tracks
    return Generation(trial[kept], index[kept], amount[kept], parent=np.zeros(len(kept), int)), node_of_track


def _updated_nodes(
    bound_model: BoundModel, trials: Trials, trial: np.ndarray, track: np.ndarray, initial_node: np.ndarray
) -> tuple[list[Generation], np.ndarray]:
    """The later generations, given the `trial` and `track` of each update, and the node that each trial leads to."""
    index = trials.index[trial]
    amount = trials.amounts[trial, trials.choice[trial]]
    # Updates of one kind read the same values, so from the same parent they lead to the same node.
    _, kind = distinct(_read_by(bound_model, bound_model.card.update_functions, index, trials.columns[trial], amount))
    # Every track's first update, then every track's second, and so on.
    updates_by_generation = pd.Series(track).groupby(positions(track)).indices.values()

    generations = []
    n_nodes = initial_node.max() + 1
    latest_node = initial_node.copy()
    node_after_trial = np.full(len(trials), NO_NODE)
    for updates in updates_by_generation:
        parent = latest_node[track[updates]]
        first, place = distinct(parent, kind[updates])
        kept = updates[first]
        generations.append(Generation(trial[kept], index[kept], amount[kept], parent[first]))
        new_nodes = n_nodes + place
        node_after_trial[trial[updates]] = new_nodes
        latest_node[track[updates]] = new_nodes
        n_nodes += len(kept)
    return generations, node_after_trial


def _node_data(generations: list[Generation], trials: Trials) -> NodeData:
    sizes = [len(generation.trial) for generation in generations]
    trial = np.concatenate([generation.trial for generation in generations])
    index = np.concatenate([generation.index for generation in generations])
    return NodeData(
        n_nodes=sum(sizes),
        n_generations=len(generations),
        generation_start=np.cumsum([1, *sizes]),
        parent=np.concatenate([generation.parent for generation in generations]) + 1,
        node_index=index.clip(0).T + 1,
        node_column=np.nan_to_num(trials.columns[trial]).T,
        node_option=np.concatenate([generation.amount for generation in generations]),
    )


def _read_by(
    bound_model: BoundModel, functions: list[str], index: np.ndarray, columns: np.ndarray, amount: np.ndarray
) -> np.ndarray:
    """Row by row, all that these functions of the model read, apart from its states."""
    needs = bound_model.card.needs(*functions)
    read = inputs(bound_model, index, columns, needs)
    return np.column_stack([read, amount]) if "option" in needs else read


def inputs(bound_model: BoundModel, index: np.ndarray, columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The columns of `index` and `columns` that the named arguments read."""
    card = bound_model.card
    picked = [index[:, np.isin(list(card.parameters), names)], columns[:, np.isin(card.columns, names)]]
    return np.nan_to_num(np.hstack(picked))


def distinct(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row with each distinct combination of the keys, in sorted order, and each row's place among those.

    The key [7, 5, 7] gives the rows [1, 0] and the places [1, 0, 1].
    """
    columns = np.column_stack(keys).T
    order = np.lexsort(columns[::-1]) if len(columns) else np.arange(columns.shape[1])
    ordered = columns[:, order]
    new = np.ones(len(order), bool)
    new[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    place = np.empty(len(order), int)
    place[order] = np.cumsum(new) - 1
    return order[new], place


def positions(sequence: np.ndarray) -> np.ndarray:
    """Each trial's number within its sequence, from 0."""
    return pd.Series(sequence).groupby(sequence).cumcount().to_numpy()
