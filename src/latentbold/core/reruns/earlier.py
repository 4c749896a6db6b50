"""Results that are no longer current. They leave for `earlier/`, and come back if they prove current after all."""

import shutil
from collections.abc import Iterable
from datetime import datetime
from itertools import count
from pathlib import Path

from latentbold.core.errors import listing
from latentbold.core.fingerprint import installation_fingerprint
from latentbold.core.reruns.digests import digest
from latentbold.core.reruns.folder import EARLIER, UNRECORDED_LAYOUT, delete
from latentbold.core.reruns.recipe import PROGRAMS, Recipe
from latentbold.core.reruns.records import RECORDS, Record, read_record, read_records, record_name

SET_ASIDE = f"{EARLIER}/set-aside"
"""Laid out like the results folder. A job's files stay here until it has a newer result."""
INSTALLATION = f"{RECORDS}/installation.txt"


def _move(names: Iterable[str], source: Path, target: Path) -> None:
    for name in names:
        if (source / name).exists(follow_symlinks=False):
            delete(target / name)
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).rename(target / name)


def _dated(results: Path, suffix: str = "") -> Path:
    """A new folder's name, for what is kept until the user deletes it."""
    stem = f"{datetime.now():%Y-%m-%d}{suffix}"
    folders = (results / EARLIER / (f"{stem}-{number}" if number > 1 else stem) for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def keep_unrecorded(results: Path) -> str:
    """Move a folder that predates the records to safety, whole, and say where."""
    kept = _dated(results)
    # Those that mark the folder go last, so that an interrupted move is taken up again.
    marks = ("logs", "provenance.json")
    _move([*(name for name in UNRECORDED_LAYOUT if name not in marks), *marks], results, kept)
    return (
        f"An earlier version of latentbold wrote {results}, so the study runs afresh. Its results are kept in {kept}."
    )


def _is_bulky(name: str) -> bool:
    """Participants' own images, which can take terabytes, and the compiled programs."""
    return "/sub-" in name or name.startswith((f"{PROGRAMS}/", "simulated/bids"))


def _copy_tables(results: Path) -> Path:
    partial = results / EARLIER / ".partial"
    delete(partial)
    partial.mkdir(parents=True)
    for name in (name for record in read_records(results) for name in record.outputs):
        if (results / name).is_file() and not _is_bulky(name):
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(results / name, partial / name)
    return partial.rename(_dated(results))


def keep_before_upgrade(results: Path, outdated: list[Record]) -> str | None:
    """If this is the first run since an upgrade and it outdates any result, copy them all, and say where."""
    mark, installation = results / INSTALLATION, installation_fingerprint()
    if mark.exists() and mark.read_text(encoding="ascii") == installation:
        return None
    kept = _copy_tables(results) if outdated else None
    mark.write_text(installation, encoding="ascii")
    return f"latentbold has changed since the last run. The earlier results are kept in {kept}." if kept else None


def discard(results: Path, job: str) -> None:
    """Delete what was set aside of a job that now has a newer result."""
    aside = results / SET_ASIDE
    if record := read_record(aside, job):
        for name in (record_name(job), *record.outputs, *record.logs):
            delete(aside / name)


def set_aside(results: Path, records: list[Record]) -> str | None:
    """Take these jobs' files out of the current results. Those that someone has edited are kept for good."""
    edited, kept = [], _dated(results, "-edited")
    # The newest first: the report must not outlast what it describes, even if we are killed here.
    for record in reversed(records):
        discard(results, record.job)
        own = [name for name, known in record.outputs.items() if digest(results / name) not in (known, None)]
        _move(own, results, kept)
        _move([*record.outputs, *record.logs, record_name(record.job)], results, results / SET_ASIDE)
        edited += own
    return f"Edited since the workflow wrote them: {listing(edited, 4)}. They are kept in {kept}." if edited else None


def is_restorable(recipe: Recipe) -> bool:
    """Whether what was set aside is what this job would give, now that its inputs are ready."""
    aside = recipe.results / SET_ASIDE
    return recipe.change_since(read_record(aside, recipe.job), aside) is None


def restore(recipe: Recipe) -> None:
    # The record first, so that no file ever stands in the results without one.
    _move([record_name(recipe.job), *recipe.logs, *recipe.outputs], recipe.results / SET_ASIDE, recipe.results)
