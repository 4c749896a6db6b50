"""The expressions that an analysis names: checked before any fit, and then read as numbers."""

from collections.abc import Collection, Iterable

import pandas as pd

from latentbold import expressions
from latentbold.errors import unknown
from latentbold.links import models_named
from latentbold.tables.columns import lookup


def numeric(text: str, table: pd.DataFrame, where: str = "") -> pd.Series:
    """An expression's value in each row; a cell of text is an error that names it."""
    expressions.names(text)  # so that a syntax error quotes the user's own text
    return expressions.evaluate(f"+({text})", table, where).rename(text)


def available(texts: Iterable[str], columns: Collection[str], models: Collection[str]) -> bool:
    """Whether the expressions can be evaluated before any model is fitted. An unknown column is an error."""
    texts = list(texts)
    prefixes = tuple(f"{model}." for model in models_named(texts, models))
    for name in (name for text in texts for name in expressions.names(text)):
        if not name.startswith(prefixes) and not lookup(name, columns):
            raise unknown("column", name, columns)
    return not prefixes
