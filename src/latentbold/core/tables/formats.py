"""From a file of any format that we read to its rows of text."""

import gzip
import json
import zlib
from pathlib import Path

from latentbold.core.errors import InputError, listing
from latentbold.core.tables import eprime
from latentbold.core.tables.delimited import Rows, split_rows

MAX_BYTES = 500_000_000
SPREADSHEETS = {".xlsx", ".xlsm", ".xls", ".ods"}
SUFFIXES = {".csv", ".tsv", ".txt", ".dat", ".json", *SPREADSHEETS}
POINTERS = {"/annex/objects/": "datalad get", "version https://git-lfs.": "git lfs pull"}
"""How a file begins whose content was not fetched, and the command that fetches it."""


def suffix_of(path: Path) -> str:
    """A file's kind, whether or not it is compressed."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def read_rows(path: Path, encoding: str) -> tuple[Rows, str]:
    """A file's rows, and the separator of their cells if the format has one."""
    _require_content(path)
    if path.suffix.lower() in SPREADSHEETS:
        return _sheet(path), ""
    text = _text(path, encoding)
    if suffix_of(path) == ".json":
        return _under_names(_records(text, path)), ""
    if eprime.is_log(text):
        return _under_names(eprime.frames(text, path)), ""
    return split_rows(text, path)


def _require_content(path: Path) -> None:
    if path.is_symlink() and not path.exists():
        raise InputError(
            f"{path} is a link to {path.readlink()}, which does not exist. "
            f"In a DataLad data set, fetch the content with `datalad get {path}`."
        )
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name one file here.")
    if not path.is_file():
        windows = " Write the path with /, as this machine knows it." if "\\" in str(path) else ""
        raise InputError(
            f"{path} does not exist.{windows} Relative paths start at the working directory, {Path.cwd()}."
        )
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB. Drop the unused columns.")
    try:
        with path.open("rb") as stream:
            start = stream.read(32)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    for pointer, command in POINTERS.items():
        if start.startswith(pointer.encode()):
            raise InputError(f"{path} only points to its content. Fetch that with `{command}`.")


def _text(path: Path, encoding: str) -> str:
    remedy = (
        "Save it as 'CSV UTF-8' or .xlsx. For trials, `encoding: utf-16` reads E-Prime's files, and cp1252 Windows'."
    )
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rt", encoding=encoding) as stream:
            text = stream.read(MAX_BYTES + 1)
    except UnicodeError as error:
        raise InputError(f"{path} is not {encoding.upper()} text ({error}). {remedy}") from None
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is not a whole gzip file ({error}). Copy or download it again.") from None
    if "\0" in text:
        raise InputError(f"{path} is not {encoding.upper()} text. {remedy}")
    if len(text) > MAX_BYTES:
        raise InputError(f"{path} unpacks to more than the limit of {MAX_BYTES // 10**6} MB. Drop the unused columns.")
    # Files that were joined end to end have a byte-order mark before each header.
    return text.replace("\ufeff", "")


def _sheet(path: Path) -> Rows:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = {
            name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{path} is not a readable spreadsheet ({error}). Save it again as .xlsx or CSV.") from None
    filled = {name: rows for name, rows in sheets.items() if rows}
    if len(filled) > 1:
        raise InputError(f"{path} has several sheets with data ({listing(filled)}). Save the one you mean on its own.")
    rows = next(iter(filled.values()), [])
    return [[f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]


def _records(text: str, path: Path) -> list[dict[str, str]]:
    """The trials as jsPsych saves them: a list of objects."""
    try:
        records = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON ({error}).") from None
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} holds no table: JSON must be a list with one object per row.")

    def cell(value: object) -> str:
        return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

    return [{name: cell(value) for name, value in record.items() if value is not None} for record in records]


def _under_names(records: list[dict[str, str]]) -> Rows:
    names = list(dict.fromkeys(name for record in records for name in record))
    return [names, *([record.get(name, "") for name in names] for record in records)]
