"""Simulated participants: their true parameters, and the choices that a model makes with them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, unknown
from latentbold.models.checks.replay import known_to_follow, require_simulable
from latentbold.models.spec.bound_model import BoundModel, Candidate, bind
from latentbold.models.spec.parameters import Parameters, Slot
from latentbold.models.spec.responses import response_column
from latentbold.models.spec.schedule import chances
from latentbold.models.spec.settings import Preset
from latentbold.simulate.designs import design, traits
from latentbold.simulate.settings import Distribution, Simulation


def generator(
    simulation: Simulation, rng: np.random.Generator | None = None, priors: Preset = "default"
) -> tuple[BoundModel, dict[str, Distribution]]:
    """The model that makes the choices, bound to the design, and its parameters' distributions."""
    planned = design(simulation, rng or np.random.default_rng(0))
    model = simulation.model or planned.model
    model = model.model_copy(update={"groups": "group" if simulation.groups else None, "pooling": "hierarchical"})
    bound_model = bind(Candidate(name="simulated", model=model, task=planned.task, priors=priors), planned.trials)
    require_simulable(bound_model, known_to_follow(planned.task, {}), recorded=False)
    for name in simulation.population:
        if name not in bound_model.parameters.slots_of:
            raise unknown("parameter", name, bound_model.parameters.slots_of, "population")
    population = planned.population | simulation.population
    typical_values(bound_model.parameters, population)
    return bound_model, population


def typical_values(parameters: Parameters, population: Mapping[str, Distribution]) -> np.ndarray:
    """The typical participant's parameters, by slot and group."""

    def typical(slot: Slot, group: str | None) -> float:
        if slot.parameter not in population:
            raise InputError(f"population needs `{slot.parameter}: {{typical: a number}}`.")
        given = population[slot.parameter].typical
        keys = [key for key in (f"{group},{slot.level}" if group and slot.level else None, slot.level, group) if key]
        value = next((given[key] for key in keys if key in given), None) if isinstance(given, dict) else given
        if value is None or not slot.low < value < slot.high:
            which = f" for {' or '.join(keys)}" if keys else ""
            wanted = f"a typical value{which} between {slot.low:g} and {slot.high:g}"
            raise InputError(f"population.{slot.parameter} needs {wanted}, not {given}.")
        return value

    return np.array([[typical(slot, group) for group in parameters.groups] for slot in parameters.slots])


def draw_participants(
    parameters: Parameters, population: Mapping[str, Distribution], rng: np.random.Generator
) -> np.ndarray:
    """True parameters by slot and participant."""
    from scipy.special import ndtri

    low, width = parameters.bounds
    probit = ndtri((typical_values(parameters, population) - low) / width)[:, parameters.group_of]
    for name, slots in parameters.slots_of.items():
        probit[slots] += rng.normal(0, population[name].sd, len(parameters.subjects))
        shift_sd = population[name].shift_sd if len(slots) > 1 else 0
        probit[slots] += rng.normal(0, shift_sd, probit[slots].shape)
    return parameters.natural(probit)


def placeholder_tables(simulation: Simulation) -> dict[str, pd.DataFrame]:
    """Tables of the right form as cells of text, so that a config can be checked before anything is simulated."""
    rng = np.random.default_rng(0)
    tables = {
        "trials": design(simulation, rng).trials,
        "participants": traits(simulation.subjects, np.zeros(simulation.participants), rng),
    }
    for name, table in tables.items():
        tables[name] = table.astype(str).astype(object).set_axis(table.index + 2)
        tables[name].attrs["file"] = f"the simulated {name}"
    return tables


def simulate_behavior(program: Path, simulation: Simulation, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """The tables `trials` and `participants`, and the truth behind them as `parameters` and `latents`."""
    from latentbold.models.engine import evaluate
    from latentbold.models.sampling.estimates import by_subject

    bound_model, population = generator(simulation, rng)
    parameters = bound_model.parameters
    truth = draw_participants(parameters, population, rng)
    theta = parameters.theta(truth[None])
    bound_model = evaluate.with_simulated_responses(program, bound_model, theta[0], rng, chances(bound_model, rng))
    given = (
        bound_model.trials.response
        if bound_model.continuous
        else np.array(bound_model.options)[bound_model.trials.choice]
    )
    trials = bound_model.table.assign(**{response_column(bound_model.candidate.task): given})
    if bound_model.outcomes:
        trials["outcome"] = bound_model.trials.columns[:, bound_model.card.columns.index("outcome")]
    varying = next((slots for slots in parameters.slots_of.values() if len(slots) > 1), None)
    planted = truth[varying[0]] - truth[varying[1]] if varying else truth[0]
    return {
        "trials": trials,
        "participants": traits(parameters.subjects, planted, rng),
        "parameters": by_subject(parameters, value=truth),
        "latents": trials[["subject", "run", "trial"]].join(evaluate.latents(program, bound_model, theta)),
    }
