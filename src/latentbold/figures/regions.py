"""Participants' means in regions and clusters."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, DOUBLE, GREY, panels
from latentbold.report.section import p_value


def draw_means(axis: Axes, means: pd.DataFrame, tested: str) -> None:
    """One point per participant: against the tested covariate, in two groups, or in one strip."""
    covariate, spread = means["covariate"], np.linspace(-0.2, 0.2, len(means))
    if covariate.isna().all():
        x = spread
        axis.set(xticks=[], xlim=(-0.6, 0.6), xlabel="Participants")
    elif " minus " in tested and covariate.isin([0, 1]).all():
        x = 1 - covariate.to_numpy() + spread
        axis.set_xticks([0, 1], tested.split(" minus ", 1))
        axis.set_xlim(-0.6, 1.6)
    else:
        x = covariate.to_numpy()
        axis.set_xlabel(tested)
    axis.axhline(0, color=GREY, linewidth=0.5)
    axis.plot(x, means["mean"], "o", color=COLORS[0], alpha=0.75, markeredgewidth=0)


def region_figure(means: pd.DataFrame, tests: pd.DataFrame, tested: str) -> Figure:
    """A panel per region."""
    columns = min(len(tests), 4)
    figure, axes = panels(math.ceil(len(tests) / columns), columns, width=DOUBLE * max(columns, 1.3) / 4, height=1.9)
    for axis in axes.flat[len(tests) :]:
        axis.remove()
    for axis, row in zip(axes.flat, tests.itertuples(), strict=False):
        if not row.voxels:
            axis.set_axis_off()
            verdict = "no voxel with data"
        else:
            draw_means(axis, means[means["region"] == row.region], tested)
            verdict = "circular: not tested" if row.circular else f"t({row.df:g}) = {row.t:.2f}, {p_value(row.p)}"
        axis.set_title(f"{row.region}\n{verdict}")
    for axis in axes[:, 0]:
        axis.set_ylabel("Mean of the map")
    return figure
