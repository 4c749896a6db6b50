"""Text and tables as Markdown, LaTeX and TSV, in which users' names stay text."""

import re
from collections.abc import Iterable
from copy import copy
from itertools import pairwise
from pathlib import Path

import pandas as pd

from latentbold.core.results import write_result
from latentbold.render.table import Table
from latentbold.render.wording import GREEK, MINUS

# Only what could start markup is escaped, so that the file also reads well as it is.
MARKDOWN = re.compile(r"[\\`^$@]|<(?=\S)|&(?=[\w#])|(?<=\])[({]|[*~](?=\S)|(?<=\S)[*~]|_(?![^\W_])|(?<![^\W_])_")
LATEX = (
    {character: "\\" + character for character in "&%$#_{}"}
    # At the start of a row, these would be read as options of the line break before it.
    | {character: f"{{{character}}}" for character in "[]*"}
    | {letter: f"$\\{name}$" for name, letter in GREEK.items()}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",
        "|": r"\textbar{}",
        "<": "$<$",
        ">": "$>$",
        MINUS: "$-$",
        "×": r"$\times$",
        "±": r"$\pm$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "∞": r"$\infty$",
        "Δ": r"$\Delta$",
        "²": "$^2$",
        "′": "$'$",
    }
)
LINE_EM, GAP_EM = 40, 0.9
"""The line of LaTeX's `article` in the tables' type, and the gap between columns."""
IN_CELL, IN_PROSE = 12, 30
"""The most characters without a place to break the line."""


def markdown_text(text: str) -> str:
    return MARKDOWN.sub(r"\\\g<0>", " ".join(text.split()))


def markdown(table: Table) -> str:
    def line(cells: Iterable[str]) -> str:
        return "| " + " | ".join(markdown_text(cell).replace("|", r"\|") for cell in cells) + " |"

    rule = "|" + "|".join("---:" if numeric else ":---" for numeric in table.numeric) + "|"
    body = "\n".join([line(table.columns), rule, *map(line, table.rows)])
    note = f"\n*Note.* {markdown_text(table.note)}\n" if table.note else ""
    return f"**{markdown_text(table.caption)}**\n\n{body}\n{note}"


def latex_text(text: str, longest: int = IN_PROSE) -> str:
    """Escaped. A long name may break at punctuation, and elsewhere only if it must."""

    def word(letters: str) -> str:
        pieces = (
            re.findall(rf"\[?[^\W_]{{1,{longest}}}(?:(?!\[)[\W_])?|.", letters) if len(letters) > longest else [letters]
        )
        escaped = ["".join(LATEX.get(letter, letter) for letter in piece) for piece in pieces]
        breaks = [r"\penalty9000{}" if (a[-1] + b[0]).isalnum() else r"\allowbreak{}" for a, b in pairwise(pieces)]
        return "".join(piece + end for piece, end in zip(escaped, [*breaks, ""], strict=True))

    words = " ".join(r"$\sim$" if letters == "~" else word(letters) for letters in text.split())
    return re.sub(r"-(?=-)", "-{}", words).replace(" = ", "~=~")


def _ems(text: str) -> float:
    """Roughly how wide a text is set."""
    return sum(0.3 if x in " .,:;[]()fijlt" else 0.78 if x.isupper() or x in "mw<>=%×−" else 0.53 for x in text)


def _alignments(table: Table) -> list[str]:
    """Text columns wrap if the table would be wider than the line; the widest give way first."""
    widths = [max(map(_ems, [name, *cells])) for name, cells in table.columns.items()]
    kinds = ["r" if numeric else "l" for numeric in table.numeric]
    waiting = sorted((i for i, kind in enumerate(kinds) if kind == "l"), key=widths.__getitem__)
    used = GAP_EM * (len(widths) - 1) + sum(width for width, kind in zip(widths, kinds, strict=True) if kind == "r")
    while waiting and widths[waiting[0]] * len(waiting) <= LINE_EM - used:
        used += widths[waiting.pop(0)]
    for i in waiting:
        kinds[i] = rf">{{\raggedright\arraybackslash}}p{{\dimexpr(\linewidth-{used:.1f}em)/{len(waiting)}\relax}}"
    return kinds


def latex(table: Table, label: str) -> str:
    """A fragment for `\\input`, which fills the line and continues over pages."""
    kinds = _alignments(table)
    longest = [IN_PROSE if kind in ("l", "r") else IN_CELL for kind in kinds]

    def line(cells: Iterable[str]) -> str:
        return " & ".join(map(latex_text, cells, longest)) + r" \\"

    heading = rf"\toprule {line(table.columns)} \midrule"
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}",
        r"\begingroup\footnotesize",
        rf"\setlength\tabcolsep{{{GAP_EM / 2}em}}\setlength\LTleft{{0pt}}\setlength\LTright{{0pt}}",
        r"\setlength\LTcapwidth{\linewidth}\setlength\LTpost{1ex}",
        rf"\begin{{longtable}}{{@{{\extracolsep{{\fill}}}}{''.join(kinds)}@{{}}}}",
        rf"\caption{{{latex_text(table.caption)}}}\label{{tab:{label}}} \\",
        rf"{heading} \endfirsthead",
        rf"{heading} \endhead",
        r"\bottomrule \endfoot",
        *(map(line, table.rows) if table.rows else [line(["None"])]),
        r"\end{longtable}",
        *([rf"{{\raggedright\noindent\emph{{Note.}} {latex_text(table.note)}\par}}"] if table.note else []),
        r"\endgroup",
    ]
    return "\n".join(lines) + "\n"


def spreadsheet(table: Table) -> pd.DataFrame:
    """The cells for `write_result`, with the minus sign that spreadsheets read as one."""
    return pd.DataFrame(
        {
            name: pd.Series([(x.replace(MINUS, "-") if numeric else x) or None for x in cells], dtype=object)
            for (name, cells), numeric in zip(table.columns.items(), table.numeric, strict=True)
        }
    )


def write_table(table: Table, stem: Path, simulated: bool) -> None:
    """Write a table in all three formats, marked if its data are simulated."""
    table = copy(table)
    table.caption += " (simulated data)" * simulated
    write_result(spreadsheet(table), stem.with_suffix(".tsv"), simulated)
    stem.with_suffix(".md").write_text(markdown(table), encoding="utf-8")
    stem.with_suffix(".tex").write_text(latex(table, stem.name), encoding="utf-8")
