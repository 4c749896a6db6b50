"""Ranking models by how well they predict left-out trials and participants."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats import compare
from arviz_stats.base import array_stats
from arviz_stats.utils import ELPDData
from scipy.special import logsumexp, softmax

from latentbold.errors import InputError
from latentbold.models.draws import Draws
from latentbold.models.evaluate import batches, log_likelihood
from latentbold.models.problem import Problem

BAD_K = 0.7
EVEN_WEIGHTS = 1.5
"""The largest importance weight, as a multiple of their mean, that needs no smoothing."""
FEWEST_DRAWS, BUDGET = 1000, 20_000_000
"""Large studies are scored on fewer draws: as many as keep draws x trials within the budget, but at least the first."""


def criteria(log_lik: np.ndarray) -> pd.DataFrame:
    """Pointwise LOO and WAIC terms from log-likelihoods of the shape (draws, observations)."""
    values = np.ascontiguousarray(log_lik.T)
    lppd = logsumexp(values, axis=1) - np.log(len(log_lik))
    loo, k = np.log(len(log_lik)) - logsumexp(-values, axis=1), np.zeros(len(values))
    # Weights that are nearly equal, or tied at their maximum as at chance level, have no tail to smooth.
    lowest = np.partition(values, 10, axis=1)[:, :11]
    varies = (np.ptp(lowest, axis=1) > 0) & (loo - lowest.min(axis=1) > np.log(EVEN_WEIGHTS))
    if varies.any():
        with np.errstate(all="ignore"):
            log_weights, k[varies] = array_stats.psislw(values[varies])
        loo[varies] = logsumexp(values[varies] + log_weights, axis=1)
    waic = lppd - values.var(axis=1, ddof=1)
    return pd.DataFrame({"elpd_loo": loo, "elpd_waic": waic, "p_loo": lppd - loo, "pareto_k": k})


def pointwise(
    program: Path, problem: Problem, draws: Draws, progress: Callable[[list], Iterable] = iter
) -> pd.DataFrame:
    """The criteria's terms for each answered trial and each participant. Equal trials are scored once."""
    theta = draws.theta(max(FEWEST_DRAWS, BUDGET // len(problem.trials)))
    subjects, parts = np.array(problem.layout.subjects), []
    for rows in progress(batches(problem.trials, len(theta))):
        log_lik, cells = log_likelihood(program, problem, theta, rows)
        rows, cell = rows[cells.of_trial >= 0], cells.of_trial[cells.of_trial >= 0]
        subject = problem.trials.subject[rows]
        by_trial = criteria(log_lik).iloc[cell].assign(unit="trial", subject=subjects[subject])
        totals = np.column_stack([log_lik[:, cell[subject == own]].sum(axis=1) for own in np.unique(subject)])
        by_subject = criteria(totals).assign(unit="subject", subject=subjects[np.unique(subject)])
        parts += [by_trial.assign(row=problem.table["row"].to_numpy()[rows]), by_subject]
    table = pd.concat(parts).sort_values("unit", ascending=False, kind="stable").assign(draws=len(theta))
    return table.set_index(["unit", "subject", "row"]).reset_index()


def rank(scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The models by LOOIC, for each unit, from their `pointwise` tables."""
    keys = [table[["unit", "subject", "row"]] for table in scores.values()]
    if not all(key.equals(keys[0]) for key in keys):
        raise InputError("the models explain different trials, so they cannot be compared.")
    units = [
        _rank({k: v[v["unit"] == unit] for k, v in scores.items()}).assign(unit=unit) for unit in ("trial", "subject")
    ]
    return pd.concat(units).set_index(["model", "unit"]).reset_index()


def rank_folds(folds: pd.DataFrame) -> pd.DataFrame:
    """The models by exact cross-validation, from each one's `elpd` for each participant."""
    elpd = folds.pivot(index="subject", columns="model", values="elpd")
    by_model = folds.groupby("model")
    extra = {"converged": by_model["converged"].all(), "min_integration_ess": by_model["integration_ess"].min()}
    return pd.DataFrame(_deviances(elpd, "kfoldic") | extra).sort_values("kfoldic").rename_axis("model").reset_index()


def _deviances(elpd: pd.DataFrame, name: str) -> dict[str, pd.Series]:
    """A criterion and its distance from the best model's, with standard errors, from observations by models."""
    behind = elpd.rsub(elpd[elpd.sum().idxmax()], axis="index")
    return {
        name: -2 * elpd.sum(),
        f"{name}_se": 2 * np.sqrt(len(elpd) * elpd.var()),
        f"{name}_difference": 2 * behind.sum(),
        f"{name}_difference_se": 2 * np.sqrt(len(elpd) * behind.var()),
    }


def _rank(scores: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    loo, waic, p_loo, k = (
        pd.DataFrame({model: table[name].to_numpy() for model, table in scores.items()})
        for name in ("elpd_loo", "elpd_waic", "p_loo", "pareto_k")
    )

    table = pd.DataFrame(
        {
            **_deviances(loo, "looic"),
            "p_loo": p_loo.sum(),
            "waic": -2 * waic.sum(),
            "looic_weight": pd.Series(softmax(loo.sum().to_numpy()), loo.columns),
            "waic_weight": pd.Series(softmax(waic.sum().to_numpy()), waic.columns),
            "stacking_weight": _stacking(loo),
            "bad_k": (~(k <= BAD_K)).sum(),
            "observations": len(loo),
        }
    )
    return table.sort_values("looic").rename_axis("model").reset_index()


def _stacking(loo: pd.DataFrame) -> pd.Series:
    if loo.shape[1] == 1:
        return pd.Series(1.0, index=loo.columns)
    # The weights do not depend on a row's level, and a whole participant's likelihood would underflow.
    relative = loo.sub(loo.max(axis="columns"), axis="index").clip(lower=-500)
    fixed: dict[str, Any] = {
        "se": 0,
        "p": 0,
        "n_samples": 0,
        "n_data_points": len(loo),
        "scale": "log",
        "warning": False,
        "good_k": BAD_K,
    }
    given = {model: ELPDData(elpd=x.sum(), elpd_i=xr.DataArray(x.to_numpy()), **fixed) for model, x in relative.items()}
    return compare(given, round_to="none")["weight"].clip(0, 1)
