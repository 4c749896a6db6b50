"""A group test's surviving clusters on the brain, and participants' means in its clusters and regions."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize

from latentbold.imaging.space.images import read_volume, resample
from latentbold.render.marks import GUIDE, color_bar, dots, jitter, number
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import PALE, Style
from latentbold.render.views import GRID, glass_brain, slices
from latentbold.render.wording import p_value, span
from latentbold.stages.group.results import surviving_once

MOST_CLUSTERS = 4
_WARM = LinearSegmentedColormap.from_list("warm", ["#B2182B", "#F26B1D", "#FFD92F"])
_COOL = LinearSegmentedColormap.from_list("cool", ["#2138AB", "#1E88E5", "#7FE3F0"])
_DIRECTIONS = {"both": "in each direction", "positive": "for positive effects", "negative": "for negative effects"}


def _scale(values: np.ndarray, threshold: float) -> tuple[ScalarMappable, list[float]]:
    """Warm above the threshold and cool below its negative, for the signs that occur; and the ticks."""
    limit = max(np.abs(values).max(), threshold + 1)
    negative, positive = values.min() < 0, values.max() > 0 or values.min() >= 0
    ticks = [-limit, -threshold] * int(negative) + [threshold, limit] * int(positive)
    steps = np.linspace(ticks[0], ticks[-1], 512)
    strength = ((np.abs(steps) - threshold) / (limit - threshold)).clip(0)
    colors = np.where(steps[:, None] > 0, _WARM(strength), _COOL(strength))
    # Short of one step, so that a voxel just over the threshold keeps its colour.
    colors[np.abs(steps) < threshold - 2 * (steps[1] - steps[0])] = ListedColormap([PALE])(0)
    return ScalarMappable(Normalize(ticks[0], ticks[-1]), ListedColormap(colors)), ticks


def _thresholds(about: pd.Series) -> str:
    method = f"{about['permutations']} permutations" if about["method"] == "permutation" else "random field theory"
    complete = " where everyone has data" if about["min_n"] < about["n"] else ""
    return (
        f"Clusters formed at one-sided p < {about['cluster_p']:g} (|t| > {about['threshold_t']:.2f}{complete}) "
        f"{_DIRECTIONS[about['direction']]}, and kept at family-wise p ≤ {about['alpha']:g} by {method}; "
        f"n = {span([about['min_n'], about['n']])}. Coordinates are the maps' own, in mm, drawn on the MNI template."
    )


def _draw_means(ax: Panel, style: Style, means: pd.DataFrame, about: pd.Series) -> None:
    """One point per participant, with the fit: against the tested covariate, in two groups, or in one strip."""
    covariate = means["covariate"]
    ax.axhline(0, **GUIDE)
    ax.record("participant", means.drop(columns="simulated", errors="ignore"))
    if covariate.isna().all():
        strips = {"": means}
    elif "first_group" in about:
        strips = {about["first_group"]: means[covariate == 1], about["second_group"]: means[covariate == 0]}
    else:
        dots(ax, covariate, means["mean"])
        ends = means.loc[[covariate.idxmin(), covariate.idxmax()]]
        ax.plot(ends["covariate"], ends["fitted"], color="black")
        ax.set_xlabel(style.term(about["tested"]))
        return
    colors = style.colors(strips)
    for place, (group, own) in enumerate(strips.items()):
        dots(ax, place + 0.17 * jitter(own["subject"]), own["mean"], colors[group])
        ax.hlines(own["fitted"].dropna().head(1), place - 0.27, place + 0.27, color="black", zorder=3)
    ax.name_columns(style.label(group) if group else f"n = {len(means)}" for group in strips)


def group(
    sheet: Sheet,
    summary: pd.DataFrame,
    clusters: pd.DataFrame,
    cluster_means: pd.DataFrame,
    t: Path,
    significant: Path,
    name: str,
    unit: str,
) -> None:
    """A glass brain, then each cluster on the template beside its means. If none survives, the brain is empty."""
    style, about = sheet.style, summary.iloc[0]
    if "not_tested" in about:
        sheet.message(f"{name} was not tested: {about['not_tested']}.")
        return
    surviving, (values, grid) = surviving_once(clusters), read_volume(t)
    values = np.where(read_volume(significant)[0] > 0, values, np.float32(0))
    volume = resample(values, grid, GRID, nearest=True) if len(surviving) else np.zeros(GRID.shape, np.float32)
    scale, ticks = _scale(values, about["threshold_t"])
    [ax], p_fwe = sheet.row(1, height=0), f"p_fwe_{about['method']}"
    glass_brain(ax, volume, scale)
    ax.set_title(style.label(f"group_{name}", name) + ("" if len(surviving) else ": no cluster survives correction"))
    ax.record("cluster", surviving, f"region cluster voxels peak_t x y z {p_fwe}")
    sheet.notes.append(_thresholds(about))
    if surviving.empty:
        return
    # Between the two thresholds' labels there may be no room, and the note states them.
    ticks = ticks if len(ticks) == 2 or ticks[2] > 0.2 * ticks[3] else [ticks[0], 0, ticks[3]]
    color_bar(ax, scale, f"t({span([about['min_df'], about['df']])})", 0.7).set_ticks(
        ticks, labels=[number(x, ".1f") for x in ticks]
    )

    for cluster in surviving.head(MOST_CLUSTERS).itertuples():
        brain, effect = sheet.row(2.4, 1, height=13)
        slices(brain, volume, scale, (cluster.x, cluster.y, cluster.z))
        label = f"{style.label(cluster.label)}: " if pd.notna(cluster.label) else ""
        searched = "over the whole mask" if cluster.region == "brain" else f"within {style.label(cluster.region)}"
        size = f"{cluster.voxels} voxel{'s' * (cluster.voxels != 1)}, peak t = {number(cluster.peak_t)}"
        brain.set_title(f"{label}{size}, corrected {p_value(getattr(cluster, p_fwe))} {searched}")
        brain.record("peak", surviving.loc[[cluster.Index]], "region cluster x y z")
        _draw_means(effect, style, cluster_means[cluster_means["cluster"] == cluster.cluster], about)
        effect.set(title="Mean in the cluster", ylabel=style.label(f"effect_{name}", unit))
    if len(surviving) > MOST_CLUSTERS:
        sheet.notes.append(f"Slices show the largest {MOST_CLUSTERS} of {len(surviving)} clusters.")
    sheet.notes.append("Clusters were chosen for this effect, so their means overstate it.")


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
        _draw_means(ax, style, means[means["region"] == row.region], about)
        untested = "circular: not tested" if row.circular else "too few participants: not tested"
        tested = not row.circular and pd.notna(row.t)
        verdict = f"t({row.df:g}) = {number(row.t)}, {p_value(row.p)}" if tested else untested
        ax.set(title=f"{style.label(row.region)}\n{verdict}", ylabel=style.label(f"effect_{name}", unit))
        ax.record("test", found.loc[[row.Index]], "region t df p")
    if len(found):
        sheet.notes.append(f"{style.label(f'group_{name}', name)}: participants' means, with the fit.")
        sheet.notes.append("p is two-sided and uncorrected.")
    sheet.notes += [f"{style.label(x)} holds no tested voxel." for x in tests["region"][tests["voxels"] == 0]]
