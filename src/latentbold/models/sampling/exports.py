"""A fitted model's columns for other analyses; see `latentbold.core.links`."""

from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.models.engine.evaluate import latents
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.spec.bound_model import BoundModel

LATENT_DRAWS, FEWEST_DRAWS, BUDGET = 1000, 200, 5_000_000


def trial_columns(program: Path, bound_model: BoundModel, draws: Draws, name: str) -> pd.DataFrame:
    """The posterior mean of each latent in each trial."""
    theta = draws.theta(min(LATENT_DRAWS, max(FEWEST_DRAWS, BUDGET // len(bound_model.trials))))
    keys = bound_model.table[["subject", "row"]].assign(model=bound_model.candidate.name)
    return keys.join(latents(program, bound_model, theta).add_prefix(f"{name}."))


def participant_columns(bound_model: BoundModel, draws: Draws, name: str) -> pd.DataFrame:
    """The posterior mean of each participant's parameters, and their `group` if the model drew them toward its mean."""
    parameters, table = bound_model.parameters, _columns(bound_model, flat(draws.values).mean(axis=0), name)
    if len(parameters.groups) > 1 and parameters.pooling != "individual":
        table["group"] = np.array(parameters.groups)[parameters.group_of]
    return table


def participant_draws(bound_model: BoundModel, draws: Draws, name: str) -> pd.DataFrame:
    """The same columns for each of some evenly spaced draws."""
    values = flat(draws.values, FEWEST_DRAWS)
    return pd.concat(_columns(bound_model, own, name).assign(draw=number) for number, own in enumerate(values))


def _columns(bound_model: BoundModel, values: np.ndarray, name: str) -> pd.DataFrame:
    parameters = bound_model.parameters
    columns = {
        f"{name}.{slot.name}": own[parameters.unit_of] for slot, own in zip(parameters.slots, values, strict=True)
    }
    return pd.DataFrame({"subject": parameters.subjects, "model": bound_model.candidate.name} | columns)
