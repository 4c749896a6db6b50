"""What a stage contributes to the report. All text is plain; the page escapes it."""

from dataclasses import dataclass, field

import pandas as pd

from latentbold.errors import listing


@dataclass
class Section:
    """One heading of the report."""

    title: str
    findings: list[str] = field(default_factory=list)
    """Results in plain sentences; the report opens with them."""
    cautions: list[str] = field(default_factory=list)
    """Whatever threatens those results; shown before them."""
    notes: list[str] = field(default_factory=list)
    """Methods and details, shown only under the heading."""
    figures: dict[str, str] = field(default_factory=dict)
    """Captions by figure name, as in `figures/<name>.png`."""
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    """Tables by caption."""
    uses: list[str] = field(default_factory=list)
    """The expressions behind the results, so that a doubtful model is flagged wherever it is used."""


def grouped(table: pd.DataFrame, reason: str, who: str) -> list[tuple[str, str]]:
    """Each reason in a table, with a listing of those it applies to."""
    return [(str(why), listing(own[who].unique())) for why, own in table.groupby(reason, sort=False)]


def p_value(p: float) -> str:
    """A p value as journals print it."""
    return "p < .001" if p < 0.001 else f"p = {p:.3f}".replace("0.", ".", 1)
