"""What a learner's parameters do, after Figure 1 of Zhang et al. (2020)."""

from collections.abc import Mapping

import pandas as pd
from matplotlib import colormaps
from matplotlib.colors import ListedColormap

from latentbold.render.marks import Look, color_bar, dots
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import MARKERS, Style

STAR: Look = {"marker": "*", "color": "#F0E442", "markeredgecolor": "black", "markersize": 10, "linestyle": ""}


def accuracy(sheet: Sheet, grids: Mapping[str, pd.DataFrame], shown: Mapping[str, pd.DataFrame]) -> None:
    """Each grid with its optimum, and the participants of the fits in `shown`."""
    style, axes = sheet.style, sheet.grid(len(grids), 23, 13 if len(grids) > 1 else 22)
    # Light greys leave the colours to the participants.
    shades = ListedColormap(colormaps["gray"](range(110, 256))) if shown else "viridis"
    for ax, (name, grid) in zip(axes, grids.items(), strict=True):
        surface = grid.pivot(index="tau", columns="alpha", values="smoothed")
        filled = ax.contourf(surface.columns, surface.index, surface, levels=10, cmap=shades)
        color_bar(ax, filled, "P(best option)", format="%.2f", ticks=list(filled.levels)[::2])
        best = grid[grid["optimum"]]
        ax.plot(best["alpha"], best["tau"], clip_on=False, zorder=5, in_layout=False, **STAR)
        ax.key("Optimum", **STAR)
        ax.set(xlabel=style.label("alpha", "Learning rate α"), ylabel=style.label("tau", "Inverse temperature τ"))
        ax.set_title(style.label(name), pad=8)
        ax.record("grid", grid, "alpha tau smoothed optimum")
        if name in shown:
            sheet.mark_unconverged(shown[name], f"the fit whose participants are shown in {style.label(name)}")
            _participants(ax, style, shown[name].fillna({"level": "", "group": ""}))
    sheet.legend(*axes)


def _participants(ax: Panel, style: Style, subjects: pd.DataFrame) -> None:
    alpha, tau = (subjects[subjects["parameter"] == name].rename(columns={"mean": name}) for name in ("alpha", "tau"))
    pairs = alpha.merge(tau, on=["subject", "group"], suffixes=("", "_of_tau"))
    same = pairs["level"] == pairs["level_of_tau"]
    pairs = pairs[same] if same.any() else pairs
    pairs = pairs.assign(level=pairs["level"].where(pairs["level"] != "", pairs["level_of_tau"]))
    by, levels = "group" if pairs["group"].nunique() > 1 else "level", list(pairs["level"].unique())
    colors = style.colors(pairs[by])
    ax.autoscale(False)
    for (group, level), rows in pairs.groupby(["group", "level"], sort=False):
        color, marker = colors[rows[by].iloc[0]], MARKERS[levels.index(level) % len(MARKERS)]
        dots(ax, rows["alpha"], rows["tau"], color, len(pairs), marker=marker, alpha=0.9)
        label = ", ".join(style.label(key) for key in (group, level) if key) or "Participant"
        ax.key(label, color=color, marker=marker, markeredgewidth=0, linestyle="")
    ax.record("participant", pairs, "subject group level alpha tau converged")


def learning_curves(sheet: Sheet, curves: pd.DataFrame) -> None:
    """Value by trial and the weights of past outcomes for several rates; choice for several inverse temperatures."""
    labels = {
        "value": ("Trial", "Value, at 75% reward", "α", "viridis"),
        "weight": ("Trials back", "Weight of an outcome", "α", "viridis"),
        "choice": ("Difference in value", "Probability of choice", "τ", "magma"),
    }
    axes = sheet.row(1, 1, 1, height=14)
    for ax, (curve, (x, y, symbol, shades)) in zip(axes, labels.items(), strict=True):
        own = curves[curves["curve"] == curve]
        for index, (value, rows) in enumerate(own.groupby("value")):
            color = colormaps[shades](0.85 * (1 - index / max(own["value"].nunique() - 1, 1)))
            ax.key(f"{symbol} = {value:g}", ax.plot(rows["x"], rows["y"], color=color)[0])
        ax.set(xlabel=x, ylabel=y)
        ax.record(curve, own, "value x y")
    sheet.legend(*axes[:2])
    sheet.legend(axes[2])
