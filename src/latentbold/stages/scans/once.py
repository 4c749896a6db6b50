"""Checks that read images or many files are remembered once they pass, so that a rerun starts quickly."""

import hashlib
from collections.abc import Callable, Iterable
from pathlib import Path

import pandas as pd

from latentbold.core.fingerprint import fingerprint
from latentbold.core.reruns.digests import LARGE_BYTES, digest, stamp

_PASSED = Path(".snakemake/latentbold")


def _identity(path: Path) -> tuple[str, str | None]:
    """A small file counts by its content. A large one, of which a check reads little, by a stamp that no copy keeps."""
    large = path.is_file() and path.stat().st_size >= LARGE_BYTES
    return str(path), stamp(path) if large else digest(path)


def table_digest(table: pd.DataFrame | None) -> str:
    """For the settings of `once`, where a check depends on a table in memory."""
    if table is None:
        return ""
    rows = pd.util.hash_pandas_object(table).to_numpy().tobytes()
    return hashlib.sha256(rows + repr(list(table.dtypes.items())).encode()).hexdigest()


def once(settings: str, files: Iterable[Path], check: Callable[[], None], *modules: str) -> None:
    """Run a slow check, unless it has passed with these settings and files, and the code behind these source files."""
    stamps = list(map(_identity, dict.fromkeys(files)))
    code = [fingerprint(Path(module)) for module in modules]
    marker = _PASSED / hashlib.sha256(repr((settings, stamps, code)).encode()).hexdigest()
    if not marker.exists():
        check()
        _PASSED.mkdir(parents=True, exist_ok=True)
        marker.touch()
