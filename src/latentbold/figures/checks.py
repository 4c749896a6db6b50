"""Predictive checks and recovery."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from latentbold.figures.style import COLORS, GREY, panels, wrapped, wrapped_panels
from latentbold.results import quantity_name

SCHEMES = {"static": "", "one_step": "One step ahead\n", "replay": "Full replay\n"}
MOST_POINTS = 2000


def _identity(ax: Axes) -> None:
    low, high = min(ax.get_xlim()[0], ax.get_ylim()[0]), max(ax.get_xlim()[1], ax.get_ylim()[1])
    ax.plot([low, high], [low, high], color=GREY, lw=0.6, ls="--", zorder=0)
    ax.set(xlim=(low, high), ylim=(low, high))


def validation_figure(summary: pd.DataFrame, points: pd.DataFrame) -> Figure:
    """Observed against predicted, with 95% HDIs: by trial, by participant and overall."""
    schemes, measure = summary["scheme"].unique(), wrapped(summary["measure"].iloc[0].capitalize(), 30)
    figure, axes = panels(len(schemes), 3)
    for (trial, subject, overall), scheme in zip(axes, schemes, strict=True):
        own = dict(list(points[points["scheme"] == scheme].groupby("level")))
        scores, title = summary[summary["scheme"] == scheme].set_index("level"), SCHEMES[scheme]
        rows, x = own["trial"], own["trial"]["label"].astype(float)
        trial.fill_between(x, rows["hdi_low"], rows["hdi_high"], alpha=0.25, lw=0, label="predicted")
        trial.plot(x, rows["mean"], lw=0.8)
        trial.plot(x, rows["observed"], "o", color="black", ms=1.8, label="observed")
        trial.set(xlabel="Trial", ylabel=measure, title=f"{title}By trial: r = {scores['r']['trial']:.2f}")
        trial.xaxis.set_major_locator(MaxNLocator(5, integer=True))

        rows = own["subject"]
        subject.vlines(rows["observed"], rows["hdi_low"], rows["hdi_high"], lw=0.6, alpha=0.5)
        subject.plot(rows["observed"], rows["mean"], "o", ms=2)
        subject.set(
            xlabel="Observed", ylabel="Predicted", title=f"{title}By participant: r = {scores['r']['subject']:.3f}"
        )
        _identity(subject)

        overall.hist(own["replicate"]["mean"], bins=20, alpha=0.5)
        overall.axvline(own["overall"]["observed"].iloc[0], color="black")
        overall.set(
            xlabel=measure, ylabel="Replicates", title=f"{title}Overall: p = {scores['bayes_p']['overall']:.2f}"
        )
        overall.xaxis.set_major_locator(MaxNLocator(4))
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    return figure


def matrix(ax: Axes, values: pd.DataFrame, low: float, colors: str) -> None:
    """A labelled square of numbers between `low` and 1."""
    ax.imshow(values, vmin=low, vmax=1, cmap=colors, aspect="auto")
    for (row, column), value in np.ndenumerate(values.to_numpy(float)) if len(values) <= 8 else ():
        text = "" if np.isnan(value) else f"{value:.2f}"
        ax.text(column, row, text, ha="center", va="center", size=6, color="white" if abs(value) > 0.6 else "black")
    ax.set_xticks(
        range(values.shape[1]), [wrapped(x) for x in values.columns], rotation=45, ha="right", rotation_mode="anchor"
    )
    ax.set_yticks(range(len(values)), [wrapped(x) for x in values.index])


def recovery_figure(
    parameters: pd.DataFrame, differences: pd.DataFrame, simulations: pd.DataFrame, trade_offs: pd.DataFrame
) -> Figure:
    """Estimate against truth for each quantity, and the correlations of their errors."""
    summary = pd.concat([parameters, differences]).fillna({"level": ""})
    simulations = simulations[simulations["converged"]].fillna({"level": ""})
    figure, axes = wrapped_panels(len(summary) + 1, 3, height=2.2)
    for ax, row in zip(axes, summary.itertuples(), strict=False):
        own = simulations[(simulations["parameter"] == row.parameter) & (simulations["level"] == row.level)]
        ax.plot(own["truth"][:MOST_POINTS], own["mean"][:MOST_POINTS], "o", ms=1.5, alpha=0.35, mew=0)
        name = wrapped(quantity_name(row.parameter, row.level or None), 32)
        ax.set(xlabel="True value", ylabel="Estimate", title=f"{name}\nr = {row.mean_r:.2f} (SD {row.sd_r:.2f})")
        _identity(ax)
    order = trade_offs["first"].unique()
    matrix(axes[-1], trade_offs.pivot(index="first", columns="second", values="r").loc[order, order], -1, "RdBu_r")
    axes[-1].set_title("Correlation of errors")
    return figure


def pooling_figure(pooling: pd.DataFrame) -> Figure:
    """The error of participants' estimates under each way of pooling."""
    quantities = list(pooling[pooling["kind"] == "estimate"].groupby(["parameter", "level"], dropna=False, sort=False))
    figure, axes = wrapped_panels(len(quantities), 3)
    for ax, (key, rows) in zip(axes, quantities, strict=True):
        bars = ax.bar(rows["pooling"], rows["rmse"], color=COLORS[:3], width=0.7)
        ax.bar_label(bars, ["", *(f"saves {share:.0%}" for share in rows["error_saved"].iloc[1:])], size=6)
        ax.set(title=wrapped(quantity_name(*key), 32), ylabel="Root mean squared error")
        ax.margins(y=0.12)
    return figure
