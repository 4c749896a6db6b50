"""Numbers and names as journals print them."""

import math
import re
import unicodedata
from collections.abc import Iterable

import pandas as pd

from latentbold.core.errors import listing
from latentbold.core.results import quantity_name

MINUS = "−"
GREEK = {
    unicodedata.name(letter).split()[-1].lower().replace("lamda", "lambda"): letter
    for letter in "αβγδεζηθικλμνξπρστυφχψω"
}


def fixed(value: float, decimals: int = 2, leading_zero: bool = True) -> str:
    """A number with a true minus sign; blank for no value. What cannot exceed 1 goes without its leading zero."""
    if pd.isna(value):
        return ""
    text = f"{value:z.{decimals}f}".replace("-", MINUS).replace("inf", "∞")
    return text if leading_zero or abs(value) >= 1 else text.replace("0.", ".", 1)


def decimals_for(values: Iterable[float], digits: int = 2) -> int:
    """The decimals that show the smallest of these values to so many digits."""
    smallest = min((abs(x) for x in values if pd.notna(x) and 0 < abs(x) < math.inf), default=0.1)
    return min(max(digits - 1 - math.floor(math.log10(smallest)), 0), 12)


def rounded(value: float, digits: int = 3) -> str:
    """A number to so many digits, without an exponent."""
    return fixed(value, decimals_for([value], digits))


def exact(value: float) -> str:
    """A setting, as it was given."""
    return f"{value:zg}".replace("-", MINUS)


def level(p: float) -> str:
    """A threshold on p."""
    return f"{p:.10f}".rstrip("0").removeprefix("0")


def p_number(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else fixed(p, 3, leading_zero=False)


def p_value(p: float) -> str:
    text = p_number(p)
    return f"p {text}" if text.startswith(("<", ">")) else f"p = {text}"


def correlation(r: float, decimals: int = 2) -> str:
    """With more decimals where it would otherwise round to 1."""
    while decimals < 4 and abs(r) < 1 <= round(abs(r), decimals):
        decimals += 1
    return fixed(r, decimals, leading_zero=False) or "undefined"


def point(coordinates: Iterable[float]) -> str:
    return f"({', '.join(exact(round(x, 1)) for x in coordinates)})"


def span(values: Iterable[float]) -> str:
    """One number, or the range of several."""
    return " to ".join(dict.fromkeys(exact(round(end(values), 3)) for end in (min, max)))


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count} {noun if count == 1 else plural or noun + 's'}"


def joined(values: Iterable[object], most: int = 12) -> str:
    """A list in a sentence."""
    texts = list(map(str, values))
    return f"{', '.join(texts[:-1])} and {texts[-1]}" if 1 < len(texts) <= most else listing(texts, most)


def sentences(*parts: object) -> str:
    """A paragraph of the parts that are text; a condition that failed leaves none."""
    return " ".join(part for part in parts if part and isinstance(part, str))


def symbol(parameter: str) -> str:
    """A parameter that is named after a Greek letter, as that letter."""
    letter, underscore, rest = parameter.partition("_")
    return GREEK.get(letter, letter) + underscore + rest


def spoken(text: str) -> str:
    """With the winner's parameters and latents named as in a paper."""
    text = re.sub(r"(?<=\]) - (?=winner\.)", f" {MINUS} ", text)
    return re.sub(r"\bwinner\.(\w+)", lambda x: symbol(x[1]) if symbol(x[1]) != x[1] else f"the winner's {x[1]}", text)


def quantity(parameter: str, at: object, group: object = None) -> str:
    """A parameter at a level, in a group."""
    name = quantity_name(symbol(parameter), at) + ("" if pd.isna(group) else f" ({group})")
    return name.replace(" - ", f" {MINUS} ")
