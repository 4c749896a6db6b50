"""The runs that a data set shows any trace of, and why those that are not analysed are left out."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from latentbold.core.errors import InputError, listing
from latentbold.core.tables.ids import id_key
from latentbold.imaging.runs.folder import IMAGE_EXTENSIONS, OF_AN_ACQUISITION, BidsFolder, File, run_name

type Selection = Mapping[str, Sequence[str]]
_SIGNS_OF_A_RUN = ("bold", "boldref", "timeseries", "regressors")


class LeftOut(NamedTuple):
    """`run` is None for a participant of whom no run is known."""

    subject: str
    run: str | None
    reason: str


def with_unused_runs(runs: pd.DataFrame, left_out: Sequence[Sequence[str | None]]) -> pd.DataFrame:
    """A table of the runs that were read, with a row for each `LeftOut`."""
    if not left_out:
        return runs
    return pd.concat([runs, pd.DataFrame(list(left_out), columns=["subject", "run", "left_out"])], ignore_index=True)


def _acquisitions(raw: BidsFolder, source: BidsFolder, subject: str) -> list[File]:
    """One file of each acquisition. Events stand for a run too, since raw images are often not kept."""
    files = raw.all_functional([subject]) + source.all_functional([subject])
    # A sidecar may serve several runs, and so may events.
    scanned = [file for file in files if file.suffix in _SIGNS_OF_A_RUN and file.extension != ".json"]
    known = {file.identity: file for file in reversed(scanned)}
    for events in raw.functional([subject], "events", [".tsv"]):
        if not any(set(events.identity) <= set(identity) for identity in known):
            known[events.identity] = events
    return sorted(known.values(), key=lambda file: file.path.name)


def excluded_runs(
    names: Sequence[str], raw: BidsFolder, source: BidsFolder, subjects: Collection[str] | None
) -> set[tuple]:
    """The identities of the runs that `imaging.exclude_runs` names, of these participants or of all."""
    excluded: set[tuple] = set()
    for name in names:
        entities = dict(re.findall(r"([a-z]+)-([^_]+)", name))
        subject = entities.pop("sub")
        if subjects is not None and id_key(subject) not in map(id_key, subjects):
            continue
        known = _acquisitions(raw, source, subject)
        wanted = {key: [label] for key, label in entities.items()}
        if not (matches := [file for file in known if file.is_among(wanted)]):
            present = listing(run_name(file.acquisition) for file in known) or "none"
            raise InputError(f"imaging.exclude_runs: there is no run {name}. That participant's runs: {present}.")
        excluded |= {file.identity for file in matches}
    return excluded


def _why_unused(versions: list[File], select: Selection, preprocessed: bool) -> str:
    """`versions` are all BOLD files of the acquisition, in the folder that is analysed."""
    images = [file for file in versions if file.extension in IMAGE_EXTENSIONS]
    if not images and any(file.extension.endswith((".nii", ".gii")) for file in versions):
        return "it exists only as CIFTI or GIFTI"
    if not images:
        return "it has no preprocessed image" if preprocessed else "it has no BOLD image"
    for key, labels in select.items():
        images = [file for file in images if file.is_among({key: labels})]
        if not images:
            return f"it has no image whose `{key}` is {' or '.join(labels)}"
    if echoes := sorted({file.entities["echo"] for file in images if "echo" in file.entities}):
        return (
            "its echoes are not combined (fMRIPrep combines them; to take one echo of such runs, "
            f"set imaging.select: {{echo: [none, {echoes[len(echoes) // 2]}]}})"
        )
    return "it has no magnitude image"


def runs_left_out(
    raw: BidsFolder,
    source: BidsFolder,
    subjects: Sequence[str],
    chosen: Sequence[File],
    excluded: Collection[tuple],
    asked: Selection,
    completed: Selection,
) -> list[LeftOut]:
    """The runs that the user `asked` for, but that have no image among the `chosen`."""
    used = {file.identity for file in chosen}
    having = {id_key(file.entities["sub"]) for file in chosen}
    wanted = {key: labels for key, labels in asked.items() if key in OF_AN_ACQUISITION}

    def of(subject: str) -> Iterator[LeftOut]:
        versions = [file for file in source.all_functional([subject]) if file.suffix == "bold"]
        for file in _acquisitions(raw, source, subject):
            if file.identity in used or not file.is_among(wanted):
                continue
            if file.identity in excluded:
                reason = "imaging.exclude_runs names it"
            elif id_key(subject) not in raw.subjects:
                reason = "imaging.bids has no folder for this participant"
            else:
                own = [version for version in versions if version.identity == file.identity]
                reason = _why_unused(own, completed, source is not raw)
            yield LeftOut(subject, run_name(file.acquisition), reason)
        for path in dict.fromkeys(raw.misnamed_images(subject) + source.misnamed_images(subject)):
            yield LeftOut(subject, path.name, "its file name is not valid in BIDS for this participant")

    left_out = []
    for subject in subjects:
        own = list(of(subject))
        if not own and id_key(subject) not in having:
            own = [LeftOut(subject, None, "they have no selected run")]
        left_out += own
    return left_out
