"""One participant's runs, from images and tables or from a BIDS folder."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from typing import Any

import pandas as pd

from latentbold.api.arguments import Image, Table, image_source, imaging_of, table_source, table_with_ids
from latentbold.core.errors import InputError, listing
from latentbold.core.tables.ids import id_key
from latentbold.imaging.runs import bids as datasets
from latentbold.imaging.runs.inventory import LeftOut
from latentbold.imaging.space.in_memory import InMemory
from latentbold.stages.scans.config import Imaging


@dataclass(frozen=True, eq=False)
class Runs:
    """What `glm`, `searchlight` and `ppi` take. `origin` holds the config's keys that say where the runs are from."""

    subject: str
    runs: list[datasets.Run] = field(repr=False)
    trials: pd.DataFrame | None = field(repr=False)
    origin: dict[str, Any]
    left_out: list[LeftOut] = field(default_factory=list)


def _per_run(given: Any, count: int, name: str, shared: bool = False) -> list[Any]:
    if not isinstance(given, list | tuple):
        given = [given] * (count if shared or given is None else 1)
    if len(given) != count:
        raise InputError(f"`{name}` needs one entry per run: there are {count} runs, but it has {len(given)}.")
    return list(given)


def _own_trials(trials: Table | None, subject: str | None) -> tuple[str, pd.DataFrame | None]:
    """The participant, and the trial table with a `subject` column."""
    table = None if trials is None else table_with_ids(trials, "trials")
    if table is None or "subject" not in table:
        return subject or "1", None if table is None else table.assign(subject=subject or "1")
    present = list(table["subject"].unique())
    if not (id_key(subject) in map(id_key, present) if subject else len(present) == 1):
        raise InputError(f"`trials` holds the participants {listing(present)}. Name one of them as `subject`.")
    return subject or present[0], table


def load_runs(
    bold: Image | Sequence[Image],
    events: Table | Sequence[Table],
    tr: float | Sequence[float],
    *,
    confounds: Table | Sequence[Table] | None = None,
    mask: Image | Sequence[Image] | None = None,
    trials: Table | None = None,
    subject: str | int | None = None,
) -> Runs:
    """A participant's preprocessed runs: per run a 4-D image and its events, numbered from 1. No voxel is read yet.

    One `tr`, in seconds, or one brain `mask` serves all runs. `trials` supplies the columns that the events lack.
    """
    count = len(bold) if isinstance(bold, list | tuple) else 1
    if not count:
        raise InputError("`bold` is empty. Give a 4-D image per run.")
    label, table = _own_trials(trials, None if subject is None else str(subject))
    columns = [_per_run(x, count, name) for name, x in {"bold": bold, "events": events, "confounds": confounds}.items()]
    columns += [_per_run(x, count, name, shared=True) for name, x in {"tr": tr, "mask": mask}.items()]
    runs = [
        datasets.Run(
            {"sub": label.removeprefix("sub-"), "run": str(at + 1)},
            image_source(image, f"bold[{at}]"),
            (InMemory("tr", {"RepetitionTime": float(seconds)}),),
            table_source(rows, f"events[{at}]", may_be_empty=True),
            None if nuisance is None else table_source(nuisance, f"confounds[{at}]"),
            None if brain is None else image_source(brain, f"mask[{at}]"),
        )
        for at, (image, rows, nuisance, seconds, brain) in enumerate(zip(*columns, strict=True))
    ]
    # Runs that come with confounds count as a derivative, whose motion is modelled by default.
    return Runs(runs[0].entities["sub"], runs, table, {"derivatives": "none" if confounds is None else "."})


def find_runs(
    bids: str | PathLike,
    subject: str | int,
    *,
    derivatives: str | PathLike,
    select: Mapping[str, Any] | None = None,
    trials: Table | None = None,
) -> Runs:
    """A participant's runs in a BIDS data set. `derivatives` is fMRIPrep's output folder, or "none"."""
    origin = {"bids": bids, "derivatives": derivatives, "select": dict(select or {})}
    found = datasets.find_runs(imaging_of(origin, Imaging), str(subject))
    for unused in found.left_out:
        warnings.warn(f"{unused.run} is left out because {unused.reason}.", stacklevel=2)
    ((label, runs),) = found.runs.items()
    return Runs(label, runs, _own_trials(trials, label)[1], origin, found.left_out)
