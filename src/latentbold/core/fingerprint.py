"""A hash of the code behind a script, so that a changed method reruns the rules that it affects, and a comment none."""

import ast
import hashlib
import re
from functools import cache
from pathlib import Path
from typing import Any

from latentbold.core.toolchain import cached
from latentbold.paths import PACKAGE, WORKFLOW

IMPORT = re.compile(r"^\s*from latentbold([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
# Bookkeeping changes no result.
IGNORED = PACKAGE / "core/reruns"
CODE = (".py", ".smk", ".stan", ".html", ".css", ".js", ".rst")


@cache
def _imports(file: Path) -> list[Path]:
    found = []
    for module, names in IMPORT.findall(file.read_text(encoding="utf-8")):
        base = PACKAGE.joinpath(*module.split("."))
        for stem in (base, *(base / name for name in re.findall(r"\w+", names))):
            found += [path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
    return [path for path in found if IGNORED not in path.parents]


def code_behind(script: Path) -> list[Path]:
    """A script and every library module that it imports, directly or not."""
    files, seen = [script], {script}
    for file in files:
        new = [path for path in dict.fromkeys(_imports(file)) if path not in seen]
        files += new
        seen.update(new)
    return files


def _is_prose(node: Any) -> bool:
    """A docstring, or a config key's description."""
    if isinstance(node, ast.keyword):
        return node.arg == "description" and isinstance(node.value, ast.Constant)
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _meaning(node: Any) -> Any:
    """A syntax tree without prose. Empty fields are left out too, since each version of Python adds some."""
    if isinstance(node, list):
        return [_meaning(item) for item in node if not _is_prose(item)]
    if not isinstance(node, ast.AST):
        return node
    fields = {name: _meaning(value) for name, value in ast.iter_fields(node)}
    return type(node).__name__, {name: value for name, value in fields.items() if value not in (None, [])}


@cache
def _module_fingerprint(file: Path) -> str:
    source = file.read_bytes()

    def write(path: Path) -> None:
        partial = path.with_suffix(".partial")
        partial.write_text(hashlib.sha256(ascii(_meaning(ast.parse(source))).encode()).hexdigest())
        partial.replace(path)

    # Parsing the whole library would add a second to every start.
    return cached(f"code/{hashlib.sha256(source).hexdigest()}", write).read_text()


@cache
def fingerprint(script: Path) -> str:
    """The hash of what that code does."""
    return hashlib.sha256("".join(map(_module_fingerprint, code_behind(script))).encode()).hexdigest()[:16]


def installation_fingerprint() -> str:
    """Changes with any upgrade, whatever it touches."""
    folders = [PACKAGE, *(WORKFLOW / name for name in ("rules", "scripts", "stan"))]
    files = {file for folder in folders for file in folder.rglob("*") if file.suffix in CODE}
    hashes = sorted(hashlib.sha256(file.read_bytes()).digest() for file in files)
    return hashlib.sha256(b"".join(hashes)).hexdigest()[:16]
