"""The time-course test, after Figure 2 of Zhang et al. (2020)."""

import pandas as pd

from latentbold.render.marks import GUIDE, dots, number
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import GREY, INK, PALE
from latentbold.render.wording import p_value

MOST_POINTS = 5000
VERDICTS = {"prediction error": (INK, "o"), "outcome only": ("#E69F00", "s"), "inconclusive": (GREY, "x")}


def time_course(
    sheet: Sheet, verdict: pd.DataFrame, course: pd.DataFrame, windows: pd.DataFrame, trials: pd.DataFrame
) -> None:
    """The prediction error against R and V, their effects over time, and the verdict in other windows."""
    result, points = verdict.iloc[0], trials.iloc[:: len(trials) // MOST_POINTS + 1]
    if "not_tested" in result:
        sheet.message(f"Not tested: {result['not_tested']}.")
        return
    scatters, (effects, others) = sheet.row(1, 1, height=12), sheet.row(1, 1)
    for index, (name, label) in enumerate({"observed": "Observed, R", "expected": "Expected, V"}.items()):
        ax, color, own = scatters[index], sheet.style.color(index), course[course["regressor"] == name]
        dots(ax, points[name], points["error"], color)
        ax.set(xlabel=sheet.style.label(name, label), ylabel="Prediction error, R − V")
        ax.set_title(f"Mean r within participants = {number(result[f'r_{name}_error'])}")
        ax.record("trial", points, f"subject {name} error")
        effects.key(f"{label}: {p_value(result[f'p_{name}'])}", effects.plot(own["lag"], own["mean"], color=color)[0])
        effects.fill_between(own["lag"], own["ci_low"], own["ci_high"], color=color, alpha=0.2, linewidth=0)
    effects.key("Tested window", effects.axvspan(result["start"], result["end"], color=PALE, linewidth=0, zorder=0))
    effects.axhline(0, **GUIDE)
    effects.set(xlabel="Time after the outcome (s)", ylabel="Standardised effect")
    effects.set_title(f"Verdict: {result['verdict']}" + " (circular)" * bool(result.get("circular")))
    effects.margins(x=0)
    effects.record("effect", course, "regressor lag mean ci_low ci_high")
    _windows(others, windows, result)
    sheet.legend(effects)
    sheet.legend(others)
    sheet.notes.append(
        f"Bands are 95% CIs. One-sided tests by sign flipping, at α = {result['alpha']:g}; n = {result['n']}."
    )
    if len(points) < len(trials):
        sheet.notes.append(f"A and B show {len(points)} of {len(trials)} trials.")


def _windows(ax: Panel, windows: pd.DataFrame, chosen: pd.Series) -> None:
    centre, width = (windows["start"] + windows["end"]) / 2, (windows["end"] - windows["start"]).round(6)
    for name, (color, marker) in VERDICTS.items():
        own = windows["verdict"] == name
        ax.key(name.capitalize(), ax.plot(centre[own], width[own], marker, color=color, markersize=5)[0])
    place = (chosen["start"] + chosen["end"]) / 2, chosen["end"] - chosen["start"]
    ax.key("Tested window", ax.plot(*place, "o", color="black", markerfacecolor="none", markersize=9)[0])
    ax.set(xlabel="Centre of the window (s)", ylabel="Width of the window (s)", title="The verdict in other windows")
    ax.margins(0.1, 0.2)
    ax.record("window", windows, "start end verdict")
