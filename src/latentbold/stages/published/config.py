"""The `published` section."""

from pydantic import Field, field_validator

from latentbold.core.settings import Settings
from latentbold.stages.models import config as models

WINNER = "fits/winner/"


class PublishedValue(Settings):
    """One value that a paper gives, and the cell of a result table that answers to it."""

    table: str = Field(description="A table under `results`, such as `recovery/parameters` or `fits/winner/group`.")
    row: dict[str, bool | str | None] = Field({}, description="Per column, the value that picks the row.")
    column: str = Field(description="The column that holds our value.")
    value: str = Field(description="The published number or text. Quote it to keep its zeros, as in `'.230'`.")
    source: str = Field("", description="Where it stands, such as `Table 2`.")

    @field_validator("table")
    @classmethod
    def _without_extension(cls, table: str) -> str:
        return table.removesuffix(".tsv")

    @property
    def is_of_winner(self) -> bool:
        return self.table.startswith(WINNER)

    def table_under(self, winner: str) -> str:
        """The table's real path, once the winner is known."""
        return self.table.replace(WINNER, f"fits/{winner}/", 1)


class Published(Settings):
    """Values from a paper, to be set beside this study's."""

    paper: str = Field(description="How the paper is cited.")
    values: dict[str, PublishedValue] = Field(min_length=1, description="By the label that the table shows.")
    note: str = Field("", description="Printed under the table, such as how the methods differ.")


class Config(models.Config):
    published: Published | None = Field(None, description="A paper's values, to be set beside this study's.")
