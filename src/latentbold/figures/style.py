"""One look for every figure: journal column widths, colours safe for colour blindness, editable text."""

import textwrap
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

SINGLE, DOUBLE = 3.35, 6.9
"""Column widths in inches: 85 and 175 mm."""
COLORS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
"""The palette of Okabe and Ito."""
GREY = "#777777"

mpl.use("agg")
mpl.rcParams.update(
    {
        "font.size": 7,
        "axes.titlesize": 8,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.prop_cycle": cycler(color=COLORS),
        "lines.linewidth": 1.2,
        "lines.markersize": 3,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "savefig.dpi": 200,
        "text.parse_math": False,  # users' names may hold dollar signs
    }
)


def panels(rows: int = 1, columns: int = 1, width: float = DOUBLE, height: float = 2.2, **options: Any) -> Any:
    """A figure and its 2-D array of axes; `height` is per row."""
    figure = Figure(figsize=(width, height * rows), layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def wrapped_panels(count: int, columns: int = 4, height: float = 1.9, **options: Any) -> Any:
    """A figure and a flat list of `count` axes, in as many rows as they need."""
    rows = -(-count // columns)
    columns = -(-count // rows)
    figure, axes = panels(rows, columns, min(DOUBLE, max(SINGLE, 2.3 * columns)), height, **options)
    for unused in axes.ravel()[count:]:
        unused.remove()
    return figure, list(axes.ravel()[:count])


def message_figure(text: str) -> Figure:
    """Stands in for a figure that has nothing to show."""
    figure = Figure(figsize=(SINGLE, 0.5))
    figure.text(0.5, 0.5, wrapped(text, 60), ha="center", va="center")
    return figure


def wrapped(text: object, width: int = 18) -> str:
    """A user's name, broken into lines that fit beside an axis."""
    return textwrap.fill(str(text), width)


def save(figure: Figure, paths: Iterable[Path | str], simulated: bool) -> None:
    """Write a figure, stamped if its data are simulated."""
    if simulated:
        figure.text(1, 0, "Simulated data", ha="right", va="top", color=GREY, style="italic")
    for path in paths:
        undated = {"CreationDate": None} if Path(path).suffix == ".pdf" else None
        figure.savefig(path, bbox_inches="tight", pad_inches=0.04, metadata=undated)
