"""The record that each finished job leaves with its results."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

RECORDS = "records"


@dataclass(frozen=True)
class Record:
    """What a job read, did and wrote. Each file stands with its SHA-256, by its path within the results folder."""

    rule: str
    job: str
    code: str
    """The fingerprint of the script and the library behind it."""
    settings: str
    sources: dict[str, str]
    """The user's files, by their paths in the config."""
    inputs: dict[str, str]
    also_read: dict[str, str]
    """Results that the job opened beyond its inputs, such as a table's sidecar."""
    outputs: dict[str, str]
    logs: list[str]
    seeds: dict[str, list[int]]
    versions: dict[str, str]
    finished: str
    cpu_seconds: float
    peak_mb: int


def record_name(job: str) -> str:
    """Where a job's record is, within the results folder."""
    return f"{RECORDS}/{job.replace(' ', '.')}.json"


def write_json(content: dict[str, Any], path: Path) -> None:
    """Write a file whole or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(json.dumps(content, indent=1, ensure_ascii=False), encoding="utf-8")
    partial.replace(path)


def write_record(record: Record, results: Path) -> None:
    write_json(asdict(record), results / record_name(record.job))


def _read(path: Path) -> Record | None:
    try:
        return Record(**json.loads(path.read_bytes()))
    except (FileNotFoundError, ValueError, TypeError):
        return None


def read_record(results: Path, job: str) -> Record | None:
    """A job's record. One that is damaged vouches for nothing."""
    return _read(results / record_name(job))


def read_records(results: Path) -> list[Record]:
    """The record of every job that has finished in this folder, oldest first."""
    records = map(_read, sorted(results.glob(f"{RECORDS}/[!.]*.json")))
    return sorted(filter(None, records), key=lambda record: record.finished)
