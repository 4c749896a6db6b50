"""Simulated participants: their true parameters, and the choices that a model makes with them."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, unknown
from latentbold.models.checks.replay import known_to_follow, require_simulable
from latentbold.models.spec.layout import Layout, Slot
from latentbold.models.spec.problem import Candidate, Problem, bind
from latentbold.models.spec.responses import response_column
from latentbold.models.spec.schedule import chances
from latentbold.models.spec.settings import Preset
from latentbold.simulate.designs import design, traits
from latentbold.simulate.settings import Distribution, Simulation


def generator(
    simulation: Simulation, rng: np.random.Generator | None = None, priors: Preset = "default"
) -> tuple[Problem, dict[str, Distribution]]:
    """The model that makes the choices, bound to the design, and its parameters' distributions."""
    planned = design(simulation, rng or np.random.default_rng(0))
    model = simulation.model or planned.model
    model = model.model_copy(update={"groups": "group" if simulation.groups else None, "pooling": "hierarchical"})
    problem = bind(Candidate(name="simulated", model=model, task=planned.task, priors=priors), planned.trials)
    require_simulable(problem, known_to_follow(planned.task, {}), recorded=False)
    for name in simulation.population:
        if name not in problem.layout.parameters:
            raise unknown("parameter", name, problem.layout.parameters, "population")
    population = planned.population | simulation.population
    typical_values(problem.layout, population)
    return problem, population


def typical_values(layout: Layout, population: Mapping[str, Distribution]) -> np.ndarray:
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

    return np.array([[typical(slot, group) for group in layout.groups] for slot in layout.slots])


def draw_participants(layout: Layout, population: Mapping[str, Distribution], rng: np.random.Generator) -> np.ndarray:
    """True parameters by slot and participant."""
    from scipy.special import ndtri

    low, width = layout.bounds
    probit = ndtri((typical_values(layout, population) - low) / width)[:, layout.group_of]
    for name, slots in layout.parameters.items():
        probit[slots] += rng.normal(0, population[name].sd, len(layout.subjects))
        shift_sd = population[name].shift_sd if len(slots) > 1 else 0
        probit[slots] += rng.normal(0, shift_sd, probit[slots].shape)
    return layout.natural(probit)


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

    problem, population = generator(simulation, rng)
    layout = problem.layout
    truth = draw_participants(layout, population, rng)
    theta = layout.theta(truth[None])
    problem = evaluate.simulated_problem(program, problem, theta[0], rng, chances(problem, rng))
    given = problem.trials.response if problem.continuous else np.array(problem.options)[problem.trials.choice]
    trials = problem.table.assign(**{response_column(problem.candidate.task): given})
    if problem.outcomes:
        trials["outcome"] = problem.trials.columns[:, problem.card.columns.index("outcome")]
    varying = next((slots for slots in layout.parameters.values() if len(slots) > 1), None)
    planted = truth[varying[0]] - truth[varying[1]] if varying else truth[0]
    return {
        "trials": trials,
        "participants": traits(layout.subjects, planted, rng),
        "parameters": by_subject(layout, value=truth),
        "latents": trials[["subject", "run", "trial"]].join(evaluate.latents(program, problem, theta)),
    }
