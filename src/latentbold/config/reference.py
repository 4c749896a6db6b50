"""The config's reference page and JSON schema, generated from its classes. Run this module to write them."""

import json
from collections.abc import Iterator
from inspect import cleandoc
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from latentbold.config.study import Study
from latentbold.core.settings import Settings
from latentbold.paths import WORKFLOW

INTRODUCTION = """# Config reference

One YAML file describes a study. Give it with `--configfile`; it replaces the demo's and is never merged into it.
`--config seed=7 'sampler={draws: 500}'` overrides single keys. Relative paths start at the working directory. Unknown
keys are refused. `config/schema.json` gives editors completion.

This page is generated: `./run python -m latentbold.config.reference`.
"""


def schema() -> str:
    """The long form of every key; the config also accepts the short forms that the reference page names."""
    return json.dumps(Study.model_json_schema(), indent=1) + "\n"


def _sections(annotation: Any, path: str) -> Iterator[tuple[str, type[Settings]]]:
    if isinstance(annotation, type) and issubclass(annotation, Settings):
        yield path, annotation
        for name, field in annotation.model_fields.items():
            yield from _sections(field.annotation, f"{path}.{name}".lstrip("."))
    for argument in get_args(annotation):
        yield from _sections(argument, path + {dict: ".<name>", list: "[]"}.get(get_origin(annotation), ""))


def _row(name: str, field: FieldInfo) -> str:
    default = None if field.is_required() else field.get_default(call_default_factory=True)
    plain = default.model_dump(exclude_unset=True) if isinstance(default, Settings) else default
    shown = "" if plain in (None, [], {}) else "`" + json.dumps(to_jsonable_python(plain)).replace('"', "") + "`"
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    meaning = (field.description or "") + (f" One of {', '.join(f'`{x}`' for x in choices)}." if choices else "")
    return f"| `{name}` | {'required' if field.is_required() else shown} | {meaning.replace('|', r'\|')} |"


def reference_page() -> str:
    """Each class once, under all the keys that take it."""
    paths: dict[type[Settings], list[str]] = {}
    for path, section in _sections(Study, ""):
        paths.setdefault(section, []).append(f"`{path}`" if path else "Top level")
    lines = [INTRODUCTION]
    for section, (first, *others) in paths.items():
        also = f" Also under {', '.join(others)}." if others else ""
        lines += [
            f"## {first}\n",
            f"{cleandoc(section.__doc__ or '')}{also}\n",
            "| Key | Default | Meaning |",
            "|---|---|---|",
        ]
        lines += [*(_row(name, field) for name, field in section.model_fields.items()), ""]
    return "\n".join(lines)


if __name__ == "__main__":
    (WORKFLOW / "docs/config.md").write_text(reference_page(), encoding="utf-8")
    (WORKFLOW / "config/schema.json").write_text(schema(), encoding="utf-8")
