"""How models' estimates reach other analyses: as extra columns named `<model>.<latent>` and `<model>.<parameter>`."""

from collections.abc import Collection, Iterable, Sequence
from pathlib import Path

import pandas as pd

from latentbold import expressions
from latentbold.errors import InputError, listing
from latentbold.results import read_data, read_result
from latentbold.tables.columns import lookup


def models_named(texts: Iterable[str], models: Collection[str]) -> list[str]:
    """The models, or `winner`, whose columns the expressions use."""
    prefixes = {name.partition(".")[0] for text in texts for name in expressions.names(text) if "." in name}
    return [model for model in ("winner", *models) if model in prefixes and models]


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
