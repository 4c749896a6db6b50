"""A mixed model's means and effects."""

import re

import numpy as np
import pandas as pd
from matplotlib.patches import Patch

from latentbold.render.marks import DOT, GUIDE, dodge, dots, forest, jitter
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY, INK, MARKERS, PALE, Style, without_unit

# In a logistic model this is not the mean over participants, so it need not pass through the observed means.
FIT = "Fit for a typical participant, with 95% CI"
STAR = "\N{NO-BREAK SPACE}*"


def mixed(
    sheet: Sheet,
    means: pd.DataFrame,
    subjects: pd.DataFrame,
    estimates: pd.DataFrame,
    slopes: pd.DataFrame,
    fit: pd.DataFrame,
) -> None:
    """Participants', observed and fitted means, beside the fixed effects and the slopes within levels."""
    style, about = sheet.style, fit.iloc[0]
    logistic, outcome = about["family"] == "binomial", style.term(about["outcome"])
    left, right = sheet.row(1, 1, height=19)
    colors = _means(left, style, means, subjects)
    if about["counts"]:
        left.set_ylabel(f"Proportion of {without_unit(style.term(about['success']))}")
    else:
        left.set_ylabel(f"P({without_unit(outcome)} = {style.label(about['success'])})" if logistic else outcome)
    sheet.legend(left, right)

    effects = estimates[(estimates["term"] != "(Intercept)") | (len(estimates) == 1)]
    stars = np.where(effects["term_significant"], STAR, "")
    names = [without_unit(style.term(term)) + star for term, star in zip(effects["term"], stars, strict=True)]
    if effects["term_significant"].any():
        right.key("* The term's test has p < .05", linestyle="")
    for slope in slopes.itertuples():
        levels = re.findall(r"\[(.*?)\]", slope.level)
        names.append(", ".join([f"Slope of {without_unit(style.term(slope.term))}", *map(style.label, levels)]))
    of_level = {f"{means['factor'][0]}[{level}]": color for level, color in colors.items()}
    shades = ["black"] * len(effects) + [of_level.get(level, GREY) for level in slopes["level"]]
    interval = ["estimate", "ci_low", "ci_high"]
    forest(right, names, pd.DataFrame([*effects[interval].to_numpy(), *slopes[interval].to_numpy()]), shades)
    right.axvline(0, **GUIDE)
    right.set_xlabel(f"Effect on {'the log odds' if logistic else outcome}")
    title = "Fixed effects with 95% CI"
    if pd.notna(about["held"]):
        title += "\n(not averaged)"
    elif about[["over_levels", "at_mean"]].notna().any():
        title += "\n(average effects)"
    right.set_title(title)
    right.record("fixed effect", effects, "term estimate ci_low ci_high term_significant")
    right.record("slope", slopes, "term level estimate ci_low ci_high")


def _means(ax: Panel, style: Style, means: pd.DataFrame, subjects: pd.DataFrame) -> dict[str, str]:
    continuous, factor, predictor = means.loc[0, ["continuous", "factor", "predictor"]]
    if continuous:
        means, subjects = (table.astype({"x": float}) for table in (means, subjects))
    ticks, levels = list(means["x"].unique()), list(means["level"].unique())
    places = pd.Series(ticks if continuous else range(len(ticks)), ticks, dtype=float)
    gap = 0.8 * (min(np.median(np.diff(np.sort(ticks))), np.ptp(ticks) / 8) if continuous else 1)
    colors = style.colors(levels) if pd.notna(factor) else dict.fromkeys(levels, INK)
    for index, level in enumerate(levels):
        own, people = means[means["level"] == level], subjects[subjects["level"] == level]
        color, marker = colors[level], MARKERS[index % len(MARKERS)]
        shift = gap * dodge(index, len(levels))
        x = own["x"].map(places) + shift
        spread = people["x"].map(places) + shift + 0.36 * gap / len(levels) * jitter(people["subject"])
        dots(ax, spread, people["observed"], color, len(subjects), zorder=1.5)
        if continuous:
            ax.fill_between(x, own["ci_low"], own["ci_high"], color=color, alpha=0.18, linewidth=0)
            ax.plot(x, own["fitted"], color=color)
        else:
            ax.vlines(x, own["ci_low"], own["ci_high"], color="black")
            ax.plot(x, own["fitted"], "_", color="black", markersize=10, markeredgewidth=1.1)
        ax.plot(x, own["observed"], marker, color=color, markeredgecolor="black", markersize=4.5, zorder=3)
        if pd.notna(factor):
            ax.key(style.label(level), color=color, marker=marker, linestyle="-" if continuous else "")
    if len(subjects):
        ax.key("Participant", color=GREY, markersize=2.5, **DOT)
    ax.key("Observed mean", color="white", marker="o", markeredgecolor="black", markersize=4.5)
    if continuous:
        ax.key(FIT, Patch(color=PALE))
    else:
        ax.key(FIT, color="black", marker="+", markersize=7, markeredgewidth=1.1, linestyle="")
        ax.name_columns(map(style.label, ticks))
    ax.set_xlabel(style.term(predictor) if predictor else "")
    ax.record("participant", subjects, "subject level x observed")
    ax.record("mean", means, "level x observed fitted ci_low ci_high")
    return colors
