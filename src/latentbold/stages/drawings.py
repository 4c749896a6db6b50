"""A figure as a stage asks for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import JsonValue

from latentbold.core.result_tables import Stored
from latentbold.render.drawing import StoredFiles

type Tables = Mapping[str, Stored | Callable[[], Stored] | Tables]
"""A function stands for a table whose path the winner decides."""


@dataclass(frozen=True)
class Drawing:
    """The function `kind` in the stage's `figures.py` draws it, and `captions/<kind>.rst` explains it.

    That function takes a sheet, and then `tables`, `files` and `arguments` by name. Only `tables` are read for it.
    """

    category: str
    """Figures of one category share the job `draw_<category>`, since starting a job costs more than a figure."""
    kind: str
    name: str | None = None
    """Which analysis it shows, if the stage can have several."""
    tables: Tables = field(default_factory=dict)
    files: StoredFiles = field(default_factory=dict)
    arguments: Mapping[str, JsonValue] = field(default_factory=dict)
    main: str | None = None
    """The one of `tables` that `snakemake --report` shows beside it."""
    picture: Path | None = None
    """Makes it a single PNG at this path, and no figure for the paper."""
    simulated: bool = False
    """Stamps it even if the study's own data are real."""

    @property
    def stem(self) -> str:
        return f"{self.kind}_{self.name}" if self.name else self.kind
