"""The ranking, and a model's parameters by level and group."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from latentbold.figures.style import COLORS, GREY, panels, wrapped, wrapped_panels
from latentbold.report.models import DECISIVE


def ranking_figure(ranking: pd.DataFrame) -> Figure:
    """Each model's distance from the best, by trial and by participant."""
    order = ranking.loc[ranking["unit"] == "trial", "model"].tolist()
    figure, axes = panels(1, 2, height=1 + 0.22 * len(order), sharey=True)
    for ax, unit, title in zip(axes[0], ("trial", "subject"), ("a trial", "a participant"), strict=True):
        rows, y = ranking[ranking["unit"] == unit].set_index("model").loc[order], np.arange(len(order))
        ax.axvspan(0, DECISIVE, color="0.9", label=f"within {DECISIVE}")
        ax.errorbar(rows["looic_difference"], y - 0.12, xerr=rows["looic_difference_se"], fmt="o", label="LOOIC ± SE")
        ax.plot(rows["waic"] - rows["waic"].min(), y + 0.12, "s", color=COLORS[1], label="WAIC")
        ax.set(title=f"Leaving out {title}", xlabel="Difference from the best model (deviance)")
        labels = [wrapped(name) + ("" if fine else "\n(not converged)") for name, fine in rows["converged"].items()]
        ax.set_yticks(y, labels)
    axes[0, 0].set_ylim(len(order) - 0.5, -0.5)
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def parameters_figure(subjects: pd.DataFrame, group: pd.DataFrame) -> Figure:
    """Participants' posterior means, and each group's estimate with its 95% HDI."""
    subjects, group = (table.fillna({"level": "", "group": ""}) for table in (subjects, group))
    names, groups = subjects["parameter"].unique(), group.loc[group["kind"] == "estimate", "group"].unique()
    figure, axes = wrapped_panels(len(names), 3, height=2.2)
    for ax, name in zip(axes, names, strict=True):
        own = subjects[subjects["parameter"] == name]
        levels = own["level"].unique()
        for position, label in enumerate(groups):
            color, x = (
                COLORS[position % len(COLORS)],
                np.arange(len(levels)) + 0.6 * ((position + 0.5) / len(groups) - 0.5),
            )
            means = own[own["group"] == label].pivot(index="level", columns="subject", values="mean").loc[levels]
            jitter = np.linspace(-0.1, 0.1, means.shape[1]) / len(groups)
            faint = min(0.5, 12 / means.shape[1] + 0.08)
            ax.plot(x[:, None] + jitter, means, "o-", color=color if label else GREY, alpha=faint, lw=0.4, ms=2)
            estimate = group[(group["parameter"] == name) & (group["group"] == label)].set_index("level").loc[levels]
            ax.vlines(x, estimate["hdi_low"], estimate["hdi_high"], color="black", lw=1.5, zorder=3)
            ax.plot(x, estimate["mean"], "D", color=color, mec="black", ms=5, zorder=4, label=wrapped(label))
        ax.set_xticks(range(len(levels)), [wrapped(level, 12) for level in levels], rotation=45 * (len(levels) > 3))
        ax.set(ylabel=name, xlim=(-0.6, len(levels) - 0.4))
    if len(groups) > 1:
        figure.legend(
            axes[0].get_legend_handles_labels()[0], groups, loc="outside lower center", ncols=min(len(groups), 4)
        )
    return figure
