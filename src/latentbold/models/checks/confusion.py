"""Model recovery: whether the ranking picks the model that made the choices."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.models.checks.recovery import converged_only, simulate_study, transplant
from latentbold.models.checks.scoring import pointwise
from latentbold.models.sampling.criteria import FOR_MEANS
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.settings import Sampler


def contest(
    models: Mapping[str, tuple[Path, BoundModel]], source: str, draws: Draws, sampler: Sampler, rng: np.random.Generator
) -> pd.DataFrame:
    """Each model's LOOIC on one study simulated from a posterior draw of `source`."""
    simulated, rows = simulate_study(*models[source], rng.choice(flat(draws.values)), rng), []
    for name, (program, bound_model) in models.items():
        bound_model = transplant(bound_model, simulated)
        refit = fit(program, bound_model, sampler, rng, standard=FOR_MEANS)
        looic = -2 * pointwise(program, bound_model, refit.draws).query("unit == 'trial'")["elpd_loo"].sum()
        rows.append({"simulated": source, "fitted": name, "looic": looic, "converged": refit.diagnostics["converged"]})
    return pd.DataFrame(rows)


def confusion(contests: pd.DataFrame) -> pd.DataFrame:
    """`share` is P(wins | made the data); `inverse` is P(made the data | wins), with all models equally likely."""
    names = contests["fitted"].unique()
    kept = converged_only(contests.assign(simulation=contests.groupby(["simulated", "simulation"]).ngroup()))
    winners = kept.sort_values("looic").drop_duplicates("simulation")
    wins = pd.crosstab(winners["simulated"], winners["fitted"]).reindex(index=names, columns=names, fill_value=0)
    share = wins.div(wins.sum(axis="columns"), axis="index")
    tables = {"share": share, "inverse": share / share.sum(), "wins": wins}
    return pd.DataFrame({name: table.stack() for name, table in tables.items()}).reset_index()
