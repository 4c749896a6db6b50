"""What a learner's parameters do: accuracy over both, and each on its own."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, panels, wrapped, wrapped_panels

MARKERS = "osD^vP"


def accuracy_figure(grids: Mapping[str, pd.DataFrame], shown: Mapping[str, pd.DataFrame]) -> Figure:
    """Each grid with its optimum, and the participants of the fits in `shown`."""
    figure, axes = wrapped_panels(len(grids), 3, height=2.1 if len(grids) > 1 else 2.8)
    for ax, (name, grid) in zip(axes, grids.items(), strict=True):
        surface = grid.pivot(index="tau", columns="alpha", values="smoothed")
        filled = ax.contourf(surface.columns, surface.index, surface, levels=10, cmap="Greys_r")
        figure.colorbar(filled, label="Accuracy", format="%.2f")
        best = grid[grid["optimum"]]
        ax.plot(best["alpha"], best["tau"], "*", color=COLORS[7], mec="black", ms=10, clip_on=False, zorder=5)
        ax.set(xlabel="Learning rate α", ylabel="Inverse temperature τ", title=wrapped(name, 28))
        if name in shown:
            _participants(ax, shown[name])
    legends = {label: handle for ax in axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)}
    if legends:
        figure.legend(legends.values(), legends, loc="outside lower center", ncols=3)
    return figure


def _participants(ax: Axes, subjects: pd.DataFrame) -> None:
    subjects = subjects.fillna({"level": "", "group": ""})
    alpha, tau = (subjects[subjects["parameter"] == name] for name in ("alpha", "tau"))
    pairs = alpha.merge(tau, on=["subject", "group"], suffixes=("_alpha", "_tau"))
    same = pairs["level_alpha"] == pairs["level_tau"]
    pairs = pairs[same] if same.any() else pairs
    groups = list(pairs["group"].unique())
    for keys, rows in pairs.groupby(["group", "level_alpha", "level_tau"], sort=False):
        level = list(pairs["level_alpha"].unique()).index(keys[1])
        color = COLORS[(groups.index(keys[0]) if len(groups) > 1 else level) % len(COLORS)]
        label = ", ".join(dict.fromkeys(filter(None, keys))) or "participants"
        style: dict[str, Any] = {
            "color": color,
            "marker": MARKERS[level % len(MARKERS)],
            "ls": "",
            "mew": 0.2,
            "mec": "white",
        }
        ax.plot(rows["mean_alpha"], rows["mean_tau"], ms=2.6, label=label, scalex=False, scaley=False, **style)


def curves_figure(curves: pd.DataFrame) -> Figure:
    """Value by trial and the weights of past outcomes for several rates; choice for several inverse temperatures."""
    labels = {
        "value": ("Trial", "Value, at 75% reward", "α"),
        "weight": ("Trials back", "Weight of an outcome", "α"),
        "choice": ("Difference in value", "Probability of choice", "τ"),
    }
    figure, axes = panels(1, 3)
    for ax, (curve, (x, y, symbol)) in zip(axes[0], labels.items(), strict=True):
        for value, rows in curves[curves["curve"] == curve].groupby("value"):
            ax.plot(rows["x"], rows["y"], label=f"{symbol} = {value:g}", lw=1)
        ax.set(xlabel=x, ylabel=y)
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    return figure
