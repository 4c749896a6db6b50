"""Variables that come from a model with `groups`, which are analysed only within those groups.

Such a model draws each estimate toward its group's mean. The estimates then differ between the groups even by chance,
and go with any trait that differs between them.
"""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError

PREFIX = "group of "


def group_indicators(values: pd.DataFrame, names: Sequence[str], cases: pd.Index) -> pd.DataFrame:
    """A column for each group but the first that an analysis of these variables must hold constant; often none."""
    labels = values.loc[cases, [PREFIX + name for name in names if PREFIX + name in values]]
    if labels.empty:
        return labels
    cells = labels.groupby(list(labels), dropna=False).ngroup()
    require_variation(values.loc[cases], names, cells)
    return pd.get_dummies(cells, prefix=PREFIX, drop_first=True, dtype=float)


def require_variation(values: pd.DataFrame, names: Iterable[str], groups: pd.Series) -> None:
    """Refuse a variable that is no more than the groups themselves."""
    for name in names:
        within = values[name] - values[name].groupby(groups, observed=True).transform("mean")
        if np.abs(within).max() <= 1e-9 * values[name].abs().max():
            raise InputError(
                f"'{name}' does not vary within the model's `groups`. The model draws its estimates toward each "
                "group's mean, so testing them against the groups would find differences that are not there. Read "
                "the difference from the model's group.tsv, or use a model without `groups`."
            )
