"""What a new user's files hold, as far as names and values tell. Every guess is written into the config, to be read."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.preparation.names import ORDER
from latentbold.core.tables.columns import BLANKS, SOURCE, factor, fold, spelt_as, tally
from latentbold.core.tables.files import files_of, is_collection, names_as_ids, read_files, with_fields
from latentbold.core.tables.kinds import typed
from latentbold.core.tables.options import no_response_words, not_options
from latentbold.core.tables.predictors import predictor
from latentbold.core.tables.reader import read_cells
from latentbold.imaging.runs.bids import read_event_cells
from latentbold.imaging.runs.folder import IMAGE_EXTENSIONS, BidsFolder
from latentbold.imaging.runs.names import bids_label
from latentbold.imaging.runs.settings import Scans

SPELLINGS = {
    "subject": "participantid participant subjectid subjid subid subj sub subjectnr pid id",
    "choice": "response resp decision action chosen keyrespkeys",
    "outcome": "reward feedback payoff",
    "trial": "trialno trialnr trialnum trialnumber trialn trialindex trialsthisn",
    "block": "blockno blocknr blocknum blocknumber",
    "run": "runno runnr runnum runnumber",
    "session": "ses",
}
"""Common names for our columns, without case or punctuation."""
MOST_LEVELS = 8
MOST_OPTIONS = 12
MOST_TRIAL_TYPES = 20


def our_names(table: pd.DataFrame) -> dict[str, str]:
    """Per column that we know, the table's name for it."""
    plain = {re.sub(r"[\W_]", "", fold(name)): str(name) for name in reversed(table.columns)}
    found = {ours: [plain[x] for x in (ours, *others.split()) if x in plain] for ours, others in SPELLINGS.items()}
    # PsychoPy and E-Prime name a response after the screen that took it.
    keys = [str(name) for name in table if fold(name).endswith((".keys", ".resp"))]
    found["choice"] += keys if len(keys) == 1 else []
    return {ours: names[0] for ours, names in found.items() if names}


def cells_of(source: Path, encoding: str) -> pd.DataFrame:
    """The cells of a file, folder or pattern. `attrs["file_names"]` is set if the IDs are in the files' names."""
    if not is_collection(source):
        return read_cells(source, encoding=encoding)
    files = files_of(source)
    parts = read_files(files, encoding=encoding)
    file_names = None if "subject" in our_names(parts[0]) else names_as_ids(files)
    parts = [with_fields(part, file_names) for part in parts] if file_names else parts
    cells = pd.concat(parts, ignore_index=True).astype(object)
    cells.attrs = parts[0].attrs | {"added": [SOURCE], "file_names": file_names}
    return cells


@dataclass
class Trials:
    """A trial table, under our names."""

    columns: dict[str, str]
    others: list[str]
    options: list[object] = field(default_factory=list)
    no_response: list[object] = field(default_factory=list)
    """Words among the choices, such as timeout."""
    choices: str = ""
    """Each option, with its count."""
    options_unclear: bool = False
    """One of the options may be a code or a typo, which only the user can tell."""
    unnumbered: bool = False
    """Some rows, such as instructions, have no trial number."""
    unclear: dict[str, list[object]] = field(default_factory=dict)
    """Columns of text with few values, of which one may be no level."""
    levels: dict[str, list[object]] = field(default_factory=dict)
    """Columns of text with few values."""
    codes: dict[str, list[object]] = field(default_factory=dict)
    """Columns of numbers with few values, which may be amounts or codes."""
    order: list[str] = field(default_factory=list)


def survey_trials(cells: pd.DataFrame) -> Trials:
    columns = our_names(cells)
    table = _typed(cells, columns)
    if unnumbered := "trial" in columns and bool(table["trial"].isna().any()):
        cells = cells[table["trial"].notna().to_numpy()]
        table = _typed(cells, columns)
    added = cells.attrs.get("added", ())
    found = Trials(columns, [str(name) for name in table if name not in (*columns, *added)], unnumbered=unnumbered)
    few = {name: _values(table[name]) for name in table if 2 <= table[name].nunique() <= MOST_LEVELS}
    if "choice" in columns:
        _survey_choices(found, cells[columns["choice"]])
    for name in (name for name in found.others if name in few):
        try:
            predictor(table, name)
        except InputError:
            # To write its levels would be to vouch for them.
            found.unclear[name] = few[name]
        else:
            (found.codes if table[name].dtype.kind in "fi" else found.levels)[name] = few[name]
    found.order = [name for name in ORDER if name in columns]
    if {"subject", "trial"} <= columns.keys():
        # Trial numbers often restart in each condition.
        def repeats(*more: str) -> int:
            return int(table.duplicated(["subject", *more, *found.order]).sum())

        best = min((name for name in found.others if name in few), key=repeats, default=None)
        if best and repeats(best) < repeats() / 10:
            found.order.insert(0, best)
    return found


def _typed(cells: pd.DataFrame, columns: dict[str, str]) -> pd.DataFrame:
    return typed(cells.rename(columns={theirs: ours for ours, theirs in columns.items()}))


def _survey_choices(found: Trials, cells: pd.Series) -> None:
    cells = cells.mask(spelt_as(cells, BLANKS))
    found.no_response = no_response_words(cells)
    choices = typed(cells.mask(cells.isin(found.no_response)).to_frame("choice"))["choice"]
    if 2 <= choices.nunique() <= MOST_OPTIONS:
        found.choices = tally(choices)
        found.options, found.options_unclear = _values(choices), bool(not_options(choices))


def _values(values: pd.Series) -> list[object]:
    if values.dtype.kind not in "fi":
        return list(factor(values).categories)
    return [int(x) if x % 1 == 0 else float(x) for x in sorted(values.dropna().unique())]


@dataclass
class Bids:
    """A BIDS data set, narrowed to one task."""

    scans: Scans
    tasks: list[str]
    has_images: bool
    events: pd.DataFrame
    """The task's events, from the participants' files or else from those that they all inherit."""


def survey_bids(root: Path, task: str | None) -> Bids:
    layout = BidsFolder(root, "bids")
    subjects = list(layout.subjects.values())
    images = layout.functional(subjects, "bold", IMAGE_EXTENSIONS)
    events = layout.functional(subjects, "events", [".tsv"])
    tasks = sorted({file.entities["task"] for file in events or images if "task" in file.entities})
    if not tasks:
        raise InputError(f"{root} holds no sub-*/[ses-*/]func/*_task-*_events.tsv or _bold.nii[.gz].")
    if task and task not in tasks:
        raise unknown("task", task, tasks, "--bids-task")
    if not task and len(tasks) > 1:
        raise InputError(f"{root} holds several tasks ({listing(tasks)}). Choose one with --bids-task.")
    task = task or tasks[0]
    folders = [root / "derivatives", *sorted(root.glob("derivatives/*/"), key=lambda x: "fmriprep" not in x.name)]
    derivatives = next((x for x in folders if any(x.glob("sub-*/**/*_desc-preproc_bold.nii*"))), None)
    scans = Scans(bids=root, derivatives=derivatives, select={"task": [task]})
    if events:
        cells = read_event_cells(scans)
    else:
        shared = sorted(root.glob(f"task-{task}_*events.tsv"))
        cells = pd.concat(read_cells(path, bids=True) for path in shared) if shared else pd.DataFrame()
    return Bids(scans, tasks, bool(images or derivatives), cells)


def event_names(trial_types: list[str]) -> dict[str, str]:
    """A name for each trial type that can stand in a contrast and in a file name."""
    names: dict[str, str] = {}
    for number, text in enumerate(trial_types, 1):
        name = re.sub(r"[^A-Za-z0-9]+", "_", text).strip("_")
        taken = bids_label(name).lower() in (bids_label(x).lower() for x in names)
        names[name if name[:1].isalpha() and not taken else f"type{number}_{name}".strip("_")] = text
    return names
