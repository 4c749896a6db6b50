"""Each participant's decoding score, per region and level."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, GREY, wrapped, wrapped_panels
from latentbold.report.decoding import SCORE_NAMES
from latentbold.report.section import p_value


def decoding_figure(scores: pd.DataFrame, tests: pd.DataFrame, score: str) -> Figure:
    """A panel per region. A line joins one participant's levels; black marks the mean and its standard error."""
    figure, axes = wrapped_panels(scores["region"].nunique(), height=2.2)
    for axis, (region, own) in zip(axes, scores.groupby("region", sort=False), strict=True):
        levels = list(own["level"].unique())
        values = own.pivot(index="level", columns="subject", values="score").loc[levels].to_numpy(float)
        x = np.arange(len(levels))[:, None] + np.linspace(-0.15, 0.15, values.shape[1] + 2)[1:-1]
        axis.axhline(0, color=GREY, linewidth=0.5)
        axis.plot(x, values, color=GREY, linewidth=0.3, alpha=0.5)
        ticks = []
        for index, row in enumerate(tests[(tests["region"] == region) & tests["level"].isin(levels)].itertuples()):
            axis.plot(x[index], values[index], "o", color=COLORS[index % 6], alpha=0.75, markeredgewidth=0)
            axis.errorbar(index + 0.28, row.score, row.se, fmt="s", color="black")
            verdict = "circular" if row.circular else "not tested" if pd.isna(row.p) else p_value(row.p)
            ticks.append(f"{wrapped(row.level, 14)}\n{verdict}")
        axis.set_xticks(range(len(levels)), ticks)
        axis.set(xlim=(-0.5, len(levels) - 0.5), ylabel=SCORE_NAMES[score])
        axis.set_title("Mean of the searchlight map" if region == "brain" else wrapped(region, 28))
    return figure
