"""The `data` section: where the tables are and how to read them."""

from pathlib import Path
from typing import Annotated, Any

from pydantic import Discriminator, Field, Tag, model_validator

from latentbold.config.base import Name, Settings, Texts


class Download(Settings):
    """A file on the web, fetched once into the user's cache."""

    url: str = Field(pattern=r"^https?://", description="Where the file is.")
    sha256: str = Field(pattern=r"^[0-9a-fA-F]{64}$", description="Its SHA-256 hash.")
    local: Path | None = Field(None, description="A copy on disk, used without the network if it exists.")


Source = Annotated[
    Annotated[Path, Tag("")] | Annotated[Download, Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, dict | Download) else ""),
]


class Reading(Settings):
    """How a file's columns and codes become ours."""

    columns: dict[str, Texts] = Field({}, description="Our name for a column: its name or names in the files.")
    levels: dict[str, dict[str, str]] = Field(
        {},
        description="Per factor, `{code: level}` or a list of levels. The first is the reference; "
        "undeclared factors are ordered alphabetically.",
    )
    derived: dict[str, str] = Field({}, description="New columns, each an expression on the earlier ones.")
    missing: dict[str, Texts] = Field({}, description="Per column, the codes for no value, beyond blanks and NA.")
    rows: str | None = Field(None, description="An expression that selects the rows to keep.")

    @model_validator(mode="before")
    @classmethod
    def _levels_as_lists(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(given.get("levels"), dict):
            levels = {k: {x: x for x in v} if isinstance(v, list) else v for k, v in given["levels"].items()}
            return given | {"levels": levels}
        return given


class Table(Reading):
    """A further table with a `subject` column, such as ratings."""

    file: Source = Field(description="A path, or `{url, sha256}`.")


class Data(Reading):
    """The study's tables."""

    trials: Source | None = Field(
        None, description="One row per trial: a path, `{url, sha256}`, or `events` for those of `imaging.bids`."
    )
    participants: Source | None = Field(None, description="One row per participant, with traits and groups.")
    tables: dict[Name, Table] = Field({}, description="Further tables by name, each with its own column settings.")
    order: Texts | None = Field(
        None,
        description="The columns that order and identify one person's trials. "
        "By default, those of `session`, `run`, `block` and `trial` that exist.",
    )
    exclude: Texts = Field([], description="Participants to leave out of everything.")
