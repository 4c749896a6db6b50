"""Arithmetic and logic on a table's columns. Expressions are parsed and walked, never run as Python."""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, listing, unknown
from latentbold.core.tables.columns import LEVEL_OR_BLANK, Doubt, column, find_column, fold, label_of, numbers, spelt_as
from latentbold.core.tables.ids import id_key
from latentbold.core.tables.predictors import predictor

MAX_LENGTH = 1000
MAX_DEPTH = 100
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
        tree = ast.parse(TOKEN.sub(placeholder, " ".join(text.split())), mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(f"Cannot read '{text}'. Compare with ==, and put `backticks` around unusual names.") from None
    level: list[ast.AST] = [tree]
    for _ in range(MAX_DEPTH):
        level = [child for node in level for child in _parts(node)]
    if level:
        raise InputError(f"'{text[:40]}...' is nested more than {MAX_DEPTH} deep. Split it into several columns.")
    return tree, found


def _chain(node: ast.expr) -> tuple[ast.expr, list[ast.BinOp]]:
    """The first term of a + b - c..., and each operation in turn. A loop over these can take any number of terms."""
    steps = []
    while isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        steps.append(node)
        node = node.left
    return node, steps[::-1]


def _parts(node: ast.AST) -> list[ast.AST]:
    if isinstance(node, ast.BinOp) and type(node.op) in ARITHMETIC:
        first, steps = _chain(node)
        return [first, *(step.right for step in steps)]
    return list(ast.iter_child_nodes(node))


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
    return _Walk(text, table, where).result()


def numeric(text: str, table: pd.DataFrame, where: str = "") -> pd.Series:
    """An expression that must give numbers; a cell of text is an error that names it."""
    return _Walk(text, table, where).result(as_numbers=True)


def select(text: str, table: pd.DataFrame, where: str = "") -> pd.Series:
    """Which rows meet a condition."""

    def met(rows: pd.DataFrame) -> pd.Series:
        values = _Walk(text, rows, where, selecting=True).result()
        if not values.dropna().isin([0, 1]).all():
            problem = "must be a condition, such as `trial_type == 'choice'`."
            raise InputError(f"{where or 'expression'}: '{text}' {problem}")
        return values == 1

    doubts = table.attrs.get("doubts", {})
    used = [find_column(table, name, where or f"'{text}'") for name in names(text)] if doubts else []
    unsure = [name for name in used if doubts.get(name) == Doubt.BLANK.value and not _quotes_blank_word(text)]
    if not unsure:
        return met(table)
    # Whether NA is a level or a blank needs no answer if both select the same rows.
    as_levels = table.copy(deep=False)
    as_levels.attrs["doubts"] = {name: doubt for name, doubt in doubts.items() if name not in unsure}
    as_blanks = as_levels.assign(**{name: table[name].mask(spelt_as(table[name], LEVEL_OR_BLANK)) for name in unsure})
    selected = met(as_levels)
    return selected if selected.equals(met(as_blanks)) else met(table)


def quoted(text: str) -> set[str]:
    """The words that an expression quotes, in the form in which they are compared."""
    constants = (node.value for node in ast.walk(_parse(text)[0]) if isinstance(node, ast.Constant))
    return {fold(value) for value in constants if isinstance(value, str)}


def _quotes_blank_word(text: str) -> bool:
    """To compare with 'NA' is to say that it is a level."""
    return bool(quoted(text) & LEVEL_OR_BLANK)


class _Walk:
    def __init__(self, text: str, table: pd.DataFrame, where: str, selecting: bool = False) -> None:
        self.text, self.table, self.selecting = text, table, selecting
        self.tree, self.used = _parse(text)
        self.where = where or f"'{text}'"

    def result(self, as_numbers: bool = False) -> pd.Series:
        with np.errstate(all="ignore"):
            if as_numbers:
                values = self.number(self.tree)
            elif isinstance(self.tree, ast.Name):
                values = predictor(self.table, self.name(self.tree), self.where)
            else:
                values = self.value(self.tree)
        if values.dtype.kind == "f" and np.isinf(values).any():
            raise InputError(f"{self.where}: '{self.text}' is infinite in some rows. Look for a division by zero.")
        return values.rename(self.text)

    def name(self, node: ast.Name) -> str:
        return find_column(self.table, self.used[int(node.id[1:])], self.where)

    def column(self, node: ast.Name) -> pd.Series:
        name = self.name(node)
        in_doubt = self.table.attrs.get("doubts", {}).get(name) == Doubt.BLANK.value
        return self.table[name] if in_doubt and _quotes_blank_word(self.text) else column(self.table, name)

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
            case ast.Name():
                return self.column(node)
            case ast.Constant(str() | int() | float() as constant):
                return self.series(constant if isinstance(constant, str) else float(constant))
            case ast.BinOp(op=op) if type(op) in ARITHMETIC:
                first, steps = _chain(node)
                total = self.number(first)
                for step in steps:
                    total = ARITHMETIC[type(step.op)](total, self.number(step.right))
                return total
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
            holds = {value: part in fold(value) for value in text.dropna().unique()}
            if holds and not any(holds.values()) and not self.table.attrs.get("partial"):
                raise InputError(f"{self.where}: no value contains '{part}'. The values are: {listing(holds, 20)}.")
            return text.astype(object).map(holds).astype(float)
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
        if isinstance(left, ast.Constant):
            left, right = right, left
        a, b = self.value(left), self.value(right)
        of_people = isinstance(left, ast.Name) and self.name(left) == "subject"
        key = id_key if of_people else fold
        declared = isinstance(a.dtype, pd.CategoricalDtype)
        whole = not self.table.attrs.get("partial")
        of_labels = a.dtype.kind == "O" and (of_people or self.selecting)
        if isinstance(right, ast.Constant) and (declared or (whole and (isinstance(right.value, str) or of_labels))):
            values = a.cat.categories if declared else a.dropna().unique()
            if len(values) and key(right.value) not in map(key, values):
                raise unknown("level", right.value, map(label_of, values), self.where)
        elif whole and a.dtype.kind == "O" and b.dtype.kind != "O" and not (declared or of_people or self.selecting):
            # A word for no response among numbers would count as unequal, and so as an answer.
            a = self.number(left)
        blank = a.isna() | b.isna()
        if a.dtype.kind not in "fiub" or b.dtype.kind not in "fiub":
            a, b = (x.astype(object).map({value: key(value) for value in x.dropna().unique()}) for x in (a, b))
        return (a == b).astype(float).mask(blank)


def _logic(operands: list[pd.Series], decisive: bool) -> pd.Series:
    """`or` (one true is decisive) or `and` (one false is); a blank matters only where nothing else decides."""
    truths = [(values != 0).astype("boolean").mask(values.isna()) for values in operands]
    return reduce(operator.or_ if decisive else operator.and_, truths).astype(float)
