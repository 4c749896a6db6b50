"""The ranking, and a model's parameters by level and group."""

import numpy as np
import pandas as pd

from latentbold.render.marks import DOT, GUIDE, dodge, dots, forest, jitter, links
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY, INK, PALE, Style
from latentbold.stages.models.findings import DECISIVE

BLANKS = {"level": "", "group": ""}


def ranking(sheet: Sheet, ranking: pd.DataFrame) -> None:
    """Each model's distance from the best, by trial and, where that estimate is valid, by participant."""
    order = ranking.loc[ranking["unit"] == "trial", "model"].tolist()
    titles = {"trial": "a trial"}
    if ranking.loc[ranking["unit"] == "subject", "reliable"].all():
        titles["subject"] = "a participant"
    height, y = max(5, 2 * len(order)), np.arange(len(order))
    axes = sheet.row(1, 1, height=height) if len(titles) > 1 else sheet.grid(1, height=height)
    for ax, (unit, title) in zip(axes, titles.items(), strict=True):
        rows = ranking[ranking["unit"] == unit].set_index("model").loc[order].reset_index()
        rows["waic_difference"] = rows["waic"] - rows["waic"].min()
        ax.errorbar(rows["looic_difference"], y - 0.15, xerr=rows["looic_difference_se"], fmt="o", color=INK)
        ax.plot(rows["waic_difference"], y + 0.15, "s", color=GREY, markerfacecolor="white")
        ax.key("LOOIC ± SE of the difference", color=INK, marker="o")
        ax.key("WAIC", color=GREY, marker="s", markerfacecolor="white", linestyle="")
        ax.key(f"Within {DECISIVE} of the best", ax.axvspan(0, DECISIVE, color=PALE, linewidth=0, zorder=0))
        ax.set(title=f"Leaving out {title}", xlabel="Difference from the best model (deviance)")
        ax.name_rows(sheet.style.label(row.model) + _standing(row) for _, row in rows.iterrows())
        ax.record(unit, rows, "model looic_difference looic_difference_se waic_difference converged reliable")
    sheet.legend(*axes)


def _standing(row: pd.Series) -> str:
    marks = {"winner": row["winner"], "not converged": not row["converged"], "high Pareto k": not row["reliable"]}
    shown = ", ".join(mark for mark, holds in marks.items() if holds)
    return f" ({shown})" if shown else ""


def parameters(sheet: Sheet, subjects: pd.DataFrame, group: pd.DataFrame) -> None:
    """Participants' posterior means beside each group's estimate, then the differences between levels and groups."""
    style, subjects, group = sheet.style, subjects.fillna(BLANKS), group.fillna(BLANKS)
    sheet.mark_unconverged(group, "this fit")
    estimates, differences = (group[group["kind"] == kind] for kind in ("estimate", "difference"))
    names, compared = subjects["parameter"].unique(), list(differences.groupby("parameter", sort=False))
    cells = subjects.groupby("parameter", sort=False)["level"].nunique() * subjects["group"].nunique()
    if len(names) == 1 and not compared:
        axes = sheet.grid(1, height=15)
    elif len(names) <= 4 and (cells + 2).sum() * 3 * sheet.em <= sheet.width:
        axes = sheet.row(*(cells + 2), height=15)
    else:
        axes = sheet.grid(len(names), min(9 + 4 * cells.max(), 70), 15)
    for ax, name in zip(axes, names, strict=True):
        _estimates(ax, style, subjects[subjects["parameter"] == name], estimates[estimates["parameter"] == name])
        ax.set_ylabel(style.term(name))
    sheet.legend(*axes)
    for ax, (name, rows) in zip(sheet.grid(len(compared), 34, 3) if compared else (), compared, strict=True):
        labels = [", ".join(style.contrast(x) for x in (row.level, row.group) if x) for row in rows.itertuples()]
        colors = style.colors(subjects["group"])
        forest(ax, labels, rows[["mean", "hdi_low", "hdi_high"]], [colors.get(x, INK) for x in rows["group"]])
        ax.axvline(0, **GUIDE)
        ax.set(title="Difference with 95% HDI", xlabel=style.term(name))
        ax.record("difference", rows, "parameter level group mean hdi_low hdi_high converged")


def _estimates(ax: Panel, style: Style, subjects: pd.DataFrame, estimates: pd.DataFrame) -> None:
    """Colour stands for the group, or without groups for the level."""
    levels = list(subjects["level"].unique())
    groups = list(dict.fromkeys([*estimates["group"], *subjects["group"]]))
    by = "group" if subjects["group"].nunique() > 1 else "level"
    colors, slot = style.colors(subjects[by]), 0.9 / len(groups)
    for index, label in enumerate(groups):
        shift = 0.9 * dodge(index, len(groups))
        own, estimate = subjects[subjects["group"] == label], estimates[estimates["group"] == label]
        x = own["level"].map(levels.index) + shift + slot * (0.16 * jitter(own["subject"]) - 0.08)
        links(ax, own["subject"], x, own["mean"])
        for key, rows in own.groupby(by):
            dots(ax, x[rows.index], rows["mean"], colors[key], own["subject"].nunique())
        x = estimate["level"].map(levels.index) + shift + 0.25 * slot
        ax.vlines(x, estimate["hdi_low"], estimate["hdi_high"], color="black", zorder=3)
        fill = [colors.get(key, INK) for key in estimate[by]]
        ax.scatter(x, estimate["mean"], s=18, c=fill, marker="D", edgecolors="black", linewidths=0.6, zorder=4)
        if by == "group" and label:
            ax.key(style.label(label), color=colors[label], **DOT)
    ax.key("Participant's posterior mean", color=GREY, **DOT)
    ax.key("Group estimate with 95% HDI", color="black", marker="D", markerfacecolor="white")
    ax.name_columns(map(style.label, levels))
    ax.tick_params("x", bottom=any(levels))
    ax.record("participant", subjects, "subject parameter level group mean converged")
    ax.record("group", estimates, "parameter level group mean hdi_low hdi_high converged")
