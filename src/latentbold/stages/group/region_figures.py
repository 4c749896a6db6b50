"""Participants' means in regions and clusters."""

import pandas as pd

from latentbold.render.marks import GUIDE, dots, jitter, number
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import Style
from latentbold.render.wording import p_value


def draw_means(ax: Panel, style: Style, means: pd.DataFrame, tested: str) -> None:
    """One point per participant, with the fit: against the tested covariate, in two groups, or in one strip."""
    covariate = means["covariate"]
    ax.axhline(0, **GUIDE)
    ax.record("participant", means.drop(columns="simulated", errors="ignore"))
    if covariate.isna().all():
        strips = {"": means}
    elif " minus " in tested and covariate.isin([0, 1]).all():
        strips = dict(zip(tested.split(" minus ", 1), (means[covariate == 1], means[covariate == 0]), strict=True))
    else:
        dots(ax, covariate, means["mean"])
        ends = means.loc[[covariate.idxmin(), covariate.idxmax()]]
        ax.plot(ends["covariate"], ends["fitted"], color="black")
        ax.set_xlabel(style.term(tested))
        return
    colors = style.colors(strips)
    for place, (group, own) in enumerate(strips.items()):
        dots(ax, place + 0.17 * jitter(own["subject"]), own["mean"], colors[group])
        ax.hlines(own["fitted"].iloc[0], place - 0.27, place + 0.27, color="black", zorder=3)
    ax.name_columns(style.label(group) if group else f"n = {len(means)}" for group in strips)


def regions(
    sheet: Sheet, means: pd.DataFrame, tests: pd.DataFrame, summary: pd.DataFrame, name: str, unit: str
) -> None:
    """A panel per region."""
    style, about = sheet.style, summary.iloc[0]
    if "not_tested" in about:
        sheet.message(f"{name} was not tested: {about['not_tested']}.")
        return
    found = tests[tests["voxels"] > 0]
    for ax, row in zip(sheet.grid(len(found), 17) if len(found) else (), found.itertuples(), strict=True):
        draw_means(ax, style, means[means["region"] == row.region], about["tested"])
        verdict = "circular: not tested" if row.circular else f"t({row.df:g}) = {number(row.t)}, {p_value(row.p)}"
        ax.set(title=f"{style.label(row.region)}\n{verdict}", ylabel=style.label(f"effect_{name}", unit))
        ax.record("test", found.loc[[row.Index]], "region t df p")
    if len(found):
        sheet.notes.append(f"{style.label(f'group_{name}', name)}: participants' means, with the fit.")
        sheet.notes.append("p is two-sided and uncorrected.")
    sheet.notes += [f"{style.label(x)} holds no tested voxel." for x in tests["region"][tests["voxels"] == 0]]
