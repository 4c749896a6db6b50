"""Small studies and shortcuts for the tests of the choice models."""

from functools import cache

import numpy as np
import pandas as pd

from latentbold.models.engine.cells import cells
from latentbold.models.engine.geometry import Geometry
from latentbold.models.engine.hierarchy import hierarchy_data
from latentbold.models.engine.program import Computation, compiled, program_source
from latentbold.models.engine.stan_data import UNUSED
from latentbold.models.spec.bound_model import Candidate, bind
from latentbold.models.spec.card import read_card
from latentbold.simulate.designs import design
from latentbold.simulate.settings import Simulation

PUNISHMENT = {"options": [0, 2, 4, 6], "endowment": 6, "impact": 2}
M5 = {"model": "vicarious", "by": {"eta": "context"}}


@cache
def program(model):
    return compiled(program_source(read_card(model)))


def bound_model_of(table, model, task, priors="default"):
    return bind(Candidate(name="m", model=model, task=task, priors=priors), table.assign(row=table.index + 2))


def punishment_trials(participants=4, runs=1, seed=0):
    return design(Simulation(participants=participants, runs=runs), np.random.default_rng(seed)).trials


def learning_trials(participants=3, blocks=4, trials=12, options=2, seed=0):
    """Random choices and outcomes, with missed trials and blocks that alternate between two agents."""
    rng = np.random.default_rng(seed)
    subject, block, trial = np.indices((participants, blocks, trials)).reshape(3, -1)
    table = pd.DataFrame({"subject": [f"s{x}" for x in subject], "block": block, "trial": trial})
    table["agent"] = np.where(block % 2, "other", "self")
    table["choice"] = np.where(rng.random(len(table)) < 0.1, np.nan, rng.integers(options, size=len(table)))
    table["outcome"] = np.where(table["choice"].isna(), np.nan, rng.integers(2, size=len(table)))
    return table


def random_values(bound_model, rng):
    """Parameters by slot and unit, well inside their bounds."""
    return bound_model.parameters.natural(
        rng.normal(-0.3, 0.5, (len(bound_model.parameters.slots), bound_model.parameters.n_units))
    )


def named(bound_model, values, subject):
    """One participant's parameters by name, fixed ones included."""
    parameters = bound_model.parameters
    own = values[:, parameters.unit_of[parameters.subjects.index(subject)]]
    return parameters.fixed | {slot.name: value for slot, value in zip(parameters.slots, own, strict=True)}


def log_density(bound_model, point, geometry=None):
    """The sampler's own log density and gradient at one point."""
    import cmdstanpy

    data = cells(bound_model, bound_model.trials, Computation.SAMPLE, counts=True).data
    non_centred = Geometry.non_centred(len(bound_model.parameters.slots), bound_model.parameters.n_units)
    data = UNUSED | data | hierarchy_data(bound_model.parameters, bound_model.prior) | (geometry or non_centred).data
    data = {name: value for name, value in data.items() if np.size(value)}
    model = cmdstanpy.CmdStanModel(exe_file=program(bound_model.card.reference))
    found = model.log_prob({"given": [], "mu": [], "sigma": []} | point, data, sig_figs=15).iloc[0].to_numpy()
    return found[0], found[1:]
