"""Predictive checks and recovery."""

import pandas as pd
from matplotlib.patches import Patch

from latentbold.render.marks import DOT, dots, identity, matrix, number
from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY, INK, Style, without_unit

SCHEMES = {"static": "", "one_step": "One step ahead\n", "replay": "Full replay\n"}
MOST_POINTS = 2000


def measure_label(style: Style, measure: str) -> str:
    """`mean choice` takes the label of `choice`."""
    return style.label(measure, style.label(measure.removeprefix("mean "), measure[:1].upper() + measure[1:]))


def validation(sheet: Sheet, summary: pd.DataFrame, points: pd.DataFrame) -> None:
    """Observed against predicted: by trial, by participant and overall, after Figure 3 of Zhang et al. (2020)."""
    measure, drawn = measure_label(sheet.style, summary["measure"].iloc[0]), "observed mean hdi_low hdi_high"
    for scheme, scores in summary.set_index("level").groupby("scheme", sort=False):
        trial, subject, overall = sheet.row(1.35, 1, 1, height=14)
        own, title = dict(list(points[points["scheme"] == scheme].groupby("level"))), SCHEMES[scheme]
        rows = own["trial"].assign(trial=lambda table: table["label"].astype(float))
        trial.fill_between(rows["trial"], rows["hdi_low"], rows["hdi_high"], color=INK, alpha=0.2, linewidth=0)
        trial.plot(rows["trial"], rows["mean"], color=INK, linewidth=0.7)
        dots(trial, rows["trial"], rows["observed"], "black", 3 * len(rows), alpha=1)
        trial.set(xlabel="Trial", ylabel=measure, title=f"{title}By trial: r = {number(scores['r']['trial'])}")
        trial.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
        trial.key("Observed", color="black", **DOT)
        trial.key("Predicted", color=INK)
        trial.key("95% HDI of the prediction", Patch(color=INK, alpha=0.2, linewidth=0))
        trial.record("trial", rows, f"scheme trial {drawn}")

        rows = own["subject"].rename(columns={"label": "subject"})
        subject.vlines(rows["observed"], rows["hdi_low"], rows["hdi_high"], color=INK, alpha=0.25, linewidth=0.8)
        dots(subject, rows["observed"], rows["mean"], crowd=3 * len(rows))
        unit = measure.removeprefix(without_unit(measure))
        subject.set(xlabel=f"Observed mean{unit}", ylabel=f"Predicted mean{unit}")
        subject.set_title(f"{title}By participant: r = {number(scores['r']['subject'], '.3f')}")
        identity(subject)
        subject.record("participant", rows, f"scheme subject {drawn}")

        overall.hist(own["replicate"]["mean"], bins=20, color=INK, alpha=0.35, histtype="stepfilled", linewidth=0)
        overall.axvline(own["overall"]["observed"].iloc[0], color="black")
        overall.set(xlabel=measure, ylabel="Replicates")
        overall.set_title(f"{title}Overall: Bayesian p = {number(scores['bayes_p']['overall'])}")
        overall.record("replicate", own["replicate"], "scheme mean")
        overall.record("overall", own["overall"], "scheme observed")
    sheet.legend(*sheet.panels)


def recovery(
    sheet: Sheet,
    parameters: pd.DataFrame,
    differences: pd.DataFrame,
    simulations: pd.DataFrame,
    trade_offs: pd.DataFrame,
) -> None:
    """Estimate against truth for each quantity, and the correlations of their errors."""
    style, summary = sheet.style, pd.concat([parameters, differences]).fillna({"level": ""})
    simulations = simulations[simulations["converged"]].fillna({"level": ""})
    order = trade_offs["first"].unique()
    names = [without_unit(style.term(name)) for name in order]
    beside = len(order) <= 5 and max(map(len, names)) <= 24
    axes = sheet.grid(len(summary) + beside, height=14)
    for ax, row in zip(axes, summary.itertuples(), strict=False):
        own = simulations[(simulations["parameter"] == row.parameter) & (simulations["level"] == row.level)]
        if len(own) > MOST_POINTS:
            own, sheet.notes = own[:MOST_POINTS], [f"Panels show the first {MOST_POINTS} points; r uses all."]
        levels = parameters.loc[parameters["parameter"] == row.parameter, "level"].dropna()
        dots(ax, own["truth"], own["mean"], style.colors(levels).get(row.level, INK))
        ax.set(xlabel="True value", ylabel="Estimate")
        ax.set_title(f"{style.quantity(row.parameter, row.level)}\nr = {number(row.mean_r)} (SD {number(row.sd_r)})")
        identity(ax)
        ax.record("participant", own, "parameter level simulation subject truth mean")
    ax = axes[-1] if beside else sheet.row(1, height=14)[0]
    matrix(
        ax, trade_offs.pivot(index="first", columns="second", values="r").loc[order, order], names, -1, "RdBu_r", "r"
    )
    ax.set_title("Correlation of errors")
    ax.record("errors", trade_offs, "first second r")


def pooling(sheet: Sheet, pooling: pd.DataFrame) -> None:
    """The error of participants' estimates under each way of pooling."""
    quantities = list(pooling[pooling["kind"] == "estimate"].groupby(["parameter", "level"], dropna=False, sort=False))
    for ax, (key, rows) in zip(sheet.grid(len(quantities), 26, 14), quantities, strict=True):
        bars = ax.bar(range(len(rows)), rows["rmse"], color=[INK, GREY, GREY], width=0.6)
        ax.bar_label(bars, ["", *(number(share, ".0%") for share in rows["error_saved"].iloc[1:])], padding=1)
        ax.set(title=sheet.style.quantity(*key), ylabel="Root mean squared error")
        ax.name_columns(rows["pooling"])
        ax.margins(y=0.16)
        ax.record("error", rows, "parameter level pooling rmse error_saved")
    sheet.notes.append("Above each bar, the share of its error that the hierarchy saves.")
