"""The TSV files that the workflow writes and reads back."""

import json
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

FORMAT_VERSION = 1
BLANK = "n/a"
LABELS = ("subject", "level", "group", "model", "term", "parameter", "region", "label")
"""Columns that stay text even when they look like numbers."""
NOTES = ("doubts", "logical", "folder", "per_participant")
"""What the reader noted about a prepared table, in its `attrs`."""
# Spreadsheets run a cell that starts like this as a formula. A leading apostrophe is escaped too, to be reversible.
# So is a level that is spelt like a blank.
FORMULA = r"^(?![-+]?[\d.]+$)(?=[=+\-@']|n/a$)"


def quantity_name(parameter: str, level: object) -> str:
    """A parameter at a level, as expressions and figures name it."""
    return parameter if pd.isna(level) else f"{parameter}[{level}]"


def _is_text(values: pd.Series) -> bool:
    return values.dtype.kind == "O"


def write_result(table: pd.DataFrame, path: Path | str, simulated: bool = False) -> None:
    """Write a table, marked if it comes from simulated data."""
    # The confusion matrix has a column of this name for the model that made the data.
    mark = (
        "simulated_data"
        if "simulated" in table and _is_text(table["simulated"].dropna().infer_objects())
        else "simulated"
    )
    table = table.assign(**{mark: True}) if simulated else table.copy()
    for name in table:
        if _is_text(table[name]):
            distinct = pd.Series(table[name].dropna().unique(), dtype=object)
            escaped = distinct.astype(str).astype(object).str.replace(FORMULA, "'", regex=True)
            table[name] = table[name].astype(object).map(dict(zip(distinct, escaped, strict=True)))
    table.columns = table.columns.astype(str).astype(object).str.replace(FORMULA, "'", regex=True)
    table.to_csv(path, sep="\t", index=False, na_rep=BLANK, float_format="%.12g", lineterminator="\n")


def read_result(path: Path | str, text: tuple[str, ...] = LABELS) -> pd.DataFrame:
    """A table as `write_result` received it."""
    kinds = dict.fromkeys([*text, *(f"'{name}" for name in text)], str)
    table = pd.read_csv(path, sep="\t", na_values=[BLANK], keep_default_na=False, dtype=kinds)
    for name in table:
        if isinstance(table[name].dtype, pd.StringDtype):
            table[name] = table[name].str.removeprefix("'")
    return table.rename(columns=lambda name: name.removeprefix("'"))


def read_result_cells(path: Path | str) -> pd.DataFrame:
    """Such a table with every cell as text, indexed by its row in the file."""
    cells = read_result(path, tuple(pd.read_csv(path, sep="\t", nrows=0).columns)).astype(object)
    return cells.set_axis(cells.index + 2)


def read_results(paths: Iterable[Path | str]) -> pd.DataFrame:
    """Several such tables, end to end."""
    return pd.concat(map(read_result, paths), ignore_index=True)


def write_data(table: pd.DataFrame, path: Path | str, simulated: bool = False) -> None:
    """Write a prepared table, with a sidecar that keeps its factors' levels in order and names its source."""
    write_result(table, path, simulated)
    levels = {name: list(table[name].cat.categories) for name in table.select_dtypes("category")}
    text = [name for name in table if _is_text(table[name]) and name not in levels]
    notes = {key: table.attrs[key] for key in NOTES if table.attrs.get(key)}
    sidecar = {"source": table.attrs.get("file"), "levels": levels, "text": text, "notes": notes}
    Path(path).with_suffix(".json").write_text(json.dumps(sidecar, indent=1), encoding="utf-8")


def read_data(path: Path | str) -> pd.DataFrame:
    """A table under `data/`, with its declared factors as categoricals."""
    sidecar = json.loads(Path(path).with_suffix(".json").read_text(encoding="utf-8"))
    table = read_result(path, ("subject", *sidecar["levels"], *sidecar.get("text", ())))
    table = table.astype({name: pd.CategoricalDtype(levels) for name, levels in sidecar["levels"].items()})
    table.attrs = {"file": sidecar["source"] or str(path)} | sidecar.get("notes", {})
    return table
