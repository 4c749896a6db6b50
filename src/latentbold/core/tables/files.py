"""A table that is kept as one file per participant or run."""

import glob
import re
from collections.abc import Sequence
from os.path import commonpath
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.core.tables.columns import SOURCE, fold
from latentbold.core.tables.formats import SUFFIXES, suffix_of
from latentbold.core.tables.ids import id_key, natural_order
from latentbold.core.tables.reader import NoRowsError, read_cells

NOT_PEOPLE = ("run", "ses", "session", "block", "day", "visit", "wave", "part", "task", "cond", "list", "exp")
"""With a number, these name a part of the study."""
ENDING = re.compile(r"(\.[a-z]+(\.gz)?)?$", re.IGNORECASE)
"""A file's kind, which is the same in any letter case."""
COPY_MARK = re.compile(r"( ?\(\d+\)|[-_ ]+copy\b.*)$", re.IGNORECASE)


def is_collection(source: Path) -> bool:
    """Whether a path is a folder or a pattern."""
    return source.is_dir() or ("*" in str(source) and not source.exists())


def files_of(source: Path) -> list[Path]:
    """The file itself, the tables in a folder, or the files that match a pattern; in natural order."""
    if not is_collection(source):
        return [source]
    # Only * is special: brackets and question marks are parts of names.
    pattern = f"{glob.escape(str(source))}/**" if source.is_dir() else glob.escape(str(source)).replace("[*]", "*")
    pattern = ENDING.sub(lambda ending: re.sub(r"\w", lambda x: f"[{x[0]}{x[0].swapcase()}]", ending[0]), pattern)
    found = map(Path, glob.glob(pattern, recursive=True))  # noqa: PTH207, since Path.glob takes no absolute pattern
    # Office keeps a lock file, ~$name, beside an open workbook.
    files = {path for path in found if not path.is_dir() and not path.name.startswith("~$")}
    if source.is_dir():
        files = {path for path in files if suffix_of(path) in SUFFIXES}
        if len(kinds := sorted({suffix_of(path) for path in files})) > 1:
            raise InputError(
                f"{source} holds files of several kinds ({listing(kinds)}). Name the ones to read by a pattern, "
                f"such as '{source}/**/*{kinds[0]}'."
            )
    if not files:
        raise InputError(f"{source}: no table was found. Relative paths start at the working directory, {Path.cwd()}.")
    return sorted(files, key=lambda path: (natural_order(str(path)), path))


def read_files(files: Sequence[Path], encoding: str = "utf-8", empty: list[Path] | None = None) -> list[pd.DataFrame]:
    """The cells, in one table for all files with the same columns. `source_file` names each row's file.

    Files without rows are refused, or added to `empty` if that is given.
    """
    folder = Path(commonpath([path.parent for path in files]))
    spelling: dict[str, str] = {}
    alike: dict[tuple[str, ...], list[tuple[Path, pd.DataFrame]]] = {}
    for path in files:
        try:
            cells = read_cells(path, encoding=encoding)
        except NoRowsError:
            if empty is None:
                raise
            empty.append(path)
            continue
        alike.setdefault(tuple(cells.columns.tolist()), []).append((path, cells))
    parts = []
    for names, read in alike.items():
        # Files may spell one column differently, but one file may also hold both `r` and `R`.
        folded = list(map(fold, names))
        columns = [
            spelling.setdefault(key, name) if folded.count(key) == 1 else name
            for key, name in zip(folded, names, strict=True)
        ]
        rows = np.concatenate([cells.index for _, cells in read])
        part = pd.DataFrame(np.vstack([cells.to_numpy() for _, cells in read]), rows, columns, dtype=object)
        sources = np.array([str(path.relative_to(folder)) for path, _ in read], dtype=object)
        part = _with_column(part, SOURCE, sources.repeat([len(cells) for _, cells in read]))
        separator = shared_separator([cells for _, cells in read])
        part.attrs = {"file": str(read[0][0]), "folder": str(folder), "separator": separator}
        parts.append(part)
    return parts


def excluded_owner(path: Path, file_names: str | None, exclude: Sequence[str]) -> str:
    """The excluded participant whom a file without rows is named after. Anyone else's is refused."""
    if file_names and "{subject}" in file_names:
        labels = [_fields(path, file_names)["subject"]]
    else:
        # The ID would have stood in a column, as s05 or as 5.
        numbered = re.search(r"([^\W\d_]*)[-_ ]?(\d+)", path.name)
        labels = [numbered[0], numbered[2]] if numbered and numbered[1].casefold() not in NOT_PEOPLE else []
        labels.append(re.split(r"[_.]", path.name)[0])
    for label in exclude:
        if id_key(label) in map(id_key, labels):
            return label
    raise InputError(
        f"{path} holds no table: it needs a header and at least one row. Move the file away or, to leave out its "
        f"participant, list '{labels[0]}' under data.exclude."
    )


def require_no_copies(cells: pd.DataFrame) -> None:
    """Refuse two files with the same rows of the same participant."""
    if "folder" not in cells.attrs:
        return
    people = {label: COPY_MARK.sub("", label) for label in cells["subject"].dropna().unique()}
    content = cells.drop(columns=SOURCE).assign(subject=cells["subject"].map(people))
    hashes = pd.util.hash_pandas_object(content, index=False).to_numpy()
    seen: dict[bytes, object] = {}
    for source, rows in cells.groupby(SOURCE, sort=False).indices.items():
        first = seen.setdefault(hashes[rows].tobytes(), source)
        if first != source and len(rows) > 1:
            raise InputError(
                f"{cells.attrs['folder']}: '{first}' and '{source}' hold the same rows, which would count more than "
                "once. Move the copy away, or name the files to read by a pattern."
            )


def _with_column(part: pd.DataFrame, name: str, values: np.ndarray) -> pd.DataFrame:
    part = part.rename(columns={other: f"{other}_in_file" for other in part if fold(other) == fold(name)})
    part[name] = pd.Series(values, part.index, dtype=object)
    return part


def with_fields(part: pd.DataFrame, file_names: str) -> pd.DataFrame:
    """The cells, with the columns that a template takes from their files' names."""
    codes, sources = pd.factorize(part[SOURCE])
    fields = pd.DataFrame([_fields(Path(part.attrs["folder"], source), file_names) for source in sources])
    for name in fields:
        part = _with_column(part, name, fields[name].to_numpy(object)[codes])
    return part


def shared_separator(tables: Sequence[pd.DataFrame]) -> str:
    """The separator that several files have, or none if they differ."""
    separators = {table.attrs.get("separator", "") for table in tables}
    return separators.pop() if len(separators) == 1 else ""


def _fields(path: Path, file_names: str) -> dict[str, str]:
    """What a file's name says, by a template such as `{subject}_run{run}_*.csv`."""
    stem = ENDING.sub("", file_names)
    pieces = [
        f"(?P<{piece[1:-1]}>[^/]+?)" if position % 2 else re.escape(piece).replace(r"\*", "[^/]*")
        for position, piece in enumerate(re.split(r"(\{\w+\})", stem))
    ]
    found = re.search(f"(?:^|/){''.join(pieces)}(?i:{re.escape(file_names[len(stem) :])})$", path.as_posix())
    if not found:
        raise InputError(f"{path} is not named like `file_names`, '{file_names}'. Rename it, or narrow the pattern.")
    return found.groupdict()


def names_as_ids(files: Sequence[Path]) -> str | None:
    """A `file_names` that takes the ID from names such as s01_task.csv, if they differ in nothing else."""
    names = [re.split(r"([_.])", ENDING.sub(lambda ending: ending[0].lower(), path.name)) for path in files]
    if len({len(name) for name in names}) > 1 or len({path.name for path in files}) < len(files):
        return None
    differing = [position for position, words in enumerate(zip(*names, strict=True)) if len(set(words)) > 1]
    if len(differing) != 1:
        return None
    position = differing[0]
    for name in names:
        numbered = re.fullmatch(r"([^\W\d]*)[- ]?\d+", name[position])
        if not numbered or (numbered[1] or name[max(position - 2, 0)]).casefold() in NOT_PEOPLE:
            return None
    return "".join([*names[0][:position], "{subject}", *names[0][position + 1 :]])
