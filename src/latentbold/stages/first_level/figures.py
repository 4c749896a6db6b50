"""A participant's design matrices, and everyone's motion and collinearity."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY, shortened
from latentbold.stages.preprocessing.figures import LEFT_OUT, by_participant

_MOST_CONFOUNDS = 30
HIGHEST_VIF = 100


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


def quality(sheet: Sheet, runs: pd.DataFrame, regressors: pd.DataFrame) -> None:
    """Each run's motion, and each participant's highest variance inflation."""
    known = runs.dropna(subset="mean_fd").rename(columns={"mean_fd": "value"})
    moved = {LEFT_OUT if out else "Run used": own for out, own in known.groupby(known["left_out"].notna())}
    ax = by_participant(sheet, runs["subject"], "Mean framewise displacement (mm)", moved)
    if not moved:
        ax.text(0.5, 0.5, "No motion parameters", color=GREY, ha="center", transform=ax.transAxes)
    worst = regressors.groupby(["glm", "subject"], sort=False)["vif"].max().clip(upper=HIGHEST_VIF)
    by_model = dict(list(worst.reset_index(name="value").groupby("glm", sort=False)))
    by_participant(sheet, runs["subject"], "Highest variance inflation factor", by_model)
    if (worst == HIGHEST_VIF).any():
        sheet.notes.append(f"Variance inflation is cut at {HIGHEST_VIF}.")
