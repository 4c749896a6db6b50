"""A result table's place and columns, declared once for its writer, its readers and the tests."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from latentbold.core.results import LABELS, read_result

OTHERS = "..."
"""Among a table's columns, it stands for those that the study names, such as a design's regressors."""


@dataclass(frozen=True)
class Stored:
    """One table on disk, and the columns that stay text even when they look like numbers."""

    path: Path
    text: tuple[str, ...] = LABELS

    def read(self) -> pd.DataFrame:
        return read_result(self.path, self.text)


class ResultTable:
    """`pattern` is its path under the results, without `.tsv`, and with `{name}` for each part that varies.

    `columns` and `text` are names separated by spaces. A column that ends in `?` exists only in some studies. `text`
    lists the columns that hold names, beyond the usual ones such as `subject`.
    """

    def __init__(self, pattern: str, columns: str, text: str = "") -> None:
        self.pattern = pattern
        self.columns = columns.split()
        declared = [name.removesuffix("?") for name in self.columns]
        self.text = (*(name for name in declared if name in LABELS), *text.split())

    def path(self, results: Path, **parts: object) -> Path:
        """Parts that are not given stay as `{name}`, which a rule takes as a wildcard."""
        return results / (re.sub(r"\{(\w+)\}", lambda part: str(parts.get(part[1], part[0])), self.pattern) + ".tsv")

    def at(self, results: Path, **parts: object) -> Stored:
        return Stored(self.path(results, **parts), self.text)

    def read(self, results: Path, **parts: object) -> pd.DataFrame:
        return self.at(results, **parts).read()


def matches(pattern: str, name: str) -> bool:
    """Whether a file's path under the results is one of this pattern's."""
    fixed = re.split(r"\{\w+\}", f"{pattern}.tsv")
    return bool(re.fullmatch("[^/]+".join(map(re.escape, fixed)), name))


def columns_at(name: str, declared: Mapping[str, Sequence[str]]) -> Sequence[str] | None:
    """The columns of the table at this path. Of several patterns, the one with the fewest open parts wins."""
    fitting = [pattern for pattern in declared if matches(pattern, name)]
    return declared[min(fitting, key=lambda pattern: pattern.count("{"))] if fitting else None


def undeclared(table: pd.DataFrame, columns: Sequence[str]) -> list[str]:
    """The table's columns that a declaration does not allow for."""
    named = {name.removesuffix("?") for name in columns}
    return [] if OTHERS in named else [name for name in table if name not in named]


def conformed(table: pd.DataFrame, columns: Sequence[str]) -> pd.DataFrame:
    """The table with these columns in this order, also if it has no rows. No other column is ever dropped."""
    named = {name.removesuffix("?") for name in columns}
    others = [name for name in table if name not in named]
    order: list[str] = []
    for name in columns if OTHERS in columns else [*columns, OTHERS]:
        if name == OTHERS:
            order += others
        elif not name.endswith("?") or name.removesuffix("?") in table:
            order.append(name.removesuffix("?"))
    return table if order == list(table) else table.reindex(columns=order)
