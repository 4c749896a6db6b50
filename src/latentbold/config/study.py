"""One study's whole config, and how it is read."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from pydantic import BaseModel, Field, ValidationError, create_model

from latentbold.config.files import likely_causes, read_config
from latentbold.core.errors import InputError
from latentbold.render.settings import Figures
from latentbold.stages.config import StudyConfig
from latentbold.stages.data import config as data
from latentbold.stages.listed import STAGES
from latentbold.stages.scans import config as scans


class _Whole(data.Config):
    figures: Figures = Field(default_factory=Figures, description="Widths, font, colours and labels of the figures.")


def _combined(name: str, parts: Sequence[type[BaseModel]], **fields: Any) -> Any:
    """One class with the keys and validators of all these. The first one's docstring describes it."""
    distinct = list(dict.fromkeys(parts))
    outermost = [
        part for part in distinct if not any(other is not part and issubclass(other, part) for other in distinct)
    ]
    return create_model(name, __base__=tuple(reversed(outermost)), __doc__=parts[0].__doc__, **fields)


def _imaging_parts() -> list[type[BaseModel]]:
    """Several stages have keys under `imaging`, each in its own class for that section."""
    fields = [stage.config.model_fields.get("imaging") for stage in STAGES.values()]
    return [get_args(field.annotation)[0] for field in fields if field]


if TYPE_CHECKING:  # Code above the stages sees only these keys. Each stage sees its own `Config`.
    Study = _Whole
    Imaging = scans.Imaging
else:
    Imaging = _combined("Imaging", _imaging_parts())
    Study = _combined(
        "Study",
        [StudyConfig, *(stage.config for stage in STAGES.values()), _Whole],
        imaging=(Imaging | None, scans.Config.model_fields["imaging"]),
    )


def _merged(base: Any, override: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(override, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in override.items()}}
    return None if override == "null" else override  # as --config passes it


def load_study(files: Iterable[Path | str], overrides: Mapping[str, Any] | None = None) -> Study:
    """The study that the files describe; later files, then `overrides`, replace single keys."""
    files = list(files)
    given: Any = reduce(_merged, [*map(read_config, files), overrides or {}], {})
    try:
        return parse_study(given)
    except InputError as error:
        raise InputError(f"{error}{''.join(map(likely_causes, files))}") from None


def parse_study(given: Any) -> Study:
    """A validated study, or one message that lists every mistake."""
    try:
        return Study.model_validate(given)
    except ValidationError as error:
        raise InputError("\n".join(["The config has a mistake.", *map(_explain, error.errors())])) from None


def _explain(error: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in error["loc"] if str(part).strip() and "[" not in str(part))
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this key is required"
    else:
        problem = f"{error['msg']}, not {error['input']!r}"
    return f"  {place}: {problem}" if place else f"  {problem}"
