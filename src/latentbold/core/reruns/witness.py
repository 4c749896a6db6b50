"""Watches one job, and writes its record when it has finished."""

import os
import platform
import re
import resource
import sys
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from latentbold.core.errors import InputError, listing
from latentbold.core.reruns.digests import digest, stamp
from latentbold.core.reruns.recipe import Recipe
from latentbold.core.reruns.records import RECORDS, Record, record_name, write_record


def usage() -> tuple[float, int]:
    """The CPU seconds of this process and its children, start-up included, and the peak MB of the largest."""
    peaks = [resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss]
    # getrusage would count the memory of Snakemake, from which this process was forked.
    for status in Path("/proc/self").glob("status"):
        peaks += map(int, re.findall(r"VmHWM:\s*(\d+)", status.read_text()))
    return round(sum(os.times()[:4]), 2), round(max(peaks) / 1024)


def _loaded_versions() -> dict[str, str]:
    """The version of each library that this process has imported."""
    libraries = {name for name in sys.modules if "." not in name and name[0] != "_"} - sys.stdlib_module_names
    found = {name: getattr(sys.modules[name], "__dict__", {}).get("__version__") for name in sorted(libraries)}
    ours = {"latentbold": version("latentbold"), "python": platform.python_version()}
    return ours | {name: text for name, text in found.items() if isinstance(text, str)}


def _hashed(path: Path) -> str:
    found = digest(path)
    if found is None:
        raise InputError(f"{path} has vanished while the job ran. Run the study again.")
    return found


class Witness:
    """Made when a job starts. It also notes each result that the job opens, so that none can change unnoticed."""

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = recipe
        self.also_read: set[str] = set()
        (recipe.results / record_name(recipe.job)).unlink(missing_ok=True)
        self._stamps = {path: stamp(path) for path in recipe.sources}
        self._sources = {str(path): _hashed(path) for path in recipe.sources}
        self._opened: set[str] = set()
        sys.addaudithook(self._note)

    def _note(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and isinstance(arguments[0], str | Path):
            self._opened.add(str(arguments[0]))

    def _opened_results(self) -> set[str]:
        recipe, root = self.recipe, self.recipe.results.resolve()
        declared = {*recipe.inputs, *recipe.outputs, *recipe.logs, RECORDS}
        names = set()
        for text in [text for text in self._opened if not text.endswith((".py", ".pyc"))]:
            path = Path(text).parent.resolve() / Path(text).name
            if path.is_relative_to(root) and path.is_file():
                name = path.relative_to(root)
                if declared.isdisjoint(map(str, (name, *name.parents))):
                    names.add(name.as_posix())
        return names

    def sign(self, seeds: dict[str, list[int]], versions: dict[str, str]) -> None:
        """Write the record, unless a file changed under the job: then no hash says what it read."""
        recipe, results = self.recipe, self.recipe.results
        changed = [path for path, before in self._stamps.items() if not path.exists() or stamp(path) != before]
        if changed := [path for path in changed if digest(path) != self._sources[str(path)]]:
            raise InputError(f"{listing(changed, 3)} changed while it was being read. Run the study again.")
        also_read = sorted(self.also_read | self._opened_results())
        cpu_seconds, peak_mb = usage()
        record = Record(
            rule=recipe.rule,
            job=recipe.job,
            code=recipe.settings["code"],
            settings=recipe.settings_digest,
            sources=self._sources,
            inputs={name: recipe.input_digest(name) or "" for name in recipe.inputs},
            also_read={name: recipe.input_digest(name) or "" for name in also_read},
            outputs={name: _hashed(results / name) for name in recipe.outputs},
            logs=recipe.logs,
            seeds=seeds,
            versions=_loaded_versions() | versions,
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            cpu_seconds=cpu_seconds,
            peak_mb=peak_mb,
        )
        write_record(record, results)
