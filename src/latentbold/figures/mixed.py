"""A mixed model's means and effects."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, GREY, panels


def mixed_figure(means: pd.DataFrame, estimates: pd.DataFrame, slopes: pd.DataFrame, fit: pd.DataFrame) -> Figure:
    """Observed and fitted means, beside the fixed effects and the slopes within levels."""
    logistic, outcome = fit["family"][0] == "binomial", str(fit["outcome"][0])
    effects = estimates[(estimates["term"] != "(Intercept)") | (len(estimates) == 1)]
    figure, ((left, right),) = panels(1, 2, height=max(2.3, 0.16 * (len(effects) + len(slopes))))
    _means(left, means)
    left.set_ylabel(f"P({outcome} = {fit['success'][0]})" if logistic else outcome)

    labels = [*effects["term"], *(f"{row.term} slope in {row.level}" for row in slopes.itertuples())]
    for table, first, color in ((effects, 0, "black"), (slopes, len(effects), COLORS[2])):
        rows = first + np.arange(len(table))
        right.hlines(rows, table["ci_low"], table["ci_high"], color=color)
        right.plot(table["estimate"], rows, "o", color=color)
    right.axvline(0, color=GREY, linewidth=0.6)
    right.set_yticks(range(len(labels)), labels)
    right.set(ylim=(len(labels) - 0.5, -0.5), xlabel=f"{'Log odds' if logistic else 'Estimate'} with 95% CI")
    right.set_title(f"Fixed effects ({fit['coding'][0]} coding)")
    return figure


def _means(axes: Axes, means: pd.DataFrame) -> None:
    levels, ticks = means.groupby("level", sort=False), list(means["x"].unique())
    for position, (level, own) in enumerate(levels):
        color, x = COLORS[position % len(COLORS)], own["x"]
        if means["continuous"][0]:
            axes.fill_between(x, own["ci_low"], own["ci_high"], color=color, alpha=0.15, linewidth=0)
            axes.plot(x, own["fitted"], color=color, label=level)
        else:
            x = x.map(ticks.index) + 0.4 * ((position + 0.5) / len(levels) - 0.5)
            axes.vlines(x, own["ci_low"], own["ci_high"], color=color)
            axes.plot(x, own["fitted"], "_", color=color, markersize=8, label=level)
            axes.set_xticks(range(len(ticks)), list(map(str, ticks)))
        axes.plot(x, own["observed"], "o", color=color, markerfacecolor="white")
    if 1 < len(levels) <= len(COLORS):
        axes.legend(title=means["factor"][0])
    axes.set(xlabel=means["predictor"][0], title="Observed (circles) and fitted means")
