"""The results folder is ours alone: it holds no input, and no file that we did not write."""

import fcntl
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, TextIO

from pydantic import BaseModel

from latentbold.core.errors import InputError, listing
from latentbold.core.reruns.digests import is_clutter
from latentbold.core.reruns.records import RECORDS, read_records

EARLIER = "earlier"
STARTED = f"{RECORDS}/started.txt"
"""The outputs of the jobs that the last run started. It also marks the folder as ours, and is what a run locks."""
BOOKKEEPING = (RECORDS, EARLIER, "logs")
UNRECORDED_LAYOUT = (
    *("accuracy", "comparison", "data", "figures", "fits", "imaging", "links", "logs", "mixed", "planning"),
    *("preprocessed", "recovery", "sensitivity", "simulated", "stan", "tables", "time_courses", "traits"),
    *("uncertainty", "validation", "methods.md", "provenance.json", "report.html"),
)
"""What the workflow wrote before it kept records."""
REMEDY = "Give `results` a folder of its own in the config"


def paths_in(settings: Any) -> Iterator[Path]:
    """Every path that a part of the config names."""
    if isinstance(settings, Path):
        yield settings
    elif isinstance(settings, BaseModel | dict):
        yield from paths_in(list(dict(settings).values()))
    elif isinstance(settings, list | tuple):
        for item in settings:
            yield from paths_in(item)


def require_outside(results: Path, inputs: Iterable[Path]) -> None:
    """Refuse inputs that lie in the results folder, however either is spelt or linked."""
    if results.exists() and not results.is_dir():
        raise InputError(f"`results` is {results}, which is a file. {REMEDY}.")
    root = results.resolve()
    if Path.cwd().is_relative_to(root):
        raise InputError(f"`results` is {root}, which holds the study itself. {REMEDY}, such as `results: results`.")
    # A link can lead into the folder, or lie in it and lead out.
    inside = [
        path
        for path in dict.fromkeys(inputs)
        if path.resolve().is_relative_to(root) or path.parent.resolve().is_relative_to(root)
    ]
    if inside:
        raise InputError(
            f"The results folder, {results}, holds the input {listing(inside, 3)}, which a run could overwrite. "
            f"{REMEDY}, or move the input out of it."
        )


def predates_records(results: Path) -> bool:
    """Whether the workflow wrote this folder, but no records say from what."""
    if (results / STARTED).exists():
        return False
    marks = [results / "provenance.json", *results.glob("logs/**/*.json")]
    return any(path.is_file() and b'"latentbold"' in path.read_bytes() for path in marks)


def holds_results(folder: Path) -> bool:
    """Whether a study has run into this folder. One within another's, as `results/pilot` is, keeps to itself."""
    return (folder / STARTED).exists() or predates_records(folder)


def own_files(results: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder of these results, outermost first, with the names of its files."""
    for folder, subfolders, names in results.walk():
        subfolders[:] = [name for name in subfolders if not is_clutter(name) and not (folder / name / STARTED).exists()]
        yield folder, names


def _started(results: Path) -> set[str]:
    path = results / STARTED
    return set(path.read_text(encoding="utf-8").splitlines()) if path.exists() else set()


def _recorded(results: Path) -> set[str]:
    return {name for record in read_records(results) for name in record.outputs}


def require_ours(results: Path, is_users_output: Callable[[str], bool]) -> None:
    """Refuse a folder with files that neither we nor the study's own rules wrote."""
    for part in (results.resolve(), *results.resolve().parents):
        if part.name in (*UNRECORDED_LAYOUT, *BOOKKEEPING) and holds_results(part.parent):
            raise InputError(f"`results` is {results}, but {part} belongs to the results in {part.parent}. {REMEDY}.")
    ours = {"README.md"}
    if predates_records(results):
        ours |= {*UNRECORDED_LAYOUT, RECORDS, EARLIER}
    elif (results / STARTED).exists():
        ours |= {*BOOKKEEPING, *_started(results), *_recorded(results)}
    strangers, waiting = [], [results] if results.exists() else []
    for folder in waiting:
        for entry in os.scandir(folder):
            name = Path(entry.path).relative_to(results).as_posix()
            if name in ours or is_clutter(entry.name) or is_users_output(name):
                continue
            if entry.is_dir(follow_symlinks=False):
                if not holds_results(Path(entry.path)):
                    waiting.append(Path(entry.path))
            else:
                strangers.append(name)
    if strangers:
        raise InputError(
            f"The results folder, {results}, holds files that the workflow did not write: "
            f"{listing(sorted(strangers), 5)}. {REMEDY}, or move them out of it."
        )


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_empty_folders(results: Path) -> None:
    folders = [folder for folder, _ in own_files(results)]
    for folder in reversed(folders[1:]):
        if not any(folder.iterdir()):
            folder.rmdir()


class Journal:
    """One run's hold on the folder. It notes what each job will write, so that the next run can clear up a kill."""

    def __init__(self, results: Path) -> None:
        path = results / STARTED
        path.parent.mkdir(parents=True, exist_ok=True)
        self._stream: TextIO = path.open("a+", encoding="utf-8")
        try:
            fcntl.lockf(self._stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise InputError(
                f"Another run is writing to {results}. Wait for it, or give this study other `results`."
            ) from None
        self._stream.seek(0)
        started = set(self._stream.read().splitlines())
        for name in started - _recorded(results):
            delete(results / name)
        self._stream.truncate(0)

    def note(self, outputs: Iterable[str]) -> None:
        self._stream.writelines(f"{name}\n" for name in outputs)
        self._stream.flush()
