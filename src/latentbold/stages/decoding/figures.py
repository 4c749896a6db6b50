"""Each participant's decoding score, per region and level."""

import pandas as pd

from latentbold.render.marks import DOT, GUIDE, dots, jitter, links
from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY
from latentbold.render.wording import p_value
from latentbold.stages.decoding.score_names import SCORE_NAMES


def decoding(sheet: Sheet, scores: pd.DataFrame, tests: pd.DataFrame, score: str) -> None:
    """A panel per region. A line joins one participant's levels."""
    style, regions = sheet.style, list(scores.groupby("region", sort=False))
    levels = list(scores["level"].unique())
    colors, axes = style.colors(levels), sheet.grid(len(regions), min(8 + 8 * len(levels), 70), 15)
    for ax, (region, own) in zip(axes, regions, strict=True):
        x = own["level"].map(levels.index) + 0.14 * jitter(own["subject"]) - 0.07
        links(ax, own["subject"], x, own["score"])
        means = tests[tests["region"] == region].set_index("level").loc[levels].reset_index()
        ticks = []
        for index, row in enumerate(means.itertuples()):
            people = own["level"] == row.level
            dots(ax, x[people], own["score"][people], colors[row.level])
            ax.errorbar(index + 0.23, row.score, row.se, fmt="D", color="black", markerfacecolor=colors[row.level])
            verdict = "circular" if row.circular else "not tested" if pd.isna(row.p) else p_value(row.p)
            ticks.append(f"{style.label(row.level)}\n{verdict}")
        ax.name_columns(ticks)
        ax.set_ylabel(f"Decoding score ({SCORE_NAMES[score]})")
        title = "Mean of the searchlight map" if region == "brain" else style.label(region)
        contrasts = tests[(tests["region"] == region) & ~tests["level"].isin(levels)].dropna(subset="p")
        if len(levels) == 2 and len(contrasts):
            title += f"\nDifference: {p_value(contrasts['p'].iloc[0])}"
            ax.record("difference", contrasts, "region level score se p")
        ax.set_title(title)
        ax.key("Participant", color=GREY, **DOT)
        ax.key("Mean ± SE", color="black", marker="D", markerfacecolor="white")
        ax.key("Chance", ax.axhline(0, **GUIDE))
        ax.record("participant", own, "region level subject score")
        ax.record("mean", means, "region level score se p")
    sheet.legend(*axes)
    sheet.notes.append("Under each level, its test against chance. p is two-sided and uncorrected.")
