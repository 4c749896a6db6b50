"""Correlations and mediations across participants."""

import numpy as np
import pandas as pd

from latentbold.render.marks import GUIDE, dots, forest, number, significant
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY, INK, Style, without_unit
from latentbold.render.text import LINE, lines_in, wrapped
from latentbold.render.wording import p_value

SCATTERS = 3
MOST_ROWS = 40


def correlations(sheet: Sheet, correlations: pd.DataFrame, values: pd.DataFrame) -> None:
    """The correlations with their intervals, and below them the participants behind the strongest."""
    style, shown = sheet.style, correlations.nsmallest(MOST_ROWS, "p").sort_index()
    [ax] = sheet.row(1, height=3)
    names = [[without_unit(style.term(name)) for name in pair] for pair in shown[["variable", "trait"]].to_numpy()]
    colors = [INK if p < 0.05 else "0.65" for p in shown["p_holm"]]
    forest(ax, [" with ".join(pair) for pair in names], shown[["r", "ci_low", "ci_high"]], colors)
    ax.axvline(0, **GUIDE)
    ax.set(xlim=(-1, 1), xlabel=f"{shown['method'].iloc[0].capitalize()} correlation, with uncorrected 95% CI")
    ax.key("p < .05 after Holm's correction", color=INK, marker="o")
    ax.key("Not significant", color="0.65", marker="o")
    ax.record("correlation", shown, "variable trait n within_groups r ci_low ci_high p_holm")
    if shown["within_groups"].any():
        sheet.notes.append("Correlations of a model's estimates hold its groups constant.")
    sheet.legend(ax)
    if len(shown) < len(correlations):
        sheet.notes.append(f"The strongest {len(shown)} of {len(correlations)} correlations.")

    strongest = correlations.nsmallest(SCATTERS, "p")
    for ax, row in zip(sheet.row(*[1] * SCATTERS, filled=len(strongest)), strongest.itertuples(), strict=True):
        points = pd.DataFrame({"subject": values["subject"], "x": values[row.trait], "y": values[row.variable]})
        points = points.dropna().assign(variable=row.variable, trait=row.trait)
        points["fitted"] = row.intercept + row.slope * points["x"]
        dots(ax, points["x"], points["y"])
        ax.plot(*points.sort_values("x")[["x", "fitted"]].to_numpy()[[0, -1]].T, color="black", linewidth=0.8)
        ax.set(xlabel=style.term(row.trait), ylabel=style.term(row.variable))
        within = " within groups" if row.within_groups else ""
        ax.set_title(f"r = {number(row.r)}{within}, n = {row.n}\ncorrected {p_value(row.p_holm)}")
        ax.record("participant", points)


def mediation(sheet: Sheet, mediation: pd.DataFrame) -> None:
    """The path diagram, beside the effects on the outcome with their bootstrap intervals."""
    style, effects = sheet.style, mediation.set_index("effect")
    paths, sizes = sheet.row(1.6, 1, height=13)
    _paths(paths, style, effects)
    paths.record("path", mediation[mediation["effect"].isin(["a", "b", "direct"])], "effect estimate ci_low ci_high")
    names = {"indirect": "Indirect, a × b", "direct": "Direct, c′", "total": "Total, c"}
    rows = effects.loc[list(names)].reset_index()
    forest(sizes, list(names.values()), rows[["estimate", "ci_low", "ci_high"]], [INK, "black", "black"])
    sizes.axvline(0, **GUIDE)
    outcome, predictor = (style.term(mediation[role][0]) for role in ("outcome", "predictor"))
    sizes.set_xlabel(f"{outcome} per unit of {without_unit(predictor)}")
    sizes.record("effect", rows, "effect estimate ci_low ci_high")
    about = mediation.iloc[0]
    sheet.notes.append(f"95% percentile intervals from {about['samples']} bootstrap samples; n = {about['n']}.")


def _paths(ax: Panel, style: Style, effects: pd.DataFrame) -> None:
    """Drawn in points, so that the boxes stay apart however many lines their names take."""
    em, width = ax.em, ax.room - 3 * ax.em
    names = {role: style.term(effects[role].iloc[0]) for role in ("predictor", "mediator", "outcome")}
    names = {role: wrapped(name, (0.5 if role == "mediator" else 0.26) * width) for role, name in names.items()}
    half = {role: (LINE * lines_in(name) / 2 + 0.8) * em for role, name in names.items()}
    low = max(half["predictor"], half["outcome"], 1.6 * em)
    ax.height = 2 * low + 8 * em + 2 * half["mediator"]
    ax.proportion = ax.height / width
    places = {"predictor": (0.16, low), "mediator": (0.5, ax.height - half["mediator"]), "outcome": (0.84, low)}
    ax.set(xlim=(0, 1), ylim=(0, ax.height))
    ax.set_axis_off()
    frame = {"boxstyle": "round,pad=0.6", "facecolor": "white", "edgecolor": INK, "linewidth": 0.8}
    boxes = {role: ax.text(*xy, names[role], ha="center", va="center", bbox=frame) for role, xy in places.items()}
    short = max(len(significant(x)) for x in effects.loc["direct", ["ci_low", "ci_high"]]) * 1.3 * em < 0.3 * width
    middle = 2 * low + 4 * em
    slope = np.interp(middle - 2 * em, [low, places["mediator"][1]], [0.16, 0.5])
    for effect, symbol, start, end, where, side in (
        ("a", "a", "predictor", "mediator", (slope - 0.02, middle), "right"),
        ("b", "b", "mediator", "outcome", (1.02 - slope, middle), "left"),
        ("direct", "c′", "predictor", "outcome", (0.5, low - 1.8 * em if short else -1.4 * em), "center"),
    ):
        ends = {"patchA": boxes[start].get_bbox_patch(), "patchB": boxes[end].get_bbox_patch()}
        arrow = {"arrowstyle": "-|>", "color": GREY, "linewidth": 0.8, **ends}
        ax.annotate("", places[end], places[start], arrowprops=arrow, zorder=4, in_layout=False)
        estimate, least, most = (significant(effects[column][effect]) for column in ("estimate", "ci_low", "ci_high"))
        ax.text(*where, f"{symbol} = {estimate}\n[{least}, {most}]", ha=side, va="center", multialignment="center")
