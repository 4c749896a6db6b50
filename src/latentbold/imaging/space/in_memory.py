"""Images, tables and sidecars that stand in for files, so that a notebook's data take the workflow's own path."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True, eq=False)
class InMemory:
    """What reading a file would give. Messages show `name` where they would show the path."""

    name: str
    content: Any

    def __str__(self) -> str:
        return self.name


Source = Path | InMemory
