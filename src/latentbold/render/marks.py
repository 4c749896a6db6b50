"""Marks that several figures share."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colorbar import Colorbar
from numpy.typing import ArrayLike

from latentbold.render.panel import Panel
from latentbold.render.style import GREY, INK

Look = dict[str, Any]
"""Properties of an artist."""
GUIDE: Look = {"color": GREY, "linewidth": 0.5, "linestyle": (0, (4, 3)), "zorder": 0.5}
DOT: Look = {"marker": "o", "linestyle": "", "markeredgewidth": 0}
MOST_VECTOR_POINTS = 3000


def number(value: float, form: str = ".2f") -> str:
    """With a true minus sign."""
    return "n/a" if pd.isna(value) else f"{value:{form}}".replace("-", "−")


def significant(value: float, digits: int = 2) -> str:
    """To these significant digits, with no exponent."""
    text = np.format_float_positional(value, digits, unique=False, fractional=False, trim="k")
    return text.rstrip(".").replace("-", "−")


def dots(ax: Panel, x: ArrayLike, y: ArrayLike, color: str = INK, crowd: int | None = None, **style: Any) -> None:
    """Points that get smaller and fainter as there are more of them."""
    count = np.size(x)
    crowding = np.log10(max(crowd or count, 1))
    fading: Look = {
        "markersize": np.interp(crowding, [1, 3], [3.8, 1.6]),
        "alpha": np.interp(crowding, [1, 3], [0.8, 0.3]),
    }
    ax.plot(x, y, color=color, rasterized=count > MOST_VECTOR_POINTS, **DOT | fading | style)


def jitter(subjects: Iterable[str]) -> np.ndarray:
    """An offset between −1 and 1 for each participant, which says nothing of their values."""
    return (pd.factorize(np.array(list(subjects)))[0] * 0.618034 + 0.5) % 1 * 2 - 1


def links(ax: Panel, subjects: pd.Series, x: ArrayLike, y: ArrayLike) -> None:
    """Join each participant's points from left to right."""
    points = pd.DataFrame({"subject": subjects.to_numpy(), "x": np.asarray(x), "y": np.asarray(y)})
    points = points.sort_values(["subject", "x"])
    breaks = np.flatnonzero(points["subject"] != points["subject"].shift())
    line = np.insert(points[["x", "y"]].to_numpy(float), breaks, np.nan, axis=0)
    ax.plot(*line.T, color="0.8", linewidth=0.4 if len(breaks) < 60 else 0.15, zorder=1)


def dodge(index: int, count: int) -> float:
    """The place of one of several series that share a unit's width, around zero."""
    return (index + 0.5) / count - 0.5


def forest(ax: Panel, names: Sequence[str], values: pd.DataFrame, colors: str | Sequence[str] = INK) -> None:
    """A row for each name. The columns of `values` are the estimate and its interval."""
    estimate, low, high = values.to_numpy(float).T
    ax.hlines(range(len(names)), low, high, colors=colors)
    ax.scatter(estimate, range(len(names)), s=16, c=colors, linewidths=0, zorder=3)
    ax.name_rows(names)


def identity(ax: Panel) -> None:
    """Give both axes one range, and draw the line on which they agree."""
    low, high = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot([low, high], [low, high], **GUIDE)
    ax.set(xlim=(low, high), ylim=(low, high))


def color_bar(ax: Panel, scale: ScalarMappable, label: str, span: float = 1, **options: Any) -> Colorbar:
    """To the right of the panel, over this share of its height."""
    width = 0.7 * ax.em / (ax.room - 8 * ax.em)
    inset = ax.inset_axes((1 + width, (1 - span) / 2, width, span))
    bar = ax.figure.colorbar(scale, cax=inset, label=label, **options)
    inset.spines["outline"].set_linewidth(0.4)
    return bar


def matrix(ax: Panel, values: pd.DataFrame, names: Sequence[str], low: float, colors: str, label: str) -> None:
    """A square of numbers between `low` and 1: written out where they fit, and otherwise with a colour bar."""
    image = ax.imshow(values, vmin=low, vmax=1, cmap=colors, aspect="auto", interpolation="none")
    ax.name_rows(names)
    ax.name_columns(names)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0)
    if len(names) * 3.3 * ax.em > 0.55 * ax.room - 4 * ax.em:
        color_bar(ax, image, label, ticks=[low, (low + 1) / 2, 1])
        return
    for (row, column), value in np.ndenumerate(values.to_numpy(float)):
        ax.text(column, row, number(value), ha="center", va="center", color="white" if abs(value) > 0.6 else "black")
