"""What a stage contributes to the report. All text is plain; the page escapes it."""

from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from latentbold.config.study import Study
from latentbold.core.errors import listing
from latentbold.core.results import LABELS, read_result
from latentbold.render.table import Table
from latentbold.stages.scans.config import Imaging

NAMES = ("variable", "trait", "influential", "most_influential", "left_out", "success", "options", "seed", "contrast")


@dataclass
class Section:
    """One heading of the report."""

    title: str
    findings: list[str] = field(default_factory=list)
    """Results in plain sentences; the report opens with them."""
    cautions: list[str] = field(default_factory=list)
    """Whatever threatens those results; shown before them."""
    notes: list[str] = field(default_factory=list)
    """How to read the results, shown only under the heading. What was done is for the methods text."""
    figures: list[str] = field(default_factory=list)
    """Names, as in `figures/<name>.png`."""
    tables: list[Table] = field(default_factory=list)
    details: list[Table] = field(default_factory=list)
    """Tables that stay folded until the reader opens them."""
    brain: Path | None = None
    """The folder of a group test, whose map can be browsed. The first of `tables` stands right under it."""
    uses: list[str] = field(default_factory=list)
    """The expressions behind the results, so that a doubtful model is flagged wherever it is used."""


def result(study: Study, name: str) -> pd.DataFrame:
    """A result table, by its path without the extension. Columns of names stay text."""
    return read_result(study.results / f"{name}.tsv", (*LABELS, *NAMES))


def winner_of(study: Study) -> str:
    return str(result(study, "comparison/ranking").query("winner")["model"].iloc[0])


def imaging_of(study: Study) -> Imaging:
    """The imaging analyses that ran."""
    return (study.imaging or Imaging()).as_run(study.results, bool(study.simulate and study.simulate.bold))


def grouped(table: pd.DataFrame, reason: str, who: str) -> list[tuple[str, str]]:
    """Each reason in a table, with a listing of those it applies to."""
    return [(str(why), listing(own[who].unique())) for why, own in table.groupby(reason, sort=False)]
