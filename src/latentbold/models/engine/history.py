"""A learner's states as a tree of nodes, so that Stan updates all sequences at once and equal histories only once."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from latentbold.models.spec.problem import Problem, Trials


def distinct(*keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One row for each distinct combination of the keys' rows, in sorted order, and each row's place among those."""
    columns = np.column_stack(keys).T
    order = np.lexsort(columns[::-1]) if len(columns) else np.arange(columns.shape[1])
    ordered = columns[:, order]
    new = np.ones(len(order), bool)
    new[1:] = (ordered[:, 1:] != ordered[:, :-1]).any(axis=0)
    place = np.empty(len(order), int)
    place[order] = np.cumsum(new) - 1
    return order[new], place


def inputs(problem: Problem, index: np.ndarray, columns: np.ndarray, names: list[str]) -> np.ndarray:
    """The columns of `index` and `columns` that the named arguments read."""
    card = problem.card
    picked = [index[:, np.isin(list(card.parameters), names)], columns[:, np.isin(card.columns, names)]]
    return np.nan_to_num(np.hstack(picked))


def positions(sequence: np.ndarray) -> np.ndarray:
    """Each trial's number within its sequence, from 0."""
    return pd.Series(sequence).groupby(sequence).cumcount().to_numpy()


@dataclass(frozen=True)
class History:
    """The nodes as Stan data, and the node that holds each option's state before each trial."""

    data: dict[str, Any]
    node: np.ndarray


def history(problem: Problem, trials: Trials, *, replay: bool = False) -> History:
    """Follow the trials' own choices. For a `replay` there are only initial nodes, one for each state to be updated."""
    card, (n_trials, n_options) = problem.card, trials.offered.shape
    sequence = pd.factorize(trials.sequence)[0]
    # A chain is one state of one sequence, from its initial value through all its updates.
    width = 1 if card.shared_states else n_options
    chains = sequence[:, None] * width + np.arange(n_options) % width
    n_chains = (sequence.max() + 1) * width
    row = np.full(n_chains, n_trials)
    shown = trials.offered & (trials.choice >= 0)[:, None]
    np.minimum.at(row, chains[shown], np.nonzero(shown)[0])
    row, option = row % n_trials, np.arange(n_chains) % width
    index = trials.index[row] + option[:, None] * problem.option_stride
    amount = trials.amounts[row, option]
    needs = card.needs(*card.initial_functions)
    keys = inputs(problem, index, trials.columns[row], needs), amount * ("option" in needs)
    first, current = (np.arange(n_chains),) * 2 if replay else distinct(*keys)
    node = current[chains]
    parts = [(row[first], index[first], amount[first], np.zeros(len(first), int))]

    position = positions(sequence)
    # Nothing reads the state after a sequence's last trial.
    updates = np.flatnonzero(trials.feedback & (position + 1 < np.bincount(sequence)[sequence]) & (not replay))
    chain, amount = chains[updates, trials.choice[updates]], trials.amounts[updates, trials.choice[updates]]
    needs = card.needs(*card.update_functions)
    kind = distinct(
        inputs(problem, trials.index[updates], trials.columns[updates], needs), amount * ("option" in needs)
    )[1]
    after = np.full(n_trials, -1)
    count = len(first)
    for generation in pd.Series(chain).groupby(positions(chain)).indices.values():
        parent = current[chain[generation]]
        first, place = distinct(parent, kind[generation])
        row = updates[generation[first]]
        parts.append((row, trials.index[row], amount[generation[first]], parent[first]))
        after[updates[generation]] = current[chain[generation]] = count + place
        count += len(first)
    updated = chains == chains[np.arange(n_trials), trials.choice][:, None]
    latest = pd.DataFrame(np.where(updated & (after >= 0)[:, None], after[:, None], np.nan))
    latest = latest.groupby(sequence).shift().groupby(sequence).ffill().to_numpy()

    row, index, amount, parent = map(np.concatenate, zip(*parts, strict=True))
    data = {
        "n_nodes": count,
        "n_generations": len(parts),
        "generation_start": np.cumsum([1, *(len(part[0]) for part in parts)]),
        "parent": parent + 1,
        "node_index": index.clip(0).T + 1,
        "node_column": np.nan_to_num(trials.columns[row]).T,
        "node_option": amount,
    }
    return History(data, np.where(np.isnan(latest), node, latest).astype(int))
