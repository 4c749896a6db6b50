"""A table as it is printed: every cell is text."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from latentbold.render.wording import fixed, p_number


class Numbers(list[str]):
    """A column that is set flush right."""


def numbers(values: Iterable[float], decimals: int = 0, leading_zero: bool = True) -> Numbers:
    return Numbers(fixed(value, decimals, leading_zero) for value in values)


def proportions(values: Iterable[float], decimals: int = 2) -> Numbers:
    """Also correlations."""
    return numbers(values, decimals, leading_zero=False)


def p_values(values: Iterable[float]) -> Numbers:
    return Numbers(map(p_number, values))


def degrees(values: pd.Series) -> Numbers:
    """Degrees of freedom, with a decimal only where they are estimated."""
    return Numbers(text.removesuffix(".0") for text in numbers(values, 1))


def intervals(low: Iterable[float], high: Iterable[float], decimals: int, leading_zero: bool = True) -> Numbers:
    ends = zip(numbers(low, decimals, leading_zero), numbers(high, decimals, leading_zero), strict=True)
    return Numbers(f"[{first}, {last}]" if first else "" for first, last in ends)


def yes_no(values: Iterable[object]) -> list[str]:
    return ["yes" if value else "no" for value in values]


class Table:
    """Columns by heading, less those that are blank throughout. `source` is the unrounded table under `results`."""

    def __init__(self, caption: str, columns: Mapping[str, Iterable[object]], note: str = "", source: str = "") -> None:
        self.caption, self.note, self.source = caption, note, source
        cells = {name: ["" if pd.isna(x) else " ".join(str(x).split()) for x in own] for name, own in columns.items()}
        self.columns = {name: own for name, own in cells.items() if any(own) or not own}
        self.numeric = [isinstance(columns[name], Numbers) for name in self.columns]
        self.rows: Sequence[tuple[str, ...]] = list(zip(*self.columns.values(), strict=True))
