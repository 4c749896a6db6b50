"""A participant's design matrices."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from latentbold.figures.sheet import Sheet
from latentbold.figures.style import shortened

_MOST_CONFOUNDS = 30


def design(sheet: Sheet, designs: Mapping[str, pd.DataFrame], regressors: pd.DataFrame, subject: str) -> None:
    """Per model, a row for each regressor with the runs end to end, and each task row's worst variance inflation."""
    for glm, table in designs.items():
        if table.empty:
            sheet.notes.append(f"No run of sub-{subject} is usable in {glm}.")
            continue
        [ax] = sheet.row(1, height=6)
        inflation = regressors[regressors["glm"] == glm].astype({"regressor": str}).groupby("regressor")["vif"].max()
        matrix = table.drop(columns=["run", "simulated"], errors="ignore").iloc[:, : len(inflation) + _MOST_CONFOUNDS]
        scaled = (matrix / matrix.abs().max()).to_numpy(float).T
        ax.imshow(scaled, aspect="auto", cmap="gray", vmin=-1, vmax=1.2, interpolation="none")
        ax.name_rows(
            shortened(name) + (f" (VIF {inflation[name]:.1f})" if name in inflation else "") for name in matrix
        )
        starts = np.flatnonzero(table["run"] != table["run"].shift())
        ax.vlines(starts[1:] - 0.5, -0.5, len(scaled) - 0.5, color=sheet.style.color(1), linewidth=0.8)
        ax.set(title=f"sub-{subject}: {shortened(glm)}", xlabel="Volume" + ", runs end to end" * (len(starts) > 1))
        ax.record("design", pd.concat([table["run"], matrix], axis=1))
    if sheet.rows:
        sheet.notes.append("Each row is scaled to its largest value; lighter is higher.")
