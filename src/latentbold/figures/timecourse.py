"""The time-course test, after Figure 2 of Zhang et al. (2020)."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, GREY, panels

MAX_POINTS = 4000
VERDICTS = {"prediction error": (COLORS[2], "o"), "outcome only": (COLORS[4], "s"), "inconclusive": (GREY, "x")}


def time_course_figure(
    verdict: pd.DataFrame, course: pd.DataFrame, windows: pd.DataFrame, trials: pd.DataFrame
) -> Figure:
    """The prediction error against R and V, their effects over time, and the verdict in other windows."""
    figure, axes = panels(2, 2)
    result, points = verdict.iloc[0], trials.iloc[:: len(trials) // MAX_POINTS + 1]
    for column, (name, label) in enumerate({"observed": "Observed (R)", "expected": "Expected (V)"}.items()):
        color, own = COLORS[column], course[course["regressor"] == name]
        axes[0, column].plot(points[name], points["error"], ".", color=color, alpha=0.2, rasterized=True)
        axes[0, column].set(xlabel=label, ylabel="Prediction error (R − V)")
        axes[0, column].set_title(f"Mean r within participants = {result[f'r_{name}_error']:.2f}")
        axes[1, 0].plot(own["lag"], own["mean"], color=color, label=label)
        axes[1, 0].fill_between(own["lag"], own["ci_low"], own["ci_high"], color=color, alpha=0.2, linewidth=0)
    axes[1, 0].axvspan(result["start"], result["end"], color=GREY, alpha=0.12, linewidth=0)
    axes[1, 0].axhline(0, color=GREY, linewidth=0.6)
    axes[1, 0].set(xlabel="Seconds after the outcome", ylabel="Standardised effect with 95% CI")
    axes[1, 0].set_title(f"Verdict: {result['verdict']}" + " (circular)" * bool(result.get("circular")))
    axes[1, 0].legend()
    _windows(axes[1, 1], windows, result)
    return figure


def _windows(axes: Axes, windows: pd.DataFrame, chosen: pd.Series) -> None:
    centre, width = (windows["start"] + windows["end"]) / 2, (windows["end"] - windows["start"]).round(6)
    for name, (color, marker) in VERDICTS.items():
        own = windows["verdict"] == name
        axes.plot(centre[own], width[own], marker, color=color, markersize=5, label=name)
    place = (chosen["start"] + chosen["end"]) / 2, chosen["end"] - chosen["start"]
    axes.plot(*place, "o", color="black", markerfacecolor="none", markersize=10)
    axes.set(xlabel="Centre of the window (s)", ylabel="Width of the window (s)", yticks=width.unique())
    axes.set(ylim=(0.5 * width.min(), 1.35 * width.max()), title="The verdict in other windows")
    axes.legend(loc="upper center", ncols=3, columnspacing=0.8, handletextpad=0)
