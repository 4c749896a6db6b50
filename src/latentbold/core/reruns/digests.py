"""The SHA-256 of files and folders. A large file is read once, and then recognised by its stamp."""

import hashlib
import os
import time
from contextlib import suppress
from pathlib import Path

import platformdirs

from latentbold.core.errors import InputError

LARGE_BYTES = 100_000
SETTLED_SECONDS = 2
"""Some file systems give two writes within this time the same stamp."""


def text_digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def stamp(path: Path) -> str:
    """What any write changes. Tools such as `cp -p` can set the time of modification back, but not that of change."""
    status = path.stat()
    return f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns} {status.st_ino}"


def _read(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _file_digest(path: Path) -> str:
    status = path.stat()
    if status.st_size < LARGE_BYTES or time.time() - status.st_ctime < SETTLED_SECONDS:
        return _read(path)
    key = text_digest(str(path.absolute()))
    memory = platformdirs.user_cache_path("latentbold") / "digests" / key[:2] / key
    before = stamp(path)
    with suppress(OSError):
        known_stamp, _, known = memory.read_text(encoding="ascii").partition("\n")
        if known_stamp == before and len(known) == 64:
            return known
    found = _read(path)
    # The memory only saves time, so a full cache is no reason to fail.
    with suppress(OSError):
        memory.parent.mkdir(parents=True, exist_ok=True)
        memory.write_text(f"{before}\n{found}", encoding="ascii")
    return found


def is_clutter(name: str) -> bool:
    """Whether file managers, editors or version control leave a file of this name beside those that they open."""
    return name.startswith((".", "~$")) or name in ("Thumbs.db", "desktop.ini")


def _files_in(folder: Path) -> list[Path]:
    found = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not is_clutter(name)]
        found += [Path(parent, name) for name in names if not is_clutter(name)]
    return sorted(found)


def digest(path: Path) -> str | None:
    """The hash of a file, or of a folder's names and files. None if there is nothing at this path."""
    try:
        if not path.is_dir():
            return _file_digest(path)
        lines = [f"{file.relative_to(path)} {_file_digest(file)}" for file in _files_in(path)]
        return text_digest("\n".join(lines))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise InputError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
