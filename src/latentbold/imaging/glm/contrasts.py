"""The contrast language: sums of regressors, such as `(split[a]:inequity + split[b]:inequity) / 2`."""

import ast
import re
from collections.abc import Iterable

import numpy as np

from latentbold.core.errors import InputError
from latentbold.core.expressions import MAX_LENGTH
from latentbold.core.tables.columns import fold

BASIS_SUFFIXES = ("", ":derivative", ":dispersion")
_NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\w.])"
_LEVELS = r"\[[^\]]*\]"
_PART = rf"(?:`[^`]+`|\w[\w.]*)(?:{_LEVELS})?"
_TOKEN = re.compile(rf"{_NUMBER}(?![\[:])|(?P<term>{_PART}(?::{_PART})*)")


def with_backticks(text: str, names: Iterable[str]) -> str:
    """The contrast with backticks around those of the events' `names` that hold signs or spaces, such as `CS+`."""
    names = list(names)
    odd = [name for name in names if re.search(r"[^\w.]", name) and not re.fullmatch(rf"[-+]?{_NUMBER}", name)]
    if not odd:
        return text
    longest_first = "|".join(map(re.escape, sorted(odd, key=len, reverse=True)))

    def quoted(match: re.Match[str]) -> str:
        if not (name := match["name"]):
            return match[0]
        parts = [part.strip() for part in re.split(r"[-+]", name)]
        if len(parts) > 1 and set(parts) <= set(names):
            raise InputError(
                f"In the contrast '{text}', {name} could be one event or a sum of others. "
                f"Write `{name}` in backticks for the event, or put backticks around the others."
            )
        return f"`{name}`"

    return re.sub(rf"`[^`]*`|{_LEVELS}|(?<![\w.:])(?P<name>{longest_first})(?![\w.])", quoted, text)


def with_levels(event: str, levels: Iterable[object]) -> str:
    """A regressor's name. Levels are folded, so that their spelling in files and contrasts does not matter."""
    folded = ",".join(fold(part) for level in levels for part in str(level).split(","))
    return f"{event}[{folded}]" if folded else event


def parse_contrast(text: str) -> dict[str, float]:
    """Each term's weight."""
    terms: dict[str, int] = {}

    def placeholder(match: re.Match[str]) -> str:
        if not match["term"]:
            return match[0]
        term = re.sub(r"\[([^\]]*)\]", lambda levels: with_levels("", [levels[1]]), match["term"].replace("`", ""))
        return f"_{terms.setdefault(term, len(terms) + 1)}"

    def weights(node: ast.expr) -> np.ndarray:
        """A constant, then the terms' weights."""
        match node:
            case ast.Name(name):
                return np.eye(len(terms) + 1)[int(name[1:])]
            case ast.Constant(int() | float() as number):
                return np.eye(len(terms) + 1)[0] * number
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                return -weights(operand) if isinstance(op, ast.USub) else weights(operand)
            case ast.BinOp(left, op, right):
                a, b = weights(left), weights(right)
                if isinstance(op, ast.Add | ast.Sub):
                    return a + b if isinstance(op, ast.Add) else a - b
                if isinstance(op, ast.Mult) and not (a[1:].any() and b[1:].any()):
                    return a * b[0] if a[1:].any() else a[0] * b
                if isinstance(op, ast.Div) and b[0] and not b[1:].any():
                    return a / b[0]
        raise ValueError

    try:
        if len(text) > MAX_LENGTH:
            raise ValueError
        constant, *found = weights(ast.parse(_TOKEN.sub(placeholder, " ".join(text.split())), mode="eval").body)
        if constant or not any(found) or not np.isfinite(found).all():
            raise ValueError
    except (SyntaxError, ValueError, OverflowError):
        raise InputError(
            f"'{text[:MAX_LENGTH]}' is not a contrast. Write a weighted sum of terms that is not zero, "
            f"such as `a - (b + c) / 2`, in at most {MAX_LENGTH} characters. An event that is named by a number "
            "needs backticks around its name."
        ) from None
    return {term: float(weight) for term, weight in zip(terms, found, strict=True) if weight}
