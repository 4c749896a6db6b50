"""A config file as people save it."""

import re
from pathlib import Path
from typing import Any

import yaml

from latentbold.core.errors import InputError

SLIPS = {
    r"\d,\d+": "if this is a decimal comma, write a point",
    r"\t": "indent with spaces, not tabs",
    "\xa0": "this is a no-break space; type a plain one",
    "[“”‘’]": "this is a word processor's quotation mark; type a plain one",
    r"\w\\\w|:\\": "write a path with /, as this machine knows it",
}
"""What an editor, a locale or Windows leaves in a file, and YAML then takes for something else."""


class _Loader(yaml.SafeLoader):
    """YAML in which `010`, `no` and `1:2` stay text, and a repeated key is an error."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"'{key.value}' is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in {
    "null": r"~|null|",
    "bool": r"true|True|false|False",
    "int": r"-?(0|[1-9]\d*)",
    "float": r"-?\d*\.\d+",
    "merge": r"<<",
}.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(f"^({_pattern})$"), None)


def read_config(file: Path | str) -> Any:
    """A file's content, not yet validated."""
    try:
        with Path(file).open("rb") as stream:
            content = yaml.load(stream, _Loader)
    except yaml.reader.ReaderError as error:
        raise InputError(f"The config {file} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"Cannot read the config {file}: {error}{likely_causes(file)}") from None
    if not isinstance(content, dict):
        raise InputError(f"The config {file} holds no `key: value` lines.")
    return content


def likely_causes(file: Path | str) -> str:
    """The first line with each slip, to add to an error."""
    lines = Path(file).read_text(encoding="utf-8", errors="replace").splitlines() if Path(file).is_file() else []
    causes = ""
    for pattern, remedy in SLIPS.items():
        found = ((number, re.search(pattern, line.partition("#")[0])) for number, line in enumerate(lines, 1))
        causes += next((f"\n  {file}, line {number}, has {hit[0]!r}: {remedy}." for number, hit in found if hit), "")
    return causes
