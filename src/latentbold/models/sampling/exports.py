"""A fitted model's columns for other analyses; see `latentbold.core.links`."""

from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.models.engine.evaluate import latents
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.spec.problem import Problem

LATENT_DRAWS, FEWEST_DRAWS, BUDGET = 1000, 200, 5_000_000


def trial_columns(program: Path, problem: Problem, draws: Draws, name: str) -> pd.DataFrame:
    """The posterior mean of each latent in each trial."""
    theta = draws.theta(min(LATENT_DRAWS, max(FEWEST_DRAWS, BUDGET // len(problem.trials))))
    keys = problem.table[["subject", "row"]].assign(model=problem.candidate.name)
    return keys.join(latents(program, problem, theta).add_prefix(f"{name}."))


def participant_columns(problem: Problem, draws: Draws, name: str) -> pd.DataFrame:
    """The posterior mean of each participant's parameters, and their `group` if the model drew them toward its mean."""
    layout, table = problem.layout, _columns(problem, flat(draws.values).mean(axis=0), name)
    if len(layout.groups) > 1 and layout.pooling != "individual":
        table["group"] = np.array(layout.groups)[layout.group_of]
    return table


def participant_draws(problem: Problem, draws: Draws, name: str) -> pd.DataFrame:
    """The same columns for each of some evenly spaced draws."""
    values = flat(draws.values, FEWEST_DRAWS)
    return pd.concat(_columns(problem, own, name).assign(draw=number) for number, own in enumerate(values))


def _columns(problem: Problem, values: np.ndarray, name: str) -> pd.DataFrame:
    layout = problem.layout
    columns = {f"{name}.{slot.name}": own[layout.unit_of] for slot, own in zip(layout.slots, values, strict=True)}
    return pd.DataFrame({"subject": layout.subjects, "model": problem.candidate.name} | columns)
