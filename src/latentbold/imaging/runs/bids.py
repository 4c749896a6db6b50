"""Finding a study's runs, and the files that belong to each, among those of a BIDS folder."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.tables.ids import id_key, sorted_ids
from latentbold.core.tables.reader import read_cells
from latentbold.imaging.runs.folder import IMAGE_EXTENSIONS, OF_AN_ACQUISITION, BidsFolder, File, run_name
from latentbold.imaging.runs.inventory import LeftOut, excluded_runs, runs_left_out
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.image_files import why_no_content
from latentbold.imaging.space.in_memory import InMemory, Source
from latentbold.imaging.space.settings import OWN_SPACES

_LONG_NAMES = {
    **{"subject": "sub", "session": "ses", "acquisition": "acq", "direction": "dir", "reconstruction": "rec"},
    **{"ceagent": "ce", "resolution": "res", "description": "desc"},
}
_ENTITIES = (*_LONG_NAMES.values(), "task", "run", "echo", "part", "space", "cohort")
# Runs that differ in these are rival versions of the data or different experiments, so the user has to choose.
_MUST_AGREE = ("task", "space", "cohort", "res", "desc", "acq", "rec", "ce")
_PREFERRED = {
    "space": ("MNI152NLin2009cAsym", "MNI152NLin6Asym"),
    "desc": ("preproc",),
}
_SURFACES = (".dtseries.nii", ".ptseries.nii", ".func.gii")


@dataclass(frozen=True)
class Run:
    """One BOLD file and its companions. Later `sidecars` override earlier ones."""

    entities: dict[str, str]
    bold: Source
    sidecars: tuple[Source, ...]
    events: Source | None
    confounds: Source | None
    mask: Source | None

    @property
    def name(self) -> str:
        return run_name(self.entities)

    @property
    def files(self) -> list[Path]:
        described = confounds_sidecar(self.confounds)
        sources = (self.bold, *self.sidecars, self.events, self.confounds, described, self.mask)
        return [source for source in sources if isinstance(source, Path)]

    def metadata(self) -> dict[str, Any]:
        return {key: value for path in self.sidecars for key, value in read_json(path).items()}


def confounds_sidecar(confounds: Source | None) -> Path | None:
    """The JSON file that describes a table of confounds, even if it is only a link without content."""
    if not isinstance(confounds, Path):
        return None
    sidecar = confounds.with_suffix(".json")
    return sidecar if sidecar.exists(follow_symlinks=False) else None


def require_content(path: Path, kind: str) -> None:
    try:
        cause = why_no_content(path)
    except OSError as error:
        cause = error.strerror
    if cause:
        raise InputError(f"Cannot read the {kind} {path}: {cause}.")


def read_json(path: Source) -> dict[str, Any]:
    if isinstance(path, InMemory):
        return dict(path.content)
    require_content(path, "sidecar")
    try:
        return dict(json.loads(path.read_text(encoding="utf-8-sig")))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"Cannot read the sidecar {path}: {error}") from None


def _selection(scans: Scans) -> dict[str, list[str]]:
    select = {}
    for given, values in scans.select.items():
        key = _LONG_NAMES.get(given, given)
        if key not in _ENTITIES:
            raise unknown("BIDS entity", given, [*_ENTITIES, *_LONG_NAMES], "imaging.select")
        select[key] = [value.removeprefix(f"{key}-") for value in values]
    return select


def _narrowed(files: list[File], select: dict[str, list[str]], root: Path) -> tuple[list[File], dict[str, list[str]]]:
    """The selected files, and the selection completed so that it picks the same kind of file for any participant."""
    for key, values in select.items():
        present = sorted({file.entities.get(key, "none") for file in files})
        files = [file for file in files if file.is_among({key: values})]
        if not files:
            raise unknown(key, values[0], present, f"imaging.select, in {root}")
    completed = dict(select)
    for key in (key for key in _MUST_AGREE if key not in select):
        present = sorted({file.entities.get(key, "none") for file in files})
        standard = [value for value in present if value not in OWN_SPACES] if key == "space" else present
        choice = [value for value in _PREFERRED.get(key, ()) if value in present][:1] or standard or present
        if len(choice) > 1:
            together = ", or list several if they are separate scans" if key in OF_AN_ACQUISITION else ""
            raise InputError(
                f"{root} holds runs with different `{key}` ({listing(choice)}). "
                f"Choose, as in imaging.select: {{{key}: {choice[0]}}}{together}."
            )
        files = [file for file in files if file.is_among({key: choice})]
        completed |= {key: choice} if present != ["none"] else {}
    return files, completed


def _one_image_each(files: list[File], select: dict[str, list[str]]) -> list[File]:
    """Of each acquisition the magnitude image, with its echoes combined, unless the selection says otherwise."""
    versions: dict[tuple, list[File]] = {}
    for file in files:
        if "part" in select or file.entities.get("part", "mag") == "mag":
            versions.setdefault(file.identity, []).append(file)
    chosen = []
    for own in versions.values():
        if "echo" not in select and len({file.entities.get("echo") for file in own}) > 1:
            own = [file for file in own if "echo" not in file.entities]
        if len(own) > 1:
            raise InputError(
                f"{listing((file.path.name for file in own), 4)} are several images of one run. As separate runs "
                "they would count the same trials and the same noise twice. Keep one kind with imaging.select."
            )
        chosen += own
    return chosen


@dataclass(frozen=True)
class Found:
    """Each participant's runs in order, the completed selection, and the runs and participants that are not used."""

    runs: dict[str, list[Run]]
    select: dict[str, list[str]]
    left_out: list[LeftOut] = field(default_factory=list)


def _wanted(present: Mapping[str, str], select: dict[str, list[str]], exclude: Iterable[str]) -> list[str]:
    subjects = select.pop("sub", list(present.values()))
    excluded = set(map(id_key, exclude))
    return sorted_ids(label for label in subjects if id_key(label) not in excluded)


def _images(source: BidsFolder, subjects: list[str]) -> list[File]:
    if files := source.functional(subjects, "bold", IMAGE_EXTENSIONS):
        return files
    if surfaces := source.functional(subjects, "bold", _SURFACES):
        raise InputError(
            f"{source.root} holds only CIFTI or GIFTI runs, such as {surfaces[0].path.name}. Only volumes can be "
            "analysed: run fMRIPrep with MNI152NLin2009cAsym among its --output-spaces."
        )
    raise InputError(f"{source.root} holds no sub-*/[ses-*/]func/*_bold.nii[.gz] for the selected participants.")


def find_runs(scans: Scans, subjects: str | list[str] | None = None, exclude: Iterable[str] = ()) -> Found:
    """The runs of some participants, or of all but `exclude`."""
    assert scans.bids
    if scans.derivatives is None:
        raise InputError(
            "imaging.derivatives is missing. Give fMRIPrep's output folder, or `none` for images that are ready as is."
        )
    raw = BidsFolder(scans.bids, "bids")
    source = raw if scans.derivatives == "none" else BidsFolder(Path(scans.derivatives), "derivatives")
    asked = _selection(scans) | ({"sub": [subjects] if isinstance(subjects, str) else subjects} if subjects else {})
    everyone = _wanted(source.subjects | raw.subjects, asked, exclude)
    excluded = excluded_runs(scans.exclude_runs, raw, source, None if subjects is None else everyone)
    images = _images(source, [label for label in everyone if id_key(label) in raw.subjects])
    images = [file for file in images if file.identity not in excluded]
    if not images:
        raise InputError("imaging.exclude_runs leaves no run.")
    selected, select = _narrowed(images, asked, source.root)
    chosen = _one_image_each(selected, select)
    left_out = runs_left_out(raw, source, everyone, chosen, excluded, asked, select)
    if not chosen:
        why = next(own for own in left_out if own.run)
        raise InputError(f"No run in {source.root} can be used. {why.run}, for one, is left out because {why.reason}.")
    runs: dict[str, list[Run]] = {}
    for file in chosen:
        runs.setdefault(file.entities["sub"], []).append(_run(file, raw, source))
    for own in runs.values():
        order = sorted_ids(run.name for run in own)
        own.sort(key=lambda run: order.index(run.name))
    return Found(runs, select, left_out)


def _run(bold: File, raw: BidsFolder, source: BidsFolder) -> Run:
    entities = bold.entities
    as_raw = entities | {"sub": raw.subjects.get(id_key(entities["sub"]), entities["sub"])}
    sidecars = raw.inherited(as_raw, ["bold"], [".json"])
    if source is not raw:
        sidecars += source.inherited(entities, ["bold"], [".json"])
    events = raw.inherited(as_raw, ["events"], [".tsv"])
    confounds = source.inherited(entities, ["timeseries", "regressors"], [".tsv"], "confounds")
    masks = source.inherited(entities, ["mask"], IMAGE_EXTENSIONS, "brain")
    masks = [mask for mask in masks if mask.entities.get("space") == entities.get("space")]
    events_file, confounds_file, mask = (found[-1].path if found else None for found in (events, confounds, masks))
    return Run(entities, bold.path, tuple(file.path for file in sidecars), events_file, confounds_file, mask)


def entity_columns(entities: Mapping[str, str]) -> dict[str, str]:
    """A run's entities as the columns that its events gain, unless they have such a column of their own."""
    named = {"session": entities.get("ses"), "task": entities.get("task"), "run": entities.get("run")}
    return {name: value for name, value in named.items() if value}


def events_files(scans: Scans) -> list[File]:
    """The selected events files, whether or not their images are there."""
    assert scans.bids
    raw = BidsFolder(scans.bids, "bids")
    select = _selection(scans)
    files = raw.functional(_wanted(raw.subjects, select, ()), "events", [".tsv"])
    if not files:
        raise InputError(f"{raw.root} holds no sub-*/[ses-*/]func/*_events.tsv to take the trials from.")
    # Events carry no `space`, and may serve several acquisitions or echoes.
    named = {"ses", "task", "run"}.union(*(file.entities for file in files))
    return _narrowed(files, {key: values for key, values in select.items() if key in named}, raw.root)[0]


def read_event_cells(scans: Scans) -> pd.DataFrame:
    """All selected events files as one table of text, for `prepare` to make the study's trials of."""
    parts = []
    for file in events_files(scans):
        require_content(file.path, "events file")
        cells = read_cells(file.path, bids=True)
        named = {"run": "1"} | entity_columns(file.entities)
        columns = {name: label for name, label in named.items() if name not in cells}
        columns |= {"subject": file.entities["sub"], "file": str(file.path)}
        parts.append(cells.assign(**columns))
    table = pd.concat(parts).astype(object)
    table.attrs = {"file": f"the events files of {scans.bids}", "separator": "\t", "added": ["file"], "bids": True}
    return table
