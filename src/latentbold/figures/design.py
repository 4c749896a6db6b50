"""Pictures of the first level: a participant's design, and everyone's motion and collinearity."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, GREY, panels

_MOST_CONFOUNDS = 30


def design_figure(subject: str, designs: dict[str, pd.DataFrame], regressors: pd.DataFrame) -> Figure:
    """Per model, the design matrix with runs one under the other, and each task column's worst variance inflation."""
    figure, axes = panels(len(designs), height=3.6)
    figure.set_layout_engine(None)  # there is one such figure per participant, and layout is most of the cost
    figure.subplots_adjust(hspace=0.8, bottom=0.3 / len(designs), left=0.2, right=0.99)
    for axis, (glm, table) in zip(axes[:, 0], designs.items(), strict=True):
        axis.set_title(f"sub-{subject}: {glm}" + (" (no run is usable)" if table.empty else ""), loc="left")
        if table.empty:
            axis.set_axis_off()
            continue
        inflation = regressors[regressors["glm"] == glm].groupby("regressor")["vif"].max()
        matrix = table.drop(columns=["run", "simulated"], errors="ignore").iloc[:, : len(inflation) + _MOST_CONFOUNDS]
        scaled = (matrix / matrix.abs().max()).to_numpy(float)
        axis.imshow(scaled, aspect="auto", cmap="gray", vmin=-1, vmax=1.2, interpolation="nearest")
        labels = [f"{name} (VIF {inflation[name]:.1f})" if name in inflation else name for name in matrix]
        axis.set_xticks(range(len(labels)), labels, rotation=35, ha="right", rotation_mode="anchor")
        starts = np.flatnonzero(table["run"] != table["run"].shift())
        axis.set_yticks(starts, table["run"].iloc[starts].str.partition("_")[2])
        axis.hlines(starts[1:] - 0.5, -0.5, len(labels) - 0.5, color=COLORS[1], linewidth=0.6)
    return figure


def quality_figure(runs: pd.DataFrame, regressors: pd.DataFrame) -> Figure:
    """Each run's motion, and each participant's highest variance inflation."""
    figure, axes = panels(2, height=1.5, sharex=True)
    motion, collinearity = axes[:, 0]
    position = {subject: index for index, subject in enumerate(runs["subject"].unique())}
    for out, label, marker, colour in ((False, "run used", "o", COLORS[0]), (True, "run left out", "x", COLORS[1])):
        own = runs[runs["left_out"].notna() == out].dropna(subset="mean_fd")
        if len(own):
            motion.plot(own["subject"].map(position), own["mean_fd"], marker, color=colour, label=label)
    if motion.lines:
        motion.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=2, borderaxespad=0)
    else:
        motion.text(0.5, 0.5, "No motion parameters", color=GREY, ha="center", transform=motion.transAxes)
    motion.set(ylabel="Mean displacement (mm)", ylim=(0, motion.get_ylim()[1] * 1.05))
    for glm, own in regressors.groupby("glm", sort=False):
        worst = own.groupby("subject")["vif"].max().clip(upper=100)
        collinearity.plot(worst.index.map(position), worst, "o", label=glm, clip_on=False)
    collinearity.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, borderaxespad=0)
    collinearity.set(ylabel="Highest VIF", xlabel="Participant", ylim=(0, collinearity.get_ylim()[1] * 1.05))
    step = len(position) // 50 + 1
    collinearity.set_xticks(list(position.values())[::step], list(position)[::step], rotation=90)
    return figure
