"""The `data` section: where the tables are and how to read them."""

import io
import json
import re
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Discriminator, Field, Tag, field_validator

from latentbold.core.settings import Name, Settings, Texts


class Download(Settings):
    """A file on the web, fetched once into the user's cache."""

    url: str = Field(pattern=r"^https?://", description="Where the file is.")
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$", description="Its SHA-256 hash.")
    local: Path | None = Field(None, description="A copy on disk, used without the network if it exists.")


Source = Annotated[
    Annotated[Path, Tag("")] | Annotated[Download, Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, dict | Download) else ""),
]


def as_typed(value: Any) -> Any:
    """A code as it was typed, where YAML took `null`, `true` or `[]` for something else."""
    return json.dumps(value) if value is None or isinstance(value, bool) or value == [] else value


class Reading(Settings):
    """How a file's columns and codes become ours."""

    columns: dict[str, Texts] = Field({}, description="Our name for a column: its name or names in the files.")
    levels: dict[str, dict[str, str]] = Field(
        {},
        description="Per factor, `{code: level}` or a list of levels. The first is the reference; "
        "undeclared factors are ordered alphabetically, whatever their letter case.",
    )
    derived: dict[str, str] = Field({}, description="New columns, each an expression on the earlier ones.")
    missing: dict[str, Texts] = Field({}, description="Per column, the codes for no value, beyond blanks and NA.")
    rows: str | None = Field(None, description="An expression that selects the rows to keep.")
    file_names: str | None = Field(
        None, description="Columns to take from the names of several files, such as `'{subject}_run{run}_*.csv'`."
    )
    decimal: Literal[".", ","] | None = Field(
        None, description="The decimal mark, for a column such as `1,234` that does not show it."
    )
    encoding: str = Field(
        "utf-8", description="The encoding of the files, such as `utf-16`; the participant table is always UTF-8."
    )

    @field_validator("levels", mode="before")
    @classmethod
    def _levels_as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        levels = dict(given)
        for name, codes in given.items():
            if isinstance(codes, list):
                levels[name] = {as_typed(level): as_typed(level) for level in codes}
            elif isinstance(codes, dict):
                levels[name] = {as_typed(code): as_typed(level) for code, level in codes.items()}
        return levels

    @field_validator("missing", mode="before")
    @classmethod
    def _codes_as_typed(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {name: list(map(as_typed, x)) if isinstance(x, list) else x for name, x in given.items()}

    @field_validator("file_names")
    @classmethod
    def _distinct_fields(cls, template: str | None) -> str | None:
        fields = re.findall(r"\{(\w+)\}", template or "")
        if template and (not fields or len(set(fields)) < len(fields) or not all(map(str.isidentifier, fields))):
            raise ValueError("name each column once, in braces, as in '{subject}_*.csv'; * stands for any other text")
        return template

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            io.TextIOWrapper(io.BytesIO(), name)
        except LookupError:
            raise ValueError(f"'{name}' is no encoding; common ones are utf-8, utf-16 and cp1252") from None
        return name


class Table(Reading):
    """A further table with a `subject` column, such as ratings."""

    file: Source = Field(description="A file, a folder, a pattern with `*`, or `{url, sha256}`.")


class Data(Reading):
    """The study's tables."""

    trials: Source | None = Field(
        None,
        description="One row per trial: a file, a folder, a pattern with `*`, `{url, sha256}`, "
        "or `events` for those of `imaging.bids`.",
    )
    participants: Source | None = Field(None, description="One row per participant, with traits and groups.")
    tables: dict[Name, Table] = Field({}, description="Further tables by name, each with its own column settings.")
    order: Texts | None = Field(
        None,
        description="The columns that order and identify one person's trials. "
        "By default, those of `session`, `run`, `block` and `trial` that are needed. `[]` keeps the file's order.",
    )
    exclude: Texts = Field([], description="Participants to leave out of everything.")
