"""Correlations and mediations across participants."""

from textwrap import fill

import pandas as pd
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, DOUBLE, GREY, panels
from latentbold.report.section import p_value

SCATTERS = 3
MAX_ROWS = 40


def correlations_figure(correlations: pd.DataFrame, values: pd.DataFrame) -> Figure:
    """The correlations with their intervals, and below them the participants behind the strongest."""
    shown = correlations.nsmallest(MAX_ROWS, "p").sort_index()
    upper = 0.7 + 0.15 * len(shown)
    figure = Figure(figsize=(DOUBLE, upper + 2.2), layout="constrained")
    grid = figure.add_gridspec(2, height_ratios=[upper, 2.2])
    top, bottom = figure.add_subfigure(grid[0]), figure.add_subfigure(grid[1])
    axes, rows = top.subplots(), range(len(shown))
    colors = [COLORS[1] if p < 0.05 else GREY for p in shown["p_holm"]]
    axes.hlines(rows, shown["ci_low"], shown["ci_high"], color=colors)
    axes.scatter(shown["r"], rows, color=colors)
    axes.axvline(0, color=GREY, linewidth=0.6)
    axes.set_yticks(rows, [f"{row.variable}  with  {row.trait}" for row in shown.itertuples()])
    axes.set(xlim=(-1, 1), ylim=(len(shown) - 0.5, -0.5), title="Orange: p < .05 after correction")
    axes.set_xlabel(f"{shown['method'].iloc[0].capitalize()} correlation with uncorrected 95% CI")

    strongest = correlations.nsmallest(SCATTERS, "p")
    for axes, row in zip(bottom.subplots(1, len(strongest), squeeze=False)[0], strongest.itertuples(), strict=True):
        axes.plot(values[row.trait], values[row.variable], "o", alpha=0.7, markeredgewidth=0)
        axes.set(xlabel=fill(row.trait, 30), ylabel=fill(row.variable, 30), box_aspect=1)
        axes.set_title(f"r = {row.r:.2f}, corrected {p_value(row.p_holm)}")
    return figure


def mediation_figure(mediation: pd.DataFrame) -> Figure:
    """The path diagram, with each effect's estimate and bootstrap interval."""
    figure, ((axes,),) = panels(width=4.5, height=2.2)
    places = {"predictor": (0.1, 0.15), "mediator": (0.5, 0.9), "outcome": (0.9, 0.15)}
    frame = {"boxstyle": "round,pad=0.6", "facecolor": "white", "edgecolor": COLORS[0]}
    boxes = {
        role: axes.text(*place, fill(str(mediation[role][0]), 24), ha="center", va="center", bbox=frame)
        for role, place in places.items()
    }
    for start, end in (("predictor", "mediator"), ("mediator", "outcome"), ("predictor", "outcome")):
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        axes.annotate("", places[end], places[start], arrowprops={"arrowstyle": "-|>", "color": GREY, **ends}, zorder=4)
    labels = {"a": (0.16, 0.6), "b": (0.84, 0.6), "indirect": (0.5, 0.48), "direct": (0.5, 0.23), "total": (0.5, 0.06)}
    for row in mediation.itertuples():
        text = f"{row.effect} = {row.estimate:.3g}\n[{row.ci_low:.3g}, {row.ci_high:.3g}]"
        weight = "bold" if row.effect == "indirect" else "normal"
        axes.text(*labels[row.effect], text, ha="center", va="center", weight=weight)
    axes.set_axis_off()
    return figure
