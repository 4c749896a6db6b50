"""What a stage contributes to the report. All text is plain; the page escapes it."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import pandas as pd

from latentbold.core.errors import listing
from latentbold.render.table import Table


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
    brain: Mapping[str, object] | None = None
    """A map that can be browsed, as `viewer.js` takes it. The first of `tables` stands right under it."""
    uses: list[str] = field(default_factory=list)
    """The expressions behind the results, so that a doubtful model is flagged wherever it is used."""


def grouped(table: pd.DataFrame, reason: str, who: str) -> list[tuple[str, str]]:
    """Each reason in a table, with a listing of those it applies to."""
    return [(str(why), listing(own[who].unique())) for why, own in table.groupby(reason, sort=False)]
