"""One figure's order to the job that draws it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

import pandas as pd
from pydantic import BaseModel, Field, JsonValue

from latentbold.core.result_tables import Stored

type StoredTables = Mapping[str, Annotated[Stored | StoredTables, Field(union_mode="left_to_right")]]
type StoredFiles = Mapping[str, Path | StoredFiles]
type ReadTables = Mapping[str, pd.DataFrame | ReadTables]


class FigureJob(BaseModel):
    """`function` in `module` takes a sheet, and then `tables`, `files` and `arguments` by name."""

    module: str
    function: str
    tables: StoredTables
    files: StoredFiles
    arguments: Mapping[str, JsonValue]
    outputs: list[Path]
    dpi: int | None
    simulated: bool


def read_tables(tables: StoredTables) -> ReadTables:
    """The same mapping, however nested, with the tables read."""
    return {key: table.read() if isinstance(table, Stored) else read_tables(table) for key, table in tables.items()}
