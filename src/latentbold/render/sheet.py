"""A figure of exactly a column's width, as tall as its panels, legends and notes need."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import batched
from pathlib import Path
from string import ascii_uppercase

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D, Bbox

from latentbold.core.results import write_result
from latentbold.render.marks import Look
from latentbold.render.panel import Panel
from latentbold.render.settings import POINTS_PER_MM
from latentbold.render.style import GREY, Style
from latentbold.render.text import LINE, lines_in, width_of, wrapped

MOST_KEYS = 30
ALERT = "#B2182B"
_SCRATCH = 72
"""The side of the figure until its size is known, in points."""


def _letter(index: int) -> str:
    return (_letter(index // 26 - 1) if index >= 26 else "") + ascii_uppercase[index % 26]


class Sheet:
    """Rows of panels from the top down. Callers give lengths in multiples of the font size.

    matplotlib's own layouts take the height as given, and squeeze the panels to nothing when names are long.
    """

    def __init__(self, style: Style, simulated: bool) -> None:
        self.style, self.simulated, self.em = style, simulated, style.settings.font_size
        self.width = style.settings.double_column * POINTS_PER_MM
        self.figure = Figure(figsize=(1, 1), dpi=_SCRATCH)
        self._renderer = FigureCanvasAgg(self.figure).get_renderer()
        # Points from the top left corner, which hold while the figure grows.
        self._top = Affine2D()
        self._points = Affine2D().scale(1 / 72, -1 / 72) + self._top + self.figure.dpi_scale_trans
        self.rows: list[list[Panel]] = []
        self.notes: list[str] = []
        self._alerts: list[str] = []
        self._legends: list[Sequence[Panel]] = []

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row]

    def row(self, *shares: float, height: float = 15, filled: int | None = None) -> list[Panel]:
        """Panels side by side with these relative widths, of which only the first few may be `filled`."""
        widths, first = np.array(shares) / sum(shares) * self.width, len(self.panels)
        cells = list(zip(np.cumsum(widths) - widths, widths, strict=True))[:filled]
        row = [Panel(self.figure, _letter(first + index), cell, height * self.em) for index, cell in enumerate(cells)]
        for panel in row:
            self.figure.add_axes(panel)
        self.rows.append(row)
        return row

    def grid(self, count: int, narrowest: float = 21, height: float = 13) -> list[Panel]:
        """Equal panels in as many rows as they need. A figure that they fit into one column of is that narrow."""
        single = self.style.settings.single_column * POINTS_PER_MM
        if not self.rows and (count == 1 or count * narrowest * self.em <= single):
            self.width = single
        rows = -(-count // max(1, int(self.width / self.em / narrowest)))
        shares = [1] * -(-count // rows)
        parts = batched(range(count), len(shares))
        return [panel for part in parts for panel in self.row(*shares, height=height, filled=len(part))]

    def legend(self, *panels: Panel) -> None:
        """Explain these panels' keys beneath them."""
        self._legends.append(panels)

    def mark_unconverged(self, table: pd.DataFrame, fit: str) -> None:
        """Head the figure with a warning if any of the table's rows come from a fit that did not converge."""
        if not table["converged"].all():
            self._alerts.append(f"Not converged: {fit}. Do not rely on what is drawn from it.")

    def message(self, text: str) -> None:
        """Stand in for a figure that has nothing to show."""
        self.width = self.style.settings.single_column * POINTS_PER_MM
        self.notes.append(text)

    def source(self) -> pd.DataFrame:
        """The numbers drawn, by panel and element."""
        tables = [pd.DataFrame(columns=["panel", "element"]), *(x for panel in self.panels for x in panel.records)]
        columns = list(dict.fromkeys(name for table in tables for name in table))
        filled = [table for table in tables if len(table)] or tables
        return pd.concat(filled, ignore_index=True).reindex(columns=columns)

    def save(self, paths: Sequence[Path], dpi: int | None = None) -> None:
        """Write the picture or the source table, by each path's extension."""
        for path in paths:
            if path.suffix == ".tsv":
                write_result(self.source(), path, self.simulated)
            else:
                undated = {"CreationDate": None} if path.suffix == ".pdf" else None
                self.figure.savefig(path, dpi=dpi or self.style.settings.dpi, metadata=undated)

    def arrange(self) -> None:
        """Give everything its place, once all is drawn."""
        margins, boxes, y = self._margins(), {}, self._header(0.3 * self.em)
        for row in self.rows:
            above, below = (max(margins[panel][side] for panel in row) for side in (2, 3))
            sizes = self._sizes(row, margins)
            height = max(size[1] for size in sizes)
            for panel, size in zip(row, sizes, strict=True):
                boxes[panel] = (panel.start + margins[panel][0], y + above + (height + size[1]) / 2, *size)
                if len(self.panels) > 1:
                    letter: Look = {"size": 1.3 * self.em, "weight": "bold", "va": "top", "transform": self._points}
                    self.figure.text(panel.start + 0.2 * self.em, y, panel.letter, **letter)
            y += above + height + below + 0.7 * self.em
            y += max((self._legend(own, y) for own in self._legends if own[-1] in row), default=0) + 0.4 * self.em
        height = self._footer(y)
        self.figure.set_size_inches(self.width / 72, height / 72)
        self._top.translate(0, height / 72)
        for panel, (left, bottom, wide, high) in boxes.items():
            panel.set_position((left / self.width, 1 - bottom / height, wide / self.width, high / height))

    def _sizes(self, row: list[Panel], margins: dict[Panel, np.ndarray]) -> list[tuple[float, float]]:
        widths = [max(panel.room - margins[panel][:2].sum(), 2 * self.em) for panel in row]
        height = max(panel.height for panel in row)
        return [(x, x * panel.proportion if panel.proportion else height) for panel, x in zip(row, widths, strict=True)]

    def _margins(self) -> dict[Panel, np.ndarray]:
        """What each panel's labels take to its left and right, above and below. Labels rewrap as the axes shrink."""
        lettered = len(self.panels) > 1
        least = self.em * np.array([1.6 + (len(self.panels) > 26) if lettered else 0.5, 1.3, 1.7 * lettered, 0])
        margins = dict.fromkeys(self.panels, least)
        measured: dict[Panel, tuple[float, float]] = {}
        for _ in range(6):
            sizes = {x: size for row in self.rows for x, size in zip(row, self._sizes(row, margins), strict=True)}
            changed = [x for x in sizes if x not in measured or abs(measured[x][0] - sizes[x][0]) > 0.5]
            for panel in changed:
                wide, high = measured[panel] = sizes[panel]
                panel.set_position((0, 0, wide / _SCRATCH, high / _SCRATCH))
                panel.fit_text(wide, high)
                box = panel.get_tightbbox(self._renderer, for_layout_only=True) or Bbox.null()
                needed = np.array([-box.x0 + 0.3 * self.em, box.x1 - wide + 0.6 * self.em, box.y1 - high, -box.y0])
                margins[panel] = np.maximum(needed, [*margins[panel][:2], *least[2:]])
            # Like panels get one left margin, so that their axes line up.
            lefts = {panel: own[0] for panel, own in margins.items()}
            for panel in margins if len(changed) == len(margins) else ():
                like = [x for other, x in lefts.items() if other.room == panel.room and x < lefts[panel] + 3 * self.em]
                margins[panel] = np.array([max(like), *margins[panel][1:]])
        return margins

    def _legend(self, panels: Sequence[Panel], y: float) -> float:
        """Draw a legend in as few rows as fit under its panels, and return its height."""
        keys = {label: handle for panel in panels for label, handle in panel.keys.items()}
        if not 0 < len(keys) <= MOST_KEYS:
            return 0
        left, right = min(x.start for x in panels), max(x.start + x.room for x in panels)
        room = right - left - self.em
        labels = [wrapped(label, room - 2.5 * self.em) for label in keys]

        def fits(columns: int) -> bool:
            widths = np.array_split([width_of(label) + 3.3 * self.em for label in labels], columns)
            return sum(map(max, widths)) - 1.2 * self.em <= room

        rows = next((n for n in range(1, len(keys)) if fits(-(-len(keys) // n))), len(keys))
        place: Look = {"loc": "upper center", "bbox_to_anchor": ((left + right) / 2, y), "bbox_transform": self._points}
        legend = self.figure.legend(list(keys.values()), labels, ncols=-(-len(keys) // rows), **place)
        return legend.get_window_extent(self._renderer).height + 0.6 * self.em

    def _header(self, y: float) -> float:
        """Write the warnings, and return where they end."""
        if not self._alerts:
            return y
        text = wrapped(" ".join(self._alerts), self.width - self.em)
        self.figure.text(0.2 * self.em, y, text, va="top", color=ALERT, transform=self._points)
        return y + self.em * (LINE * lines_in(text) + 0.5)

    def _footer(self, y: float) -> float:
        """Write the notes and the stamp, and return where they end."""
        text = wrapped(" ".join([*self.notes, *["Simulated data."] * self.simulated]), self.width - self.em)
        if not text:
            return y - 0.8 * self.em
        color = GREY if self.rows else "black"
        self.figure.text(0.2 * self.em, y, text, va="top", color=color, transform=self._points)
        return y + self.em * (LINE * lines_in(text) + 0.3)


@contextmanager
def drawn(draw: Callable[..., None], style: Style, simulated: bool, /, **arguments: object) -> Iterator[Sheet]:
    """A finished sheet, to be saved while its style holds. No matplotlibrc has a say in it."""
    with matplotlib.style.context(["default", style.rc()]):
        sheet = Sheet(style, simulated)
        draw(sheet, **arguments)
        sheet.arrange()
        yield sheet
