"""Text measured in the current font, and broken into lines that fit."""

import re
from functools import cache

import matplotlib as mpl
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

LINE = 1.25
"""The height of a line, in multiples of the font size."""
# The first keeps `p < .05` and `eta [level]` each on one line.
_BREAKS = (r"(?<=[^=<>] )(?![=<>] |\[)", r"(?<= )", r"(?<=[_\]:.-])", r"(?<=.)")


@cache
def _advance(character: str, family: tuple[str, ...]) -> float:
    # Between two bars, because a space has no ink to measure.
    font = FontProperties(family=list(family), size=1)
    both, bars = (text_to_path.get_text_width_height_descent(x, font, False)[0] for x in (f"|{character}|", "||"))
    return both - bars


def width_of(text: str) -> float:
    """Of the longest line, in points."""
    family, size = tuple(mpl.rcParams["font.family"]), mpl.rcParams["font.size"]
    return size * max(sum(_advance(character, family) for character in line) for line in text.split("\n"))


def wrapped(text: str, width: float) -> str:
    """In lines of at most `width` points: broken between words, else after an underscore, else anywhere."""

    def pieces(part: str, breaks: tuple[str, ...]) -> list[str]:
        if not breaks or width_of(part.rstrip()) <= width:
            return [part]
        return [piece for smaller in re.split(breaks[0], part) for piece in pieces(smaller, breaks[1:])]

    lines = []
    for paragraph in text.split("\n"):
        lines.append("")
        for piece in pieces(paragraph, _BREAKS):
            if lines[-1] and width_of((lines[-1] + piece).rstrip()) > width:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.strip() for line in lines)


def balanced(text: str, width: float) -> str:
    """Wrapped, with no word left alone on the last line if the same number of lines can do better."""
    full = wrapped(text, width)
    narrower = (wrapped(text, share * width) for share in (0.6, 0.7, 0.8, 0.9))
    return next((x for x in narrower if lines_in(x) == lines_in(full) and x.split() == full.split()), full)


def lines_in(text: str) -> int:
    return text.count("\n") + 1
