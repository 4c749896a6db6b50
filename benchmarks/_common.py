"""What the benchmarks share."""

import os
import sys
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def shared(path: str) -> Path:
    """A file of the real data and reference results that lie beside the repository."""
    found = ROOT.parent / "shared" / path
    if not found.exists():
        sys.exit(f"This benchmark needs {found}.")
    return found


def cpu_seconds[T](work: Callable[[], T]) -> tuple[T, float]:
    """The result of `work`, and the CPU time that it and its child processes took."""
    before = sum(os.times()[:4])
    result = work()
    return result, sum(os.times()[:4]) - before
