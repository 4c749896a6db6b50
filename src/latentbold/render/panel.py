"""One lettered panel: axes that keep the numbers drawn on them, and fit their text to their size."""

import math
from collections.abc import Iterable
from itertools import count, pairwise
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.ticker import AutoLocator

from latentbold.render.style import shortened
from latentbold.render.text import LINE, balanced, lines_in, width_of, wrapped


class Panel(Axes):
    """Lengths are in points. The cell is the share of the figure's width that holds the axes and their labels."""

    def __init__(self, figure: Figure, letter: str, cell: tuple[float, float], height: float) -> None:
        super().__init__(figure, (0, 0, 1, 1))
        self.letter, (self.start, self.room), self.height = letter, cell, height
        self.em: float = mpl.rcParams["font.size"]
        self.proportion: float | None = None
        """Height over width, for a picture that must not be stretched."""
        self.records: list[pd.DataFrame] = []
        self.keys: dict[str, Artist] = {}
        self._columns: list[str] = []
        self._unbroken: dict[Text, str] = {}

    def record(self, element: str, table: pd.DataFrame, columns: str = "") -> None:
        """Add what was drawn to the figure's source table."""
        own = table[columns.split()] if columns else table
        self.records.append(own.assign(panel=self.letter, element=element))

    def key(self, label: str, handle: Artist | None = None, **line: Any) -> None:
        """Add an entry to the legend: an artist, or a line with these properties."""
        self.keys[label] = handle or Line2D([], [], **line)

    def name_columns(self, names: Iterable[str]) -> None:
        """Label the x values 0, 1, 2 and so on."""
        self._columns = list(names)
        self.set_xlim(-0.5, len(self._columns) - 0.5)

    def name_rows(self, names: Iterable[str]) -> None:
        """Label the y values 0, 1, 2 from the top down, and grow to hold them."""
        labels = [wrapped(name, min(0.45 * self.room, 30 * self.em)) for name in names]
        self.set_yticks(range(len(labels)), labels)
        self.set_ylim(len(labels) - 0.5, -0.5)
        lines = [lines_in(label) for label in labels]
        apart = max(lines[0], lines[-1], *(sum(pair) / 2 for pair in pairwise(lines)))
        self.height = max(self.height, len(labels) * self.em * (LINE * apart + min(0.3 * apart, 0.8)))

    def fit_text(self, width: float, height: float) -> None:
        """Break, turn and thin the labels for axes of this size."""
        for text, room in ((self.title, width), (self.xaxis.label, width + self.em), (self.yaxis.label, height)):
            text.set_text(balanced(self._unbroken.setdefault(text, text.get_text()), room))
        if self._columns:
            self._fit_columns(width / np.ptp(self.get_xlim()))
        if isinstance(locator := self.yaxis.get_major_locator(), AutoLocator):
            locator.set_params(nbins=int(np.clip(height / self.em / 1.7, 2, 7)), steps=[1, 2, 5, 10])
        if isinstance(locator := self.xaxis.get_major_locator(), AutoLocator):
            self._fit_numbers(locator, width / np.ptp(self.get_xlim()))

    def _fit_numbers(self, locator: AutoLocator, unit: float) -> None:
        """As many ticks as have room, but two at least, which are turned if they must be."""
        for bins in range(8, 0, -1):
            locator.set_params(nbins=bins, steps=[1, 2, 5, 10])
            ticks = list(locator())
            widest = max(map(width_of, self.xaxis.get_major_formatter().format_ticks(ticks)))
            if (gap := unit * (ticks[1] - ticks[0]) - widest) > 1.5 * self.em:
                break
        self.tick_params("x", labelrotation=0 if gap > 0.4 * self.em else 90)

    def _fit_columns(self, slot: float) -> None:
        names, room = self._columns, slot - 0.5 * self.em
        if room > 8 * self.em or all(width_of(word) <= room for name in names for word in name.split()):
            level = [wrapped(name, room) for name in names]
            if max(map(lines_in, level)) <= 6:
                self.set_xticks(range(len(names)), level, rotation=0, multialignment="center")
                return
        step, lines = math.ceil(LINE * self.em / slot), max(1, int(slot / self.em / LINE - 0.3))
        turned = [_in_lines(name, lines, self.em) for name in names[::step]]
        self.set_xticks(range(0, len(names), step), turned, rotation=90, multialignment="right")


def _in_lines(name: str, most: int, em: float) -> str:
    """In lines as short as their number allows."""
    name = shortened(" ".join(name.split()), 48 * most)
    return next(text for width in count(12 * em, 2 * em) if lines_in(text := wrapped(name, width)) <= most)
