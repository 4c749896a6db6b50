"""A run's confounds, under fMRIPrep's names and in its units."""

from itertools import pairwise

import numpy as np
import pandas as pd

from latentbold.imaging.preprocessing.inputs import COMPONENTS
from latentbold.imaging.runs.confounds import MOTION, framewise_displacement
from latentbold.imaging.runs.timing import cosines

_HIGH_PASS = 128


def unsteady_volumes(run: np.ndarray) -> int:
    """How many volumes at the start are brighter than the steady state: by 3.5 robust SDs, and by 1%."""
    signal = run[..., :50].mean(axis=(0, 1, 2), dtype=float)
    excess = signal - np.median(signal)
    bright = excess > max(3.5 * 1.4826 * np.median(np.abs(excess)), 0.01 * np.median(signal))
    return int(bright.argmin())


def _compcor(series: np.ndarray, tr: float, skip: int) -> dict[str, np.ndarray]:
    """Principal components of scans by voxels after a high-pass filter (Behzadi et al. 2007), and that filter."""
    steady = series[skip:].astype(float)
    drifts = cosines(len(steady), range(min(int(2 * len(steady) * tr / _HIGH_PASS) + 1, len(steady) // 2)))
    steady -= drifts @ (drifts.T @ steady)
    steady /= np.maximum(steady.std(axis=0), 1e-9)
    variances, vectors = np.linalg.eigh(steady @ steady.T)
    components = vectors[:, variances > 1e-9 * variances[-1]][:, ::-1][:, :COMPONENTS]
    columns = {f"a_comp_cor_{index:02d}": column for index, column in enumerate(components.T)}
    columns |= {f"cosine{index:02d}": column for index, column in enumerate(drifts.T[1:])}
    return {name: np.pad(column, (skip, 0)) for name, column in columns.items()}


def confound_table(
    motion: np.ndarray, series: np.ndarray, tissues: dict[str, np.ndarray], tr: float, unsteady: int, skip: int
) -> pd.DataFrame:
    """`series` is scans by brain voxels, among which `tissues` marks `white_matter` and `csf`."""
    table = pd.DataFrame(motion, columns=MOTION)
    columns = {"framewise_displacement": framewise_displacement(table), "global_signal": series.mean(axis=1)}
    changes = [np.sqrt(np.mean((b - a) ** 2)) for a, b in pairwise(series)]
    columns["dvars"] = np.append(np.nan, changes) * 1000 / np.median(series[skip])
    # A slab can miss a tissue altogether.
    columns |= {name: series[:, voxels].mean(axis=1) for name, voxels in tissues.items() if voxels.any()}
    if (either := tissues["white_matter"] | tissues["csf"]).any():
        columns |= _compcor(series[:, either], tr, skip)
    columns |= {f"non_steady_state_outlier{scan:02d}": 1 * (table.index == scan) for scan in range(unsteady)}
    return pd.concat([table, pd.DataFrame(columns)], axis=1)
