"""One look for every figure: the font and lines, the colour of each level, and the words for each name."""

import re
from collections.abc import Iterable, Sequence
from itertools import cycle
from typing import Any

import pandas as pd

from latentbold.core.errors import unknown
from latentbold.render.settings import BUNDLED_FONT, Figures

INK, GREY, PALE = "#332288", "#707070", "#E4E4E4"
"""For data that belong to no level, for guides, and for shading."""
MARKERS = "osD^vP"
LONGEST_NAME = 60
_GREEK = {"alpha": "α", "beta": "β", "gamma": "γ", "delta": "δ", "epsilon": "ε", "eta": "η", "theta": "θ"}
_GREEK |= {"kappa": "κ", "lambda": "λ", "rho": "ρ", "sigma": "σ", "tau": "τ", "omega": "ω"}
_GREEK |= {"alpha_positive": "α+", "alpha_negative": "α−"}
_PART = re.compile(r"\[(?P<level>[^\]]*)\]|(?:winner\.)?(?P<name>[^\W\d]\w*)| - |:")


def shortened(text: str, most: int = LONGEST_NAME) -> str:
    """Without its middle, since long names tend to differ at either end."""
    return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"


def without_unit(label: str) -> str:
    return re.sub(r" \([^()]*\)$", "", label)


class Style:
    """`factors` are the study's declared levels, which take the palette's colours in turn."""

    def __init__(self, settings: Figures, factors: Iterable[Sequence[str]] = ()) -> None:
        self.settings, self._colors = settings, dict(settings.colors)
        for levels in factors:
            self._colors |= self._assigned(levels)

    def _free(self, rivals: Iterable[str] = ()) -> list[str]:
        """The palette without the colours of these levels, and with those of any other level last."""
        used, taken = ({self._colors[x].upper() for x in own if x in self._colors} for own in (self._colors, rivals))
        palette = sorted(self.settings.palette, key=lambda color: color.upper() in used)
        return [color for color in palette if color.upper() not in taken] or palette

    def _assigned(self, levels: Sequence[str]) -> dict[str, str]:
        free = cycle(self._free(levels))
        return {level: self._colors.get(level) or next(free) for level in levels}

    def color(self, index: int) -> str:
        """For a series that is no level of the study."""
        return self._free()[index % len(self.settings.palette)]

    def colors(self, levels: Iterable[str]) -> dict[str, str]:
        """The colours of one factor's levels, whatever order a table has them in. A blank is no level."""
        return {"": INK} | self._assigned(sorted(set(levels) - {""}))

    def label(self, name: object, default: str | None = None) -> str:
        """The words for a plain name."""
        return self.settings.labels.get(str(name)) or shortened(str(name) if default is None else default)

    def contrast(self, levels: str) -> str:
        """The words for a level, or for a difference of levels."""
        parts = [levels] if levels in self.settings.labels else re.split(" - | minus ", levels)
        return " − ".join(map(self.label, parts))

    def term(self, text: str) -> str:
        """The words for a parameter, expression or model term. It has a unit if it is all of one quantity."""
        names = {match["name"] for match in _PART.finditer(text) if match["name"]}
        only = self.label(*names) if len(names) == 1 and not re.search(r"[*/^<>=(]", _PART.sub("", text)) else ""

        def part(match: re.Match[str]) -> str:
            if match["level"] is not None:
                return f" [{self.contrast(match['level'])}]"
            if name := match["name"]:
                return without_unit(self.label(name, _GREEK.get(name)))
            return " × " if match[0] == ":" else " − "

        words = shortened(_PART.sub(part, text), 2 * LONGEST_NAME) + only.removeprefix(without_unit(only))
        return self.settings.labels.get(text, words)

    def quantity(self, parameter: str, *levels: Any) -> str:
        """The words for a parameter at a level and in a group, either of which may be blank."""
        given = [self.contrast(level) for level in levels if pd.notna(level) and level]
        name = without_unit(label := self.term(parameter))
        return ", ".join([name, *given]) + label.removeprefix(name)

    def rc(self) -> dict[str, Any]:
        """matplotlib's settings."""
        return {
            # The bundled font supplies the symbols that another lacks.
            "font.family": [self.settings.font, BUNDLED_FONT],
            "font.size": self.settings.font_size,
            "text.hinting": "none",  # so that text measures the same at every resolution
            "text.parse_math": False,  # users' names may hold dollar signs
            "pdf.fonttype": 42,
            "axes.titlesize": "medium",
            "axes.titley": 1,
            "axes.titlepad": 5,
            "axes.labelpad": 3,
            "axes.linewidth": 0.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.formatter.useoffset": False,
            "axes.formatter.limits": (-12, 12),
            "lines.linewidth": 1.1,
            "lines.markersize": 3.5,
            "lines.markeredgewidth": 0.6,
            "legend.frameon": False,
            "legend.borderpad": 0,
            "legend.borderaxespad": 0,
            "legend.handlelength": 1.4,
            "legend.handletextpad": 0.5,
            "legend.columnspacing": 1.4,
        } | {
            f"{axis}tick.major.{key}": value
            for axis in "xy"
            for key, value in (
                ("size", 0.38 * self.settings.font_size),
                ("width", 0.6),
                ("pad", 0.32 * self.settings.font_size),
            )
        }


def require_font(name: str) -> None:
    """Not part of the config's validation, because a cluster's nodes need the font only to draw."""
    if name != BUNDLED_FONT:
        from matplotlib.font_manager import get_font_names

        if name not in get_font_names():
            raise unknown("font", name, sorted(get_font_names()), "figures.font")
