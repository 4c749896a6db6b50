"""fMRIPrep's confounds: the usual strategies, and a summary of head motion."""

import csv
import fnmatch
import io
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError, unknown
from latentbold.core.tables.columns import bad_cell, column, lookup, numbers
from latentbold.imaging.runs.bids import confounds_sidecar, read_json, require_content
from latentbold.imaging.runs.settings import MotionLimit, Scans
from latentbold.imaging.space.in_memory import InMemory, Source

MOTION = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
DISPLACEMENT = "framewise_displacement"
STRATEGIES = {
    **dict.fromkeys(["motion", "motion24", "scrub"], MOTION),
    "compcor": ["a_comp_cor_*", "[cw]_comp_cor_00", "cosine*"],
    "wm_csf": ["white_matter", "csf"],
}
"""The columns that each strategy draws on."""
UNSTEADY = "non_steady_state_outlier*"
_OUTLIERS = ("motion_outlier00", "non_steady_state_outlier00")
_HEAD_RADIUS_MM = 50
_FMRIPREP_HIGH_PASS = 128


def _needed(names: Sequence[str], wanted: Sequence[str], file: Source) -> list[str]:
    """The columns that the wanted confounds, and the summary of motion, may take."""
    patterns = [*MOTION, DISPLACEMENT, UNSTEADY]
    for item in wanted:
        # A still run has no outlier columns.
        if item not in STRATEGIES and not fnmatch.filter([*names, *_OUTLIERS], item):
            raise unknown("confound", item, [*STRATEGIES, *names], str(file))
        patterns += STRATEGIES.get(item, [item])
    either = re.compile("|".join(map(fnmatch.translate, patterns)), re.IGNORECASE)
    return [name for name in names if either.match(name.strip())]


def read_confounds(path: Source, wanted: Sequence[str] = ("*",)) -> pd.DataFrame:
    """What the wanted confounds need of fMRIPrep's table, indexed by the file's row numbers.

    It has hundreds of columns, which the forgiving reader would take too long over.
    """
    if isinstance(path, InMemory):
        return path.content[_needed(list(path.content), wanted, path)]
    require_content(path, "confounds")
    try:
        content = path.read_bytes()
        header, *lines = content.splitlines() or [b""]
        if not lines:
            raise ValueError("it has no rows")
        if b"\t" not in header and re.search(b"[,;]", header):
            raise ValueError("its header has commas or semicolons, but no tab")
        names = next(csv.reader([header.decode("utf-8-sig")], delimiter="\t"))
        if any(line.rstrip().count(b"\t") >= len(names) for line in lines):
            raise ValueError("a row has more cells than the header")
        if not content.endswith(b"\n") and lines[-1].count(b"\t") < len(names) - 1:
            raise ValueError("it ends in the middle of a row, so it was cut short")
        columns = _needed(names, wanted, path) or names[:1]
        table = pd.read_csv(io.BytesIO(content), sep="\t", usecols=columns, index_col=False)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read the confounds {path} as a tab-separated table: {error}") from None
    table.index += 2
    table.attrs = {"file": str(path), "sidecar": confounds_sidecar(path)}
    return table


def _values(table: pd.DataFrame, name: str) -> np.ndarray:
    values = column(table, name).to_numpy()
    if values.dtype.kind in "fi" and np.isfinite(values).all():
        return values.astype(float)
    values = numbers(table, name).to_numpy()
    if (blank := np.isnan(values) & (np.arange(len(values)) > 0)).any():
        raise bad_cell(table, name, blank, "stands where a confound needs a value; only the first row may be n/a.")
    # Nothing has changed before the first volume. In any other column, a 0 would be an outlier that hides the rest.
    first = 0 if "derivative" in name.casefold() else values[1:].mean()
    return np.nan_to_num(values, nan=first)


def _motion(table: pd.DataFrame) -> np.ndarray:
    """A blank first position is taken to be the second, so that it shows no movement."""
    motion = np.column_stack([_values(table, name) for name in MOTION])
    blank = [pd.isna(column(table, name).iloc[0]) for name in MOTION]
    motion[0, blank] = motion[1, blank]
    return motion


def _states_displacement(table: pd.DataFrame) -> bool:
    return bool(lookup(DISPLACEMENT, table)) and bool(column(table, DISPLACEMENT).notna().any())


def framewise_displacement(table: pd.DataFrame) -> np.ndarray:
    """Framewise displacement in mm (Power et al. 2012): the table's own, or else as fMRIPrep computes it.

    It is NaN for the first volume.
    """
    if _states_displacement(table):
        return np.append(np.nan, _values(table, DISPLACEMENT)[1:])
    return np.abs(np.diff(_motion(table), axis=0, prepend=np.nan)) @ np.repeat([1, _HEAD_RADIUS_MM], 3)


def _combined_components(table: pd.DataFrame) -> list[str]:
    """Before version 21, fMRIPrep numbered the components of the CSF, white-matter and combined masks in one series."""
    file, names = table.attrs["file"], fnmatch.filter(table.columns, "a_comp_cor_*")
    if not names or fnmatch.filter(table.columns, "[cw]_comp_cor_*"):
        return names
    sidecar = table.attrs.get("sidecar")
    described = read_json(sidecar) if sidecar else {}
    masks = {name: about.get("Mask") for name in names if isinstance(about := described.get(name), dict)}
    for name in (name for name in names if not masks.get(name)):
        lack = f"{sidecar} gives no Mask for {name}" if sidecar else f"{file} has no JSON file beside it"
        raise InputError(
            f"{lack}, so `compcor` cannot tell the combined mask's components from those of CSF or white matter. "
            "Restore fMRIPrep's JSON file, or name the columns under `confounds`, as in `a_comp_cor_0[0-5]`."
        )
    return [name for name in names if masks[name] == "combined"]


def compcor_needs_cosines(scans: Scans) -> bool:
    """The components come from filtered data, so they are valid only beside a filter at least as strong."""
    return not scans.high_pass or scans.high_pass > _FMRIPREP_HIGH_PASS


def _compcor(table: pd.DataFrame, scans: Scans) -> list[str]:
    if not (names := _combined_components(table)):
        raise InputError(
            f"{table.attrs['file']} has no a_comp_cor columns of the combined mask, which `compcor` needs."
        )
    cosines = fnmatch.filter(table.columns, "cosine*") if compcor_needs_cosines(scans) else []
    return names[: scans.compcor_components] + cosines


def select_confounds(table: pd.DataFrame, wanted: list[str], scans: Scans, skip: int) -> pd.DataFrame:
    """The wanted confounds without their first `skip` rows. Volumes flagged as not yet steady are always modelled."""
    columns: dict[str, np.ndarray] = {}
    for item in (*wanted, UNSTEADY):
        if item == "scrub":
            rows = np.flatnonzero(framewise_displacement(table) > scans.scrub_fd)
            columns |= {f"scrub_{row + 1}": 1.0 * (np.arange(len(table)) == row) for row in rows}
            continue
        names = _compcor(table, scans) if item == "compcor" else STRATEGIES.get(item)
        own = {name: _values(table, name) for name in names or fnmatch.filter(table.columns, item)}
        if item == "motion24":
            own |= {f"{name}_derivative1": np.diff(values, prepend=values[0]) for name, values in own.items()}
            own |= {f"{name}_power2": values**2 for name, values in own.items()}
        columns |= own
    varying = {name: values[skip:] for name, values in columns.items() if np.ptp(values[skip:]) > 0}
    return pd.DataFrame(varying, index=range(len(table) - skip))


def motion_summary(table: pd.DataFrame, skip: int) -> dict[str, float]:
    """As much as the table's columns tell."""
    kept, has_parameters = table.iloc[skip:] if skip else table, set(MOTION) <= set(table)
    summary: dict[str, float] = {}
    if has_parameters or _states_displacement(kept):
        displacement = framewise_displacement(kept)[1:]
        summary |= {"mean_fd": displacement.mean(), "max_fd": displacement.max()}
    if has_parameters:
        motion = _motion(kept)
        excursion = np.abs(motion - motion[0])
        summary |= {"max_translation": excursion[:, :3].max(), "max_rotation": np.degrees(excursion[:, 3:].max())}
    return summary


def over_limit(summary: dict[str, float], limit: MotionLimit, run: str) -> str | None:
    """Why the run moves too much, if it does."""
    for name, most in limit.model_dump(exclude_none=True).items():
        if name not in summary:
            raise InputError(f"imaging.motion_limit needs motion parameters, but {run} has none in its confounds.")
        if summary[name] > most:
            return f"{name} {summary[name]:.3g} is over the limit of {most:g}"
    return None
