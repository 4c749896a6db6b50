"""Recovery: simulate the study from known parameters, fit it again, and compare."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.results import quantity_name
from latentbold.models.engine.evaluate import with_simulated_responses
from latentbold.models.sampling.criteria import FOR_MEANS
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.sampling.estimates import describe, slot_quantities
from latentbold.models.sampling.fit import Fit, fit
from latentbold.models.spec.bound_model import BoundModel, bind
from latentbold.models.spec.schedule import chances
from latentbold.models.spec.settings import Sampler

KEYS = ["parameter", "level", "kind"]


def simulate_study(program: Path, bound_model: BoundModel, truth: np.ndarray, rng: np.random.Generator) -> BoundModel:
    """New responses from the same participants and trials, whose parameters are `truth`, by slot and unit."""
    return with_simulated_responses(
        program, bound_model, bound_model.parameters.theta(truth[None])[0], rng, chances(bound_model, rng)
    )


def transplant(bound_model: BoundModel, source: BoundModel) -> BoundModel:
    """A model's trials with the responses and outcomes that were simulated for another."""
    columns = bound_model.trials.columns.copy()
    if bound_model.outcomes and source.outcomes:
        columns[:, bound_model.card.columns.index("outcome")] = source.trials.columns[
            :, source.card.columns.index("outcome")
        ]
    trials = replace(bound_model.trials, choice=source.trials.choice, response=source.trials.response, columns=columns)
    return replace(bound_model, trials=trials)


def compared(truth: np.ndarray, refit: Fit) -> pd.DataFrame:
    """True and estimated values by participant: of each slot, and of each difference between two levels."""
    parameters = refit.draws.parameters
    values = np.concatenate([truth[None], flat(refit.draws.values)[..., parameters.unit_of]]).swapaxes(0, 1)
    tables = [
        pd.DataFrame(
            {"subject": parameters.subjects, **dict(zip(KEYS, keys, strict=True)), "truth": own[0], **describe(own[1:])}
        )
        for *keys, own in slot_quantities(parameters, values)
    ]
    return pd.concat(tables).assign(converged=refit.diagnostics["converged"])


def recover(
    program: Path, bound_model: BoundModel, draws: Draws, sampler: Sampler, rng: np.random.Generator
) -> pd.DataFrame:
    """One simulation, with the posterior means as the truth."""
    truth = flat(draws.values).mean(axis=0)
    refit = fit(program, simulate_study(program, bound_model, truth, rng), sampler, rng, standard=FOR_MEANS)
    return compared(truth[:, bound_model.parameters.unit_of], refit)


def compare_pooling(
    program: Path, bound_model: BoundModel, draws: Draws, sampler: Sampler, rng: np.random.Generator
) -> pd.DataFrame:
    """One simulation fitted in all three ways. The truth is a posterior draw: shrunken means would flatter pooling."""
    truth = rng.choice(flat(draws.values))
    simulated, tables = simulate_study(program, bound_model, truth, rng), []
    for pooling in ("hierarchical", "individual", "pooled"):
        candidate = bound_model.candidate.model_copy(
            update={"model": bound_model.candidate.model.model_copy(update={"pooling": pooling})}
        )
        refit = fit(
            program, transplant(bind(candidate, bound_model.table), simulated), sampler, rng, standard=FOR_MEANS
        )
        tables.append(compared(truth[:, bound_model.parameters.unit_of], refit).assign(pooling=pooling))
    return pd.concat(tables)


def converged_only(simulations: pd.DataFrame) -> pd.DataFrame:
    """The simulations in which every refit converged."""
    kept = simulations[simulations.groupby("simulation")["converged"].transform("all")]
    if kept.empty:
        raise InputError("no refit converged. Raise recovery.draws or sampler.retries.")
    return kept


def summarise(simulations: pd.DataFrame, by: tuple[str, ...] = ()) -> pd.DataFrame:
    """Per quantity, over the simulations: r between truth and estimate, bias, error and the intervals' coverage."""
    kept, keys = converged_only(simulations), [*by, *KEYS]

    def scores(rows: pd.DataFrame) -> pd.Series:
        error = rows["mean"] - rows["truth"]
        r = rows["truth"].corr(rows["mean"]) if min(rows["truth"].nunique(), rows["mean"].nunique()) > 2 else np.nan
        covered = rows["truth"].between(rows["hdi_low"], rows["hdi_high"]).mean()
        return pd.Series({"r": r, "bias": error.mean(), "rmse": np.sqrt((error**2).mean()), "coverage": covered})

    each = kept.groupby([*keys, "simulation"], dropna=False, sort=False).apply(scores)
    table = each.groupby(level=keys, dropna=False, sort=False).agg(
        mean_r=("r", "mean"),
        sd_r=("r", "std"),
        bias=("bias", "mean"),
        coverage=("coverage", "mean"),
        rmse=("rmse", "mean"),
        simulations=("bias", "size"),
    )
    return table.assign(unconverged=simulations["simulation"].nunique() - table["simulations"]).reset_index()


def trade_offs(simulations: pd.DataFrame) -> pd.DataFrame:
    """How the errors of two estimates go together, over participants and simulations."""
    kept = converged_only(simulations).query("kind == 'estimate'")
    name = kept["parameter"].combine(kept["level"], quantity_name)
    errors = kept.assign(name=name, error=kept["mean"] - kept["truth"])
    matrix = errors.pivot(index=["simulation", "subject"], columns="name", values="error")[name.unique()].corr()
    return matrix.rename_axis(index="first", columns="second").stack().rename("r").reset_index()


def summarise_pooling(simulations: pd.DataFrame) -> pd.DataFrame:
    """Each way of pooling by quantity, with the share of its error that the hierarchy saves."""
    table = summarise(simulations, by=("pooling",))
    hierarchical = table.groupby(KEYS, dropna=False)["rmse"].transform("first")
    return table.assign(error_saved=1 - hierarchical / table["rmse"])
