"""The tree of a learner's states against a plain loop, and the data against what the programs declare."""

import json
import subprocess

import numpy as np
import pandas as pd
import pytest
from modelling import M5, PUNISHMENT, bound_model_of, learning_trials, punishment_trials

from latentbold.core.toolchain import cmdstan
from latentbold.models.engine.cells import cells
from latentbold.models.engine.history import distinct, history
from latentbold.models.engine.program import Computation, program_source
from latentbold.models.engine.stan_data import UNUSED, GibbsData, HierarchyData, NutsData

RW = {"model": "rescorla_wagner", "pooling": "individual"}
SHARED = """/*
parameters: {alpha: [0, 1], start: [0, 1]}
states: [norm]
shared_states: true
*/
vector initial_norm(vector start) { return start; }
vector next_norm(vector norm, vector outcome, vector option, vector alpha) {
  return norm + alpha .* (outcome - option);
}
vector utility(vector norm, vector option) { return -abs(norm - option); }
"""


def test_the_example_in_the_docstring():
    table = pd.DataFrame({"subject": "1", "choice": list("ABAB"), "outcome": [1, 1, 0, 1]})
    bound_model = bound_model_of(table, RW, {})
    found = history(bound_model, bound_model.trials)
    assert found.node.tolist() == [[0, 0], [1, 0], [1, 1], [2, 1]]
    assert (found.data["parent"][1:] - 1).tolist() == [0, 1]
    assert [part.tolist() for part in distinct(np.array([7, 5, 7]))] == [[1, 0], [1, 0, 1]]


def reading(bound_model, functions, index, columns, amount):
    """The values of the functions' arguments, with each parameter standing as its position in theta."""
    card = bound_model.card
    values = dict(zip([*card.parameters, *card.columns, "option"], [*index, *columns, amount], strict=True))
    return tuple(values[name] for name in card.needs(*functions) if name in values)


def plain_histories(bound_model):
    """By answered trial and option, all that the option's states have read so far."""
    card, trials, pasts, found = bound_model.card, bound_model.trials, {}, {}
    for trial in np.flatnonzero(trials.answered):
        index, columns, amounts = trials.index[trial], trials.columns[trial], trials.amounts[trial]
        tracks = [(trials.sequence[trial], 0 if card.shared_states else option) for option in range(len(amounts))]
        for option in np.flatnonzero(trials.offered[trial]):
            own_index = index + option * bound_model.option_stride
            start = reading(bound_model, card.initial_functions, own_index, columns, amounts[option])
            found[trial, option] = pasts.setdefault(tracks[option], (start,))
        if trials.feedback[trial]:
            choice = trials.choice[trial]
            pasts[tracks[choice]] += (reading(bound_model, card.update_functions, index, columns, amounts[choice]),)
    return found


def node_histories(bound_model, data):
    """By node, all that Stan reads on its way there. A parent must lie in the generation just before."""
    card, starts, found = bound_model.card, data["generation_start"] - 1, []
    for generation in range(data["n_generations"]):
        for node in range(starts[generation], starts[generation + 1]):
            given = data["node_index"][:, node] - 1, data["node_column"][:, node], data["node_option"][node]
            if generation == 0:
                found.append((reading(bound_model, card.initial_functions, *given),))
            else:
                parent = data["parent"][node] - 1
                assert starts[generation - 1] <= parent < starts[generation]
                found.append((*found[parent], reading(bound_model, card.update_functions, *given)))
    return found


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("variant", ["plain", "pooled", "by level", "by option", "subset on offer", "shared"])
def test_each_node_holds_the_history_that_a_plain_loop_finds(tmp_path, variant, seed):
    rng = np.random.default_rng(seed)
    table = learning_trials(options=3, seed=seed)
    table.loc[rng.random(len(table)) < 0.1, "outcome"] = np.nan
    table["other"] = (table["choice"] + rng.integers(1, 3, len(table))) % 3
    table = table.sort_values(["subject", "trial"], ignore_index=True)  # the blocks interleave
    (tmp_path / "shared.stan").write_text(SHARED)
    changes = {
        "pooled": {"pooling": "pooled"},
        "by level": {"by": {"alpha": "agent", "initial": "agent"}},
        "by option": {"by": {"initial": "option"}},
        "shared": {"model": str(tmp_path / "shared.stan")},
    }
    offered = ["shown", "other"] if variant == "subset on offer" else []
    task = {"options": [0, 1, 2], "reset": "block", "offered": offered}
    bound_model = bound_model_of(table.assign(shown=table["choice"]), RW | changes.get(variant, {}), task)

    found = history(bound_model, bound_model.trials)
    of_node, expected = node_histories(bound_model, found.data), plain_histories(bound_model)
    assert {place: of_node[found.node[place]] for place in expected} == expected
    assert len(set(of_node)) == len(of_node) == found.data["n_nodes"]


def test_in_a_replay_every_track_has_a_node_of_its_own():
    bound_model = bound_model_of(learning_trials(participants=3, blocks=4), RW, {"reset": "block"})
    found = history(bound_model, bound_model.trials, replay=True)
    assert found.data["n_nodes"] == 3 * 4 * 2
    np.testing.assert_array_equal(found.node, 2 * bound_model.trials.sequence[:, None] + [0, 1])


@pytest.mark.parametrize("learns", [False, True])
def test_the_data_are_just_what_the_program_declares(tmp_path, learns):
    bound_model = (
        bound_model_of(learning_trials(), RW, {}) if learns else bound_model_of(punishment_trials(), M5, PUNISHMENT)
    )
    (tmp_path / "program.stan").write_text(program_source(bound_model.card))
    printed = subprocess.check_output([cmdstan() / "bin/stanc", "--info", tmp_path / "program.stan"])
    given = cells(bound_model, bound_model.trials, Computation.SAMPLE).data
    samplers = {name for part in (HierarchyData, GibbsData, NutsData) for name in part.__annotations__}
    assert {*given, *UNUSED, *samplers} == set(json.loads(printed)["inputs"])
