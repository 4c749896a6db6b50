"""Which numbers a model estimates: its parameters at each level, for each participant, and how they are tied."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.results import quantity_name
from latentbold.core.tables.columns import bad_cell, factor
from latentbold.core.tables.predictors import conditions, predictor
from latentbold.models.spec.card import Card
from latentbold.models.spec.settings import Model

MAX_SLOTS = 60
OPTION = "option"
"""A factor that no table holds: the options themselves, for initial values."""


@dataclass(frozen=True)
class Slot:
    """One estimated parameter at one level."""

    parameter: str
    level: str | None
    low: float
    high: float

    @property
    def name(self) -> str:
        return quantity_name(self.parameter, self.level)


@dataclass(frozen=True)
class Parameters:
    """The order of Stan's `theta`: each slot for every unit, then the fixed values.

    A unit has one set of parameters. It is a participant or, in a pooled model, a group.
    """

    slots: list[Slot]
    fixed: dict[str, float]
    subjects: list[str]
    groups: list[str | None]
    group_of: np.ndarray
    """Each participant's position in `groups`."""
    pooling: str
    coupled: bool
    """A participant's levels of a parameter share a term."""

    @property
    def hierarchical(self) -> bool:
        return self.pooling == "hierarchical"

    @property
    def unit_of(self) -> np.ndarray:
        return self.group_of if self.pooling == "pooled" else np.arange(len(self.subjects))

    @property
    def n_units(self) -> int:
        return len(self.groups if self.pooling == "pooled" else self.subjects)

    @property
    def n_free(self) -> int:
        return self.n_units * len(self.slots)

    @property
    def n_group_means(self) -> int:
        """Per slot. Only a hierarchy has any."""
        return len(self.groups) if self.hierarchical else 0

    @property
    def n_means(self) -> int:
        return len(self.slots) * self.n_group_means

    @property
    def n_scales(self) -> int:
        return len(set(self.scale_names)) if self.hierarchical else 0

    @property
    def design(self) -> np.ndarray:
        """Units by the terms that a component's means multiply: 1 for the unit's group."""
        return np.eye(len(self.groups))[self.group_of] if self.hierarchical else np.empty((self.n_units, 0))

    def population(self, mu: np.ndarray, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The prior of the components: its means by slot and unit, and its SDs by slot, after any axes of draws."""
        sd = sigma[..., self.scale_of] if self.hierarchical else np.ones(mu.shape[:-1])
        return mu @ self.design.T, sd

    @cached_property
    def slots_of(self) -> dict[str, list[int]]:
        """The positions of each estimated parameter's slots."""
        names = [slot.parameter for slot in self.slots]
        return {name: [i for i, other in enumerate(names) if other == name] for name in names}

    @cached_property
    def basis(self) -> np.ndarray:
        """Slots by components. Coupled levels are a shared term plus orthonormal shifts, which treat all alike."""
        basis = np.eye(len(self.slots))
        for positions in self.slots_of.values() if self.coupled else ():
            count = len(positions)
            shifts = np.linalg.qr(np.column_stack([np.ones(count), np.eye(count)[:, 1:]]))[0][:, 1:]
            basis[np.ix_(positions, positions)] = np.column_stack([np.ones(count), shifts])
        return basis

    @cached_property
    def scale_names(self) -> list[str]:
        """The name of each component's between-participant SD; a parameter's shifts share one."""
        if not self.coupled:
            return [slot.name for slot in self.slots]
        first = {positions[0] for positions in self.slots_of.values()}
        return [slot.parameter + ("" if i in first else " shift") for i, slot in enumerate(self.slots)]

    @property
    def scale_of(self) -> np.ndarray:
        return pd.factorize(np.array(self.scale_names))[0]

    @property
    def bounds(self) -> tuple[np.ndarray, np.ndarray]:
        """Each slot's lower bound and width, as columns."""
        low, high = np.array([[slot.low, slot.high] for slot in self.slots]).T[:, :, None]
        return low, high - low

    def natural(self, probit: np.ndarray) -> np.ndarray:
        """Parameter values, from the probit scale; the last axes are slots and units."""
        from scipy.special import ndtr

        low, width = self.bounds
        return low + width * ndtr(probit)

    def theta(self, values: np.ndarray) -> np.ndarray:
        """Stan's vector for each draw, from values of the shape (draws, slots, units)."""
        fixed = np.tile(list(self.fixed.values()), (len(values), 1))
        return np.hstack([values.reshape(len(values), -1), fixed])


def arrange_parameters(
    card: Card,
    model: Model,
    table: pd.DataFrame,
    *,
    active: list[str],
    options: list[str],
    counted: np.ndarray,
    constants: Mapping[str, float],
    coupled: bool,
) -> tuple[Parameters, np.ndarray]:
    """The order of `theta`, and for each trial and each of the card's parameters its position there.
    That is negative in a missed trial that has no level.

    `active` are the parameters that this task involves, and `counted` the trials that it explains or learns from.
    """
    _check_names(card, model, active)

    def number(value: float | str) -> float:
        if isinstance(value, str) and value not in constants:
            raise unknown("bound or value", value, constants, f"{card.files[0]}, header")
        return constants[value] if isinstance(value, str) else value

    released = {*model.free, *model.by, *model.bounds}
    fixed = {name: 1.0 for name in card.parameters if name not in active}
    fixed |= {name: number(x) for name, x in card.fixed.items() if name not in released} | model.fixed
    subject, subjects = pd.factorize(table["subject"])
    slots: list[Slot] = []
    slot_of = {}
    for name in (name for name in active if name not in fixed):
        level_of, levels = _levels(table, model, name, counted)
        if OPTION in model.by.get(name, ()):
            level_of = level_of * len(options)
            levels = [f"{level},{option}" if level else option for level in levels for option in options]
        slot_of[name] = np.where(level_of < 0, -1, len(slots) + level_of)
        slots += [Slot(name, level, *map(number, model.bounds.get(name, card.parameters[name]))) for level in levels]
    if not 0 < len(slots) <= MAX_SLOTS:
        raise InputError(f"it estimates {len(slots)} numbers per participant; the limits are 1 and {MAX_SLOTS}.")
    groups, group_of = _groups(table, model.groups, subject)
    coupled = coupled and model.pooling == "hierarchical"
    parameters = Parameters(slots, fixed, list(subjects), groups, group_of, model.pooling, coupled)
    index = [
        np.full(len(table), parameters.n_free + list(fixed).index(name))
        if name in fixed
        else slot_of[name] * parameters.n_units + parameters.unit_of[subject]
        for name in card.parameters
    ]
    return parameters, np.column_stack(index)


def _check_names(card: Card, model: Model, active: list[str]) -> None:
    for key in ("by", "fixed", "bounds", "free"):
        for name in getattr(model, key):
            if name not in active:
                raise unknown("parameter", name, active, key)
            if key != "fixed" and name in model.fixed:
                raise InputError(f"'{name}' is under both `fixed` and `{key}`. Keep one.")
    later = card.needs("utility", "response_mean", *card.update_functions)
    for name, factors in model.by.items():
        if OPTION in factors and (name in later or name not in card.needs(*card.initial_functions)):
            raise InputError(f"only an initial value can vary by `{OPTION}`, and '{name}' is none.")


def _levels(table: pd.DataFrame, model: Model, name: str, counted: np.ndarray) -> tuple[np.ndarray, list[str | None]]:
    """Each trial's level of a parameter, among the combinations of its factors that occur."""
    names = [other for other in model.by.get(name, ()) if other != OPTION]
    if not names:
        return np.zeros(len(table), int), [None]
    factors = [factor(conditions(table, other, f"by.{name}")) for other in names]
    for other, levels in zip(names, factors, strict=True):
        if (bad := counted & (levels.codes < 0)).any():
            raise bad_cell(table, other, bad, f"gives '{name}' no level. Fill it in, or drop the row with data.rows.")
    shape = [len(x.categories) for x in factors]
    codes = np.ravel_multi_index([x.codes.clip(0) for x in factors], shape)
    present = np.unique(codes[counted])
    within = pd.Series(codes[counted]).groupby(table["subject"].to_numpy()[counted]).nunique().max() > 1
    if not within and model.pooling != "pooled":
        remedy = f"To compare groups, use `groups: {names[0]}`." if len(present) > 1 else "It has one level."
        raise InputError(f"by.{name}: {listing(names)} never changes within a participant. {remedy}")
    parts = [x.categories[position] for x, position in zip(factors, np.unravel_index(present, shape), strict=True)]
    known = np.isin(codes, present) & np.all([x.codes >= 0 for x in factors], axis=0)
    return np.where(known, np.searchsorted(present, codes), -1), list(map(",".join, zip(*parts, strict=True)))


def _groups(table: pd.DataFrame, name: str | None, subject: np.ndarray) -> tuple[list[str | None], np.ndarray]:
    first = np.unique(subject, return_index=True)[1]
    if name is None:
        return [None], np.zeros(len(first), int)
    groups = factor(predictor(table, name, "groups"))
    if len(lacking := table["subject"][groups.codes < 0].unique()):
        raise InputError(f"groups: '{name}' is blank for {listing(lacking)}. Fill it in, or use data.exclude.")
    if (bad := groups.codes != groups.codes[first][subject]).any():
        raise bad_cell(table, name, bad, "differs from this participant's first row. For a condition, use `by`.")
    if not 1 < len(groups.categories) <= len(first) / 2:
        raise InputError(f"groups: '{name}' sorts {len(first)} participants into {len(groups.categories)} group(s).")
    return list(groups.categories), groups.codes[first].astype(int)
