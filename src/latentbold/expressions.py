"""Arithmetic and logic on a table's columns. Expressions are parsed and walked, never run as Python."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from latentbold.errors import InputError, unknown
from latentbold.tables.columns import column, fold, numbers

MAX_LENGTH = 1000
TOKEN = re.compile(
    r"""'[^']*'|"[^"]*"|\d[\w.]*|\b(?:and|or|not|in)\b|[^\W\d]\w*(?=\()"""
    r"|`(?P<quoted>[^`]+)`|(?P<name>[^\W\d][\w.]*(?:\[[^\]]*\])?)"
)
ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.Mod: np.mod,
    ast.FloorDiv: np.floor_divide,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: lambda x: np.where(np.isnan(x), np.nan, x == 0),
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
FUNCTIONS: dict[str, tuple[int, Callable[..., Any]]] = {
    "abs": (1, np.abs),
    "log": (1, np.log),
    "exp": (1, np.exp),
    "sqrt": (1, np.sqrt),
    "min": (2, np.minimum),
    "max": (2, np.maximum),
}


def _parse(text: str) -> tuple[ast.expr, list[str]]:
    """The syntax tree, with `_0`, `_1`... for the column names, which Python's grammar would not all accept."""
    found: list[str] = []

    def placeholder(match: re.Match[str]) -> str:
        name = match["quoted"] or match["name"]
        if not name:
            return match[0]
        found.append(name)
        return f"_{len(found) - 1}"

    if len(text) > MAX_LENGTH:
        raise InputError(f"'{text[:40]}...' is longer than the limit of {MAX_LENGTH} characters.")
    try:
        return ast.parse(TOKEN.sub(placeholder, " ".join(text.split())), mode="eval").body, found
    except (SyntaxError, ValueError):
        raise InputError(f"Cannot read '{text}'. Compare with ==, and put `backticks` around unusual names.") from None


def names(text: str) -> list[str]:
    """The columns that an expression uses."""
    return list(dict.fromkeys(_parse(text)[1]))


def is_condition(text: str) -> bool:
    """Whether an expression's value is true or false."""
    tree = _parse(text)[0]
    negated = isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.Not)
    return negated or isinstance(tree, ast.Compare | ast.BoolOp)


def evaluate(text: str, table: pd.DataFrame, where: str = "") -> pd.Series:
    """An expression's value in each row. True is 1 and false 0; a blank input gives a blank."""
    tree, used = _parse(text)
    with np.errstate(all="ignore"):
        values = _Walk(text, used, table, where).value(tree)
    if values.dtype.kind == "f" and np.isinf(values).any():
        raise InputError(f"{where or 'expression'}: '{text}' is infinite in some rows. Look for a division by zero.")
    return values.rename(text)


def numeric(text: str, table: pd.DataFrame, where: str = "") -> pd.Series:
    """An expression that must give numbers; a cell of text is an error that names it."""
    _parse(text)  # so that a syntax error quotes the user's own text
    return evaluate(f"+({text})", table, where).astype(float).rename(text)


def select(text: str, table: pd.DataFrame, where: str = "") -> pd.Series:
    """Which rows meet a condition."""
    values = evaluate(text, table, where)
    if not values.dropna().isin([0, 1]).all():
        raise InputError(f"{where or 'expression'}: '{text}' must be a condition, such as `trial_type == 'choice'`.")
    return values == 1


class _Walk:
    def __init__(self, text: str, used: list[str], table: pd.DataFrame, where: str) -> None:
        self.text, self.used, self.table = text, used, table
        self.where = where or f"'{text}'"

    def series(self, values: Any) -> pd.Series:
        return pd.Series(values, index=self.table.index)

    def number(self, node: ast.expr) -> pd.Series:
        if isinstance(node, ast.Name):
            return numbers(self.table, self.used[int(node.id[1:])], self.where)
        values = self.value(node)
        if values.dtype.kind not in "fiub":
            raise InputError(f"{self.where}: '{self.text}' does arithmetic on text.")
        return values.astype(float)

    def value(self, node: ast.expr) -> pd.Series:
        match node:
            case ast.Name(name):
                return column(self.table, self.used[int(name[1:])], self.where)
            case ast.Constant(str() | int() | float() as constant):
                return self.series(constant if isinstance(constant, str) else float(constant))
            case ast.BinOp(left, op, right) if type(op) in ARITHMETIC:
                return ARITHMETIC[type(op)](self.number(left), self.number(right))
            case ast.UnaryOp(op, operand) if type(op) in ARITHMETIC:
                return self.series(ARITHMETIC[type(op)](self.number(operand)))
            case ast.BoolOp(op, operands):
                return _logic([self.number(operand) for operand in operands], decisive=isinstance(op, ast.Or))
            case ast.Compare(left, ops, rights):
                pairs = zip([left, *rights], ops, rights, strict=False)
                return _logic([self.compare(*pair) for pair in pairs], decisive=False)
            case ast.Call(ast.Name(name), arguments, []):
                return self.call(name, arguments)
        raise InputError(f"{self.where}: '{self.text}' may hold only columns, numbers, quoted text and operators.")

    def call(self, name: str, arguments: list[ast.expr]) -> pd.Series:
        counts = {key: count for key, (count, _) in FUNCTIONS.items()} | {"missing": 1, "contains": 2, "where": 3}
        if name not in counts:
            raise unknown("function", name, counts, self.where)
        if len(arguments) != counts[name]:
            raise InputError(f"{self.where}: {name}() takes {counts[name]} argument(s) in '{self.text}'.")
        if name == "missing":
            return self.value(arguments[0]).isna().astype(float)
        if name == "contains":
            text, part = self.value(arguments[0]), fold(self.value(arguments[1]).iloc[0]) if len(self.table) else ""
            return text.astype(object).map({x: part in fold(x) for x in text.dropna().unique()}).astype(float)
        if name == "where":
            test, yes, no = self.number(arguments[0]), self.value(arguments[1]), self.value(arguments[2])
            return self.series(np.where(test != 0, yes, no)).mask(test.isna()).infer_objects()
        return FUNCTIONS[name][1](*map(self.number, arguments))

    def compare(self, left: ast.expr, op: ast.cmpop, right: ast.expr) -> pd.Series:
        if type(op) in ARITHMETIC:
            a, b = self.number(left), self.number(right)
            return ARITHMETIC[type(op)](a, b).astype(float).mask(a.isna() | b.isna())
        listed = isinstance(op, ast.In | ast.NotIn) and isinstance(right, ast.List | ast.Tuple | ast.Set)
        if not listed and not isinstance(op, ast.Eq | ast.NotEq):
            raise InputError(f"{self.where}: '{self.text}' must compare with ==, !=, <, > or `in [a, b]`.")
        candidates = getattr(right, "elts", []) if listed else [right]
        same = _logic([self.series(0.0), *(self.equal(left, other) for other in candidates)], decisive=True)
        return same if isinstance(op, ast.Eq | ast.In) else 1 - same

    def equal(self, left: ast.expr, right: ast.expr) -> pd.Series:
        a, b = self.value(left), self.value(right)
        declared = isinstance(a.dtype, pd.CategoricalDtype)
        if declared and isinstance(right, ast.Constant) and fold(right.value) not in map(fold, a.cat.categories):
            raise unknown("level", right.value, a.cat.categories, self.where)
        blank = a.isna() | b.isna()
        if a.dtype.kind not in "fiub" or b.dtype.kind not in "fiub":
            a, b = (x.astype(object).map({value: fold(value) for value in x.dropna().unique()}) for x in (a, b))
        return (a == b).astype(float).mask(blank)


def _logic(operands: list[pd.Series], decisive: bool) -> pd.Series:
    """`or` (one true is decisive) or `and` (one false is); a blank matters only where nothing else decides."""
    truths = [(values != 0).astype("boolean").mask(values.isna()) for values in operands]
    return reduce(operator.or_ if decisive else operator.and_, truths).astype(float)
