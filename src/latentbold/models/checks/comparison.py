"""Ranking models by how well they predict left-out trials and participants."""

from collections.abc import Mapping
from functools import partial

import numpy as np
import pandas as pd
import xarray as xr
from arviz_stats import compare
from arviz_stats.utils import ELPDData
from scipy.special import softmax

from latentbold.core.errors import InputError

BAD_K, MANY_BAD_K = 0.7, 0.01
"""A LOOIC is reliable if at most the second share of its units have a Pareto k above the first number."""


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
    table["reliable"] = table["bad_k"] <= MANY_BAD_K * len(loo)
    return table.sort_values("looic").rename_axis("model").reset_index()


def _stacking(loo: pd.DataFrame) -> pd.Series:
    if loo.shape[1] == 1:
        return pd.Series(1.0, index=loo.columns)
    # The weights do not depend on a row's level, and a whole participant's likelihood would underflow.
    relative = loo.sub(loo.max(axis="columns"), axis="index").clip(lower=-500)
    # Stacking reads only the pointwise values, but ArviZ's container requires the rest.
    container = partial(
        ELPDData, se=0, p=0, n_samples=0, n_data_points=len(loo), scale="log", warning=False, good_k=BAD_K
    )
    given = {model: container(elpd=x.sum(), elpd_i=xr.DataArray(x.to_numpy())) for model, x in relative.items()}
    return compare(given, round_to="none")["weight"].clip(0, 1)
