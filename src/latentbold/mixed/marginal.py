"""Contrasts of the fixed effects for fitted means and for slopes within levels."""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np
import pandas as pd

from latentbold.mixed.design import Design, is_factor, model_matrix


def mean_contrast(design: Design, at: Mapping[str, float | str]) -> np.ndarray:
    """The fitted mean at these values, with other numbers at their mean and other factors' levels weighted equally."""
    frame, terms = design.frame, design.formula.fixed
    names = list(dict.fromkeys(str(variable) for term in terms for variable in term))
    contrast = np.zeros(len(design.fixed.names))
    for term in terms:
        # A term's columns depend on its own variables only, so the grid need not cross the others.
        axes = []
        for name in names:
            if name in at:
                axes.append([at[name]])
            elif is_factor(frame[name]):
                axes.append(list(frame[name].cat.categories[: None if name in map(str, term) else 1]))
            else:
                axes.append([frame[name].mean()])
        grid = pd.DataFrame(list(product(*axes)), columns=names).astype(frame.dtypes[names].to_dict())
        own = np.array([owner == term for owner in design.fixed.terms])
        contrast[own] = model_matrix(terms, grid, design.coding).values[:, own].mean(axis=0)
    return contrast


def slope_contrasts(design: Design) -> Iterator[tuple[str, str, np.ndarray]]:
    """For each interaction of one number with factors: the number's name, a level, and the slope's contrast there."""
    for term in design.formula.fixed:
        factors = [name for name in map(str, term) if is_factor(design.frame[name])]
        numbers = [name for name in map(str, term) if name not in factors]
        if len(numbers) == 1 and factors:
            for levels in product(*(design.frame[name].cat.categories for name in factors)):
                cell = dict(zip(factors, levels, strict=True))
                high, low = (mean_contrast(design, cell | {numbers[0]: value}) for value in (1.0, 0.0))
                yield numbers[0], ":".join(f"{name}[{level}]" for name, level in cell.items()), high - low
