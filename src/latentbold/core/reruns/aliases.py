"""Paths with `{}` or `<>` in them. Snakemake reads those as wildcards and has no escape, so it is given a link."""

import re
from contextlib import suppress
from pathlib import Path

from latentbold.core.reruns.digests import text_digest

ALIASES = Path(".snakemake/aliases")
SPECIAL = re.compile(r"[{}<>]")


def literal(path: Path | str) -> Path:
    """A name for this path that a rule takes as plain text."""
    path = Path(path)
    if not SPECIAL.search(str(path)):
        return path
    alias = ALIASES / text_digest(str(path.absolute()))[:16] / SPECIAL.sub("_", path.name)
    alias.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        alias.symlink_to(path.absolute())
    return alias


def original(path: Path | str) -> Path:
    """The path that `literal` was given, or one below it."""
    path = Path(path)
    if not path.is_relative_to(ALIASES):
        return path
    folder, name, *below = path.relative_to(ALIASES).parts
    target = (ALIASES / folder / name).readlink().joinpath(*below)
    return target.relative_to(Path.cwd()) if target.is_relative_to(Path.cwd()) else target
