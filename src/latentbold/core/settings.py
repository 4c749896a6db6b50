"""What every section of the config shares."""

import os
import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, field_validator, model_validator

from latentbold.core.errors import unknown


class Settings(BaseModel):
    """A part of the config that refuses keys it does not know."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    @field_validator("*")
    @classmethod
    def _home_folder(cls, value: Any) -> Any:
        return Path(os.path.expanduser(value)) if isinstance(value, Path) else value  # noqa: PTH111 (keeps `~x.csv`)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        # YAML reads a heading whose entries are all commented out as null.
        return {key: x for key, x in given.items() if x is not None or cls.model_fields[key].default != {}}


def _name(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", text):
        raise ValueError(f"'{text}' names a file: it must start with a letter and hold only letters, digits, _ and -")
    return text


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def by_name(value: Any) -> Any:
    """`x` and `[x, {y: a - b}]` as `{x: x, y: a - b}`."""
    named: dict[Any, Any] = {}
    for item in value if isinstance(value, list) else [value]:
        named |= item if isinstance(item, dict) else {str(item): item}
    return named


Name = Annotated[str, AfterValidator(_name)]
"""A user's name for a model, analysis or region; safe as a folder name."""

Texts = Annotated[list[str], BeforeValidator(_listed)]
"""A list of names, where a single one needs no brackets."""
