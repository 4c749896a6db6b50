"""Recovery and power of a planned study, from many simulations of it."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from latentbold.models.checks.recovery import KEYS, compared, simulate_study, summarise
from latentbold.models.sampling.criteria import FOR_MEANS
from latentbold.models.sampling.estimates import group_quantities, group_table
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.settings import Preset, Sampler
from latentbold.simulate.behavior import draw_participants, generator, typical_values
from latentbold.simulate.settings import Simulation

SIZE = ["participants", "runs", "trials"]


def try_study(
    program: Path, simulation: Simulation, priors: Preset, sampler: Sampler, rng: np.random.Generator
) -> pd.DataFrame:
    """Truth and estimate in one simulated study: by participant, and with no `subject` for group-level differences."""
    bound_model, population = generator(simulation, rng, priors)
    truth = draw_participants(bound_model.parameters, population, rng)
    found = fit(program, simulate_study(program, bound_model, truth, rng), sampler, rng, standard=FOR_MEANS)
    assumed = group_quantities(bound_model.parameters, typical_values(bound_model.parameters, population)[None])
    effects = group_table(found.draws).assign(truth=np.concatenate(assumed["draws"].tolist()))
    differences = effects.loc[effects["kind"] == "difference", [*KEYS, "group", "truth", "mean", "hdi_low", "hdi_high"]]
    table = pd.concat([compared(truth, found), differences.assign(converged=found.diagnostics["converged"])])
    return table.assign(
        participants=simulation.participants,
        runs=simulation.runs,
        trials=len(bound_model.trials) // simulation.participants,
    )


def planned_recovery(studies: pd.DataFrame) -> pd.DataFrame:
    """Recovery at each size."""
    sizes = studies.dropna(subset="subject").groupby(SIZE)
    return pd.concat({size: summarise(rows) for size, rows in sizes}, names=SIZE).reset_index(SIZE)


def planned_power(studies: pd.DataFrame) -> pd.DataFrame:
    """How often each difference's 95% HDI excludes zero: on the right side, or on either where none is assumed.

    A study whose fit did not converge has detected nothing.
    """
    rows = studies[studies["subject"].isna()]
    detected = ((rows["hdi_low"] > 0) & (rows["truth"] >= 0)) | ((rows["hdi_high"] < 0) & (rows["truth"] <= 0))
    rows = rows.assign(detected=detected & rows["converged"], unconverged=~rows["converged"])
    table = rows.groupby([*SIZE, "parameter", "level", "group"], dropna=False).agg(
        assumed=("truth", "first"),
        power=("detected", "mean"),
        simulations=("detected", "size"),
        unconverged=("unconverged", "sum"),
    )
    hits, misses = table["power"] * table["simulations"], (1 - table["power"]) * table["simulations"]
    # Jeffreys' interval for a proportion.
    low, high = (stats.beta.ppf(tail, hits + 0.5, misses + 0.5) for tail in (0.025, 0.975))
    return table.assign(low=np.minimum(low, table["power"]), high=np.maximum(high, table["power"])).reset_index()
