"""A group test's surviving clusters: on a glass brain, then each on the template beside its participants' means."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, ListedColormap, Normalize

from latentbold.imaging.space.images import read_volume, resample
from latentbold.render.marks import color_bar, number
from latentbold.render.sheet import Sheet
from latentbold.render.style import PALE
from latentbold.render.views import GRID, glass_brain, slices
from latentbold.render.wording import p_value, span
from latentbold.stages.group.findings import surviving_once
from latentbold.stages.group.region_figures import draw_means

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


def group(
    sheet: Sheet,
    summary: pd.DataFrame,
    clusters: pd.DataFrame,
    cluster_means: pd.DataFrame,
    t: str,
    significant: str,
    name: str,
    unit: str,
) -> None:
    """`t` and `significant` are the paths of those maps. Where no cluster survives, the brain is empty."""
    style, about = sheet.style, summary.iloc[0]
    if "not_tested" in about:
        sheet.message(f"{name} was not tested: {about['not_tested']}.")
        return
    surviving, (values, grid) = surviving_once(clusters), read_volume(Path(t))
    values = np.where(read_volume(Path(significant))[0] > 0, values, np.float32(0))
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
        draw_means(effect, style, cluster_means[cluster_means["cluster"] == cluster.cluster], about["tested"])
        effect.set(title="Mean in the cluster", ylabel=style.label(f"effect_{name}", unit))
    if len(surviving) > MOST_CLUSTERS:
        sheet.notes.append(f"Slices show the largest {MOST_CLUSTERS} of {len(surviving)} clusters.")
    sheet.notes.append("Clusters were chosen for this effect, so their means overstate it.")
