"""How models' estimates reach other analyses: as extra columns named `<model>.<latent>` and `<model>.<parameter>`."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.results import read_data, read_result
from latentbold.core.tables.columns import column_notes, lookup


def models_named(texts: Iterable[str], models: Collection[str]) -> list[str]:
    """The models, or `winner`, whose columns the expressions use."""
    prefixes = {name.partition(".")[0] for text in texts for name in expressions.names(text) if "." in name}
    return [model for model in ("winner", *models) if model in prefixes and models]


def require_linked(texts: Iterable[str], models: Collection[str], offered: Collection[str]) -> None:
    """Refuse, before any fit, a model's column that no candidate will have."""
    for text in texts:
        prefixes = tuple(f"{model}." for model in models_named([text], models))
        for name in expressions.names(text):
            if name.startswith(prefixes) and not lookup(name, offered):
                raise unknown("parameter or latent", name, dict.fromkeys(x for x in offered if x.startswith(prefixes)))


def read_linked(paths: Sequence[Path | str], texts: Iterable[str] = ()) -> pd.DataFrame:
    """A table under `data/` (the first path) joined with models' columns for it (the others).

    With `texts`, the expressions that will use it, a column that a model lacks is an error that names the model.
    """
    table, *links = [read_data(paths[0]), *map(read_result, paths[1:])]
    used = [name for text in texts for name in expressions.names(text)]
    for path, link in zip(paths[1:], links, strict=True):
        prefix = f"{Path(path).parent.name}."
        offered = [name for name in link if name.startswith(prefix)]
        for name in used:
            if name.startswith(prefix) and not lookup(name, offered):
                raise InputError(
                    f"'{name}' does not exist: {prefix[:-1]} is {link['model'].iloc[0]}, which has "
                    f"{listing(offered, 20)}. Use one of these, name another model, or pin `winner` in the config."
                )
        values = link[offered] if "row" in table else link.set_index("subject")[offered].reindex(table["subject"])
        table[offered] = values.to_numpy()
    return table


def with_participants(table: pd.DataFrame, participants: pd.DataFrame) -> pd.DataFrame:
    """The table, plus the participant columns that it lacks."""
    joined = table.join(participants.set_index("subject").drop(columns=table.columns, errors="ignore"), on="subject")
    joined.attrs = table.attrs | column_notes(joined, [table, participants])
    return joined


def available(texts: Iterable[str], columns: Collection[str], models: Collection[str]) -> bool:
    """Whether the expressions can be evaluated before any model is fitted. An unknown column is an error."""
    texts = list(texts)
    prefixes = tuple(f"{model}." for model in models_named(texts, models))
    for name in (name for text in texts for name in expressions.names(text)):
        if not name.startswith(prefixes) and not lookup(name, columns):
            raise unknown("column", name, columns)
    return not prefixes
