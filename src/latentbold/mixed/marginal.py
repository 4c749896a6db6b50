"""The effects that are reported and tested, and the contrasts of them for fitted means and slopes.

Averaging is done here, on the coefficients. Recoding the columns would change any model whose random terms lack an
intercept or a correlation, or whose fixed terms lack a main effect.
"""

from collections.abc import Iterator, Mapping
from itertools import product

import numpy as np

from latentbold.mixed.formula import Term
from latentbold.mixed.matrix import Part, coded_columns, is_factor
from latentbold.mixed.model_data import ModelData


class Effects:
    """The fixed part of a model, with each coefficient averaged over the predictors in `data.averaged`."""

    def __init__(self, data: ModelData) -> None:
        self._data = data
        self._names = list(dict.fromkeys(name for parts in data.fixed.parts for name in parts))
        self._average = {name: self._mean_weights(name) for name in self._names}
        self._held = {name: self._held_weights(name) for name in self._names}
        self._codes = {name: self._codes_of(name) for name in self._names}
        from_written = np.array([self._coefficient(parts) for parts in data.fixed.parts])
        self._to_written = np.linalg.inv(from_written) if data.averaged else np.eye(len(from_written))
        self.columns = data.fixed.values @ self._to_written

    def _mean_weights(self, name: str) -> np.ndarray:
        """A factor's levels weighted equally, or a number at its mean."""
        values = self._data.frame[name]
        if is_factor(values):
            return np.full(len(values.cat.categories), 1 / len(values.cat.categories))
        return np.array([1, np.average(values, weights=self._data.trials)])

    def _held_weights(self, name: str) -> np.ndarray:
        """Where a predictor stands in the coefficients of terms that lack it."""
        data, average = self._data, self._average[name]
        if name in data.averaged or (data.coding == "sum" and is_factor(data.frame[name])):
            return average
        return np.eye(len(average))[0]

    def _weights_at(self, name: str, value: float | str) -> np.ndarray:
        values = self._data.frame[name]
        return np.array(values.cat.categories == value if is_factor(values) else [1, value], dtype=float)

    def _codes_of(self, name: str) -> np.ndarray:
        """What a predictor multiplies each column by: columns x levels."""
        levels = len(self._average[name])
        absent = np.ones(levels) if is_factor(self._data.frame[name]) else np.array([1.0, 0.0])
        return np.array([parts[name].values if name in parts else absent for parts in self._data.fixed.parts])

    def _written_contrast(self, weights: Mapping[str, np.ndarray]) -> np.ndarray:
        """A weighted sum of fitted means, as a contrast of the columns as the formula writes them."""
        contrast = np.ones(len(self._data.fixed.names))
        for name in self._names:
            contrast *= self._codes[name] @ weights[name]
        return contrast

    def _coefficient(self, parts: Mapping[str, Part]) -> np.ndarray:
        return self._written_contrast(self._held | {name: part.weights for name, part in parts.items()})

    def hypotheses(self) -> dict[Term, np.ndarray]:
        """Each term's contrasts. They compare with the first level in any coding, as lmerTest's do.

        The choice leaves F as it is, but not quite Satterthwaite's degrees of freedom.
        """
        data = self._data
        contrasts = np.eye(len(data.fixed.names))
        if data.coding == "sum":
            columns = coded_columns(data.formula.fixed, data.frame, "treatment")
            contrasts = np.array([self._coefficient(parts) for parts in columns]) @ self._to_written
        return {term: contrasts[[owner == term for owner in data.fixed.terms]] for term in data.formula.fixed}

    def mean(self, at: Mapping[str, float | str]) -> np.ndarray:
        """The fitted mean at these values, with other numbers at their mean and other factors' levels alike."""
        given = {name: self._weights_at(name, value) for name, value in at.items()}
        return self._written_contrast(self._average | given) @ self._to_written

    def slopes(self) -> Iterator[tuple[str, str, np.ndarray]]:
        """For each interaction of one number with factors: the number's name, a level, and the slope's contrast."""
        frame = self._data.frame
        for term in self._data.formula.fixed:
            factors = [name for name in map(str, term) if is_factor(frame[name])]
            numbers = [name for name in map(str, term) if name not in factors]
            if len(numbers) == 1 and factors:
                for levels in product(*(frame[name].cat.categories for name in factors)):
                    cell = dict(zip(factors, levels, strict=True))
                    high, low = (self.mean(cell | {numbers[0]: value}) for value in (1.0, 0.0))
                    yield numbers[0], ":".join(f"{name}[{level}]" for name, level in cell.items()), high - low
