"""The design of a group test: who is in it, and with which covariates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.expressions import numeric
from latentbold.core.tables.columns import factor, lookup
from latentbold.core.tables.ids import match_ids
from latentbold.imaging.inference.settings import GroupTest

MEAN = "mean"


def group_design(covariates: pd.DataFrame, tested: str = MEAN, where: str = "group test") -> pd.DataFrame:
    """The mean and the centred covariates, one row per participant, with the tested column last."""
    design = pd.DataFrame({MEAN: 1.0}, index=covariates.index)
    if len(design) < covariates.shape[1] + 3:
        raise InputError(
            f"{where} needs at least {covariates.shape[1] + 3} participants, but only {len(design)} "
            f"({listing(design.index)}) have a map and every covariate."
        )
    for name, column in covariates.items():
        values = column.to_numpy(float)
        centred = values - values.mean()
        if np.linalg.norm(centred) <= 1e-10 * np.linalg.norm(values):
            raise InputError(f"{where}: the covariate '{name}' is constant ({values[0]:g} for everyone). Remove it.")
        basis = np.linalg.qr(design.to_numpy())[0]
        if np.linalg.norm(centred - basis @ (basis.T @ centred)) < 1e-4 * np.linalg.norm(centred):
            earlier = listing(f"'{other}'" for other in design.columns[1:])
            raise InputError(f"{where}: the covariate '{name}' is collinear with {earlier}. Remove one of them.")
        design[name] = centred
    return design[[*design.columns.drop(tested), tested]]


@dataclass(frozen=True, eq=False)
class Sample:
    """`values` are the covariates as given, indexed by the maps' IDs. `left_out` gives a reason per participant."""

    values: pd.DataFrame
    design: pd.DataFrame
    left_out: dict[str, str]
    compared: tuple[str, str] | None = None
    """The two groups, first minus second, if their difference is what is tested."""


def _difference(test: GroupTest, values: pd.Series, where: str) -> tuple[pd.Series, tuple[str, str]]:
    """1 for the first group and 0 for the second, so that the coefficient is their difference; and their names."""
    groups = factor(values)
    levels = list(groups.categories)
    if not test.compare and len(levels) != 2:
        raise InputError(f"{where}: '{test.between}' has the levels {listing(levels)}. Name two under `compare`.")
    pair = []
    for level in test.compare or levels[::-1]:
        if not (found := lookup(level, levels)):
            raise unknown("level", level, levels, f"{where}.compare")
        pair.append(found)
    coded = np.select([groups == pair[0], groups == pair[1]], [1, 0], np.nan)
    return pd.Series(coded, values.index, name=" minus ".join(pair)), (pair[0], pair[1])


def sample_of(name: str, test: GroupTest, subjects: Sequence[str], participants: pd.DataFrame | None) -> Sample:
    """The complete cases among the `subjects` who have maps, joined to the participant table by ID."""
    where, values = f"imaging.groups.{name}", pd.DataFrame(index=pd.Index(subjects, name="subject"))
    left_out: dict[str, str] = {}
    compared = None
    if test.expressions:
        if participants is None:
            raise InputError(f"{where} uses '{test.expressions[0]}', so data.participants must name a table with it.")
        matched = match_ids(subjects, participants["subject"])
        left_out = {label: "not in the participant table" for label in subjects if label not in matched}
        rows = participants.set_index("subject", drop=False).loc[list(matched.values())].set_axis(list(matched))
        columns = {key: numeric(text, rows, where) for key, text in test.covariates.items()}
        if test.between:
            difference, compared = _difference(test, expressions.evaluate(test.between, rows, where), where)
            columns = {str(difference.name): difference} | columns
        values = pd.DataFrame(columns | {k: expressions.evaluate(v, rows, where) for k, v in test.nuisance.items()})
        blank = values.isna()
        left_out |= {x: f"no value for {listing(values.columns[row])}" for x, row in blank.iterrows() if row.any()}
        values = values.dropna().rename_axis("subject")
        for key in test.nuisance:
            if values[key].dtype.kind not in "fiub":
                levels = factor(values.pop(key))
                for level in levels.categories[1:] if len(levels.categories) > 1 else levels.categories:
                    values[f"{key}[{level}]"] = (levels == level).astype(float)
    tested = test.test or (values.columns[0] if test.between or test.covariates else MEAN)
    design = group_design(values, tested, where)
    sizes = design[tested].value_counts()
    if len(sizes) == 2 and sizes.min() == 1:
        (alone,) = design.index[design[tested] == sizes.idxmin()]
        raise InputError(
            f"{where}: '{tested}' sets only participant {alone} apart from the others. Each group needs at least two "
            "members who have a map and every covariate."
        )
    return Sample(values, design, left_out, None if test.test else compared)
