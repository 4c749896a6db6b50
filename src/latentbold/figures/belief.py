"""Model recovery, the priors' influence, and planning."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from latentbold.figures.checks import matrix
from latentbold.figures.style import COLORS, GREY, panels, wrapped, wrapped_panels
from latentbold.results import quantity_name

TARGET_POWER = 0.8


def confusion_figure(confusion: pd.DataFrame) -> Figure:
    """The confusion matrix and its inverse."""
    names = confusion["simulated"].unique()
    figure, axes = panels(1, 2, height=2 + 0.12 * len(names))
    titles = {"share": "P(wins | made the data)", "inverse": "P(made the data | wins)"}
    for ax, (column, title) in zip(axes[0], titles.items(), strict=True):
        matrix(ax, confusion.pivot(index="simulated", columns="fitted", values=column).loc[names, names], 0, "Blues")
        ax.set(title=title, xlabel="Winning model", ylabel="Model that made the data")
    return figure


def sensitivity_figure(group: pd.DataFrame) -> Figure:
    """Each group-level estimate and difference, with its 95% HDI, under each preset."""
    quantities = list(group.groupby(["parameter", "level", "group"], dropna=False, sort=False))
    figure, axes = wrapped_panels(len(quantities), 3, height=1.3, sharey=True)
    for ax, ((parameter, level, label), rows) in zip(axes, quantities, strict=True):
        colors = COLORS[: len(rows)]
        ax.hlines(rows["priors"], rows["hdi_low"], rows["hdi_high"], colors=colors)
        ax.scatter(rows["mean"], rows["priors"], color=colors, s=12)
        if rows["kind"].iloc[0] == "difference":
            ax.axvline(0, color=GREY, lw=0.6, ls="--")
        name = quantity_name(parameter, level) + ("" if pd.isna(label) else f", {label}")
        ax.set(xlabel=wrapped(name, 32), ylim=(len(rows) - 0.5, -0.5))
    return figure


def prior_predictive_figure(predictions: pd.DataFrame) -> Figure:
    """What each preset expects of a participant's mean response and parameters."""
    quantities = list(predictions.groupby("quantity", sort=False))
    presets = [name for name in predictions["priors"].unique() if name != "observed"]
    figure, axes = wrapped_panels(len(quantities), 4)
    for ax, (quantity, own) in zip(axes, quantities, strict=True):
        for source, rows in own.groupby("priors", sort=False):
            edges, seen = [*rows["low"], rows["high"].iloc[-1]], source == "observed"
            ax.stairs(
                rows["share"], edges, fill=seen, color="0.8" if seen else COLORS[presets.index(source)], label=source
            )
        ax.set(xlabel=wrapped(quantity, 24), ylabel="Share of participants")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure


def planning_figure(power: pd.DataFrame, recovery: pd.DataFrame) -> Figure:
    """Power with its 95% interval, then recovery, against participants; a line for each number of trials."""
    differences = list(power.groupby(["parameter", "level", "group"], dropna=False, sort=False))
    recovered = list(recovery.groupby(["parameter", "level"], dropna=False, sort=False))
    figure, axes = wrapped_panels(len(differences) + len(recovered), 3)
    for ax, (key, own) in zip(axes, differences + recovered, strict=True):
        is_power = "power" in own
        for (runs, trials), rows in own.groupby(["runs", "trials"]):
            label = f"{trials} trials in {runs} run(s)"
            [line] = ax.plot(rows["participants"], rows["power" if is_power else "mean_r"], "o-", label=label)
            if is_power:
                ax.vlines(rows["participants"], rows["low"], rows["high"], color=line.get_color(), lw=0.6)
        if is_power:
            ax.axhline(TARGET_POWER, color=GREY, lw=0.6, ls="--")
        name = ", ".join([quantity_name(*key[:2]), *(label for label in key[2:] if pd.notna(label))])
        ax.set(title=wrapped(name, 32), xlabel="Participants", ylabel="Power" if is_power else "Recovery (r)")
        ax.set(ylim=(min(-0.03, ax.get_ylim()[0]), 1.03), xticks=np.unique(own["participants"]))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
