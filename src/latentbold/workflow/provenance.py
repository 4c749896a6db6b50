"""What made the results: the sum of the jobs' records, for `provenance.json`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from latentbold.core.reruns.records import Record, read_records
from latentbold.core.results import FORMAT_VERSION

SHOWN = ("rule", "job", "code", "seeds", "finished", "cpu_seconds", "peak_mb")


def records_behind(results: Path, targets: Iterable[str]) -> tuple[list[Record], list[str]]:
    """The records of the jobs that led to these results, and the results for which there is none."""
    maker = {name: record for record in read_records(results) for name in record.outputs}
    jobs: dict[str, Record] = {}
    unrecorded, waiting = set(), list(targets)
    for name in waiting:
        record = maker.get(name)
        if record is None:
            unrecorded.add(name)
        elif record.job not in jobs:
            jobs[record.job] = record
            waiting += record.inputs
    return [record for _, record in sorted(jobs.items())], sorted(unrecorded)


def provenance(records: list[Record], unrecorded: list[str], config: dict[str, Any]) -> dict[str, Any]:
    """These jobs' versions and seeds, and the hash that each of the user's files had when a job read it."""
    versions: dict[str, set[str]] = {}
    sources: dict[str, set[str]] = {}
    for record in records:
        for name, text in record.versions.items():
            versions.setdefault(name, set()).add(text)
        for path, sha256 in record.sources.items():
            sources.setdefault(path, set()).add(sha256)
    return {
        "format_version": FORMAT_VERSION,
        "seed": config["seed"],
        "config": config,
        "inputs": {path: ", ".join(sorted(sources[path])) for path in sorted(sources)},
        "versions": {name: ", ".join(sorted(texts)) for name, texts in versions.items()},
        "jobs": [{key: getattr(record, key) for key in SHOWN} for record in records],
        "unrecorded": unrecorded,
    }
