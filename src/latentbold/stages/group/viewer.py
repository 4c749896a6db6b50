"""A group test's map, packed for the report's viewer."""

from pathlib import Path

import numpy as np
from nibabel.affines import from_matvec

from latentbold.imaging.space.images import Grid, read_volume
from latentbold.imaging.space.random_field import t_threshold
from latentbold.render.viewer import packed, placed
from latentbold.render.wording import counted, fixed, level, point, span
from latentbold.stages.group.journal import threshold
from latentbold.stages.group.results import CLUSTERS, FOLDER, SUMMARY, surviving_once

STEPS_PER_T = 100
"""A t value is kept to the two decimals that the tables print."""


def brain_map(results: Path, name: str) -> dict[str, object]:
    """A group test's t map on its own grid, cut to its mask, with the surviving clusters to jump to."""
    folder = results / FOLDER.format(name=name)
    (t, grid), (mask, _), (significant, _) = (read_volume(folder / f"{x}.nii.gz") for x in ("t", "mask", "significant"))
    inside = np.argwhere(mask)
    first, last = inside.min(axis=0), inside.max(axis=0)
    box, most = tuple(map(slice, first, last + 1)), np.iinfo(np.int16).max
    cut = Grid(t[box].shape, grid.affine @ from_matvec(np.eye(3), first))
    summary = SUMMARY.read(results, name=name).iloc[0]
    clusters = [
        {
            "at": [row.x, row.y, row.z],
            "label": f"{point((row.x, row.y, row.z))}, t = {fixed(row.peak_t)}, {counted(row.voxels, 'voxel')}"
            + (f", {row.label}" if isinstance(row.label, str) else ""),
        }
        for row in surviving_once(CLUSTERS.read(results, name=name)).itertuples()
    ]
    searched = {"both": np.abs(t), "positive": t, "negative": -t}[summary["direction"]]
    highest = np.array(np.unravel_index(np.argmax(np.where(mask > 0, searched, -np.inf)), t.shape))
    # Each absent participant costs a voxel one degree of freedom, and so raises its threshold.
    absent = np.where(mask > 0, summary["n"] - read_volume(folder / "n.nii.gz")[0], 0).astype(int)
    df = np.maximum(summary["df"] - np.arange(absent.max() + 1), summary["min_df"])
    thresholds = np.array([t_threshold(summary["cluster_p"], own) for own in df])
    ranks = np.select([significant > 0, searched > thresholds[absent], mask > 0], [3, 2, 1])
    return placed(cut) | {
        "values": packed(np.nan_to_num(t[box].astype(float) * STEPS_PER_T).clip(-most, most).round()),
        "steps": STEPS_PER_T,
        # 0 outside the mask, 1 inside, 2 past the threshold, 3 in a surviving cluster.
        "ranks": packed(ranks[box]),
        "threshold": float(summary["threshold_t"]),
        "df": span([summary["min_df"], summary["df"]]),
        "clusters": clusters,
        "start": clusters[0]["at"] if clusters else grid.millimetres(highest).tolist(),
        "threshold_text": f"{threshold(summary)} (one-sided p < {level(summary['cluster_p'])})",
    }
