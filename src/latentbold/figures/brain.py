"""A group test's surviving clusters: on a glass brain, in slices, and participant by participant."""

import warnings
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from nilearn import datasets, plotting

from latentbold.figures.regions import draw_means
from latentbold.figures.style import DOUBLE
from latentbold.imaging.images import read_volume
from latentbold.report.imaging import surviving_once
from latentbold.report.section import p_value
from latentbold.results import read_result

_MOST_CLUSTERS = 4


def group_figure(folder: Path) -> Figure:
    """Drawn from the files of the group test in `folder`. Where no cluster survives, the brain is empty."""
    summary, means = read_result(folder / "summary.tsv").iloc[0], read_result(folder / "cluster_means.tsv")
    shown = surviving_once(read_result(folder / "clusters.tsv")).head(_MOST_CLUSTERS)
    (t, grid), (numbers, _) = read_volume(folder / "t.nii.gz"), read_volume(folder / "significant.nii.gz")
    surviving = np.where(numbers > 0, t, np.float32(0))
    image, limit = nib.Nifti1Image(surviving, grid.affine), max(np.abs(surviving).max(), summary["threshold_t"] + 1)
    style = {"threshold": summary["threshold_t"], "cmap": "RdBu_r", "vmax": limit, "symmetric_cbar": True}
    style |= {"resampling_interpolation": "nearest", "annotate": False}
    figure = Figure(figsize=(DOUBLE, 5.8 if len(shown) else 2))
    rows = figure.add_gridspec(
        3 if len(shown) else 1, _MOST_CLUSTERS, hspace=0.3, wspace=0.35, left=0.07, right=0.97, top=0.95, bottom=0.07
    )
    verdict = "clusters that survive correction" if len(shown) else "no cluster survives correction"
    top = figure.add_subplot(rows[0, :])
    top.set_title(f"{folder.name}: t({summary['df']}), {verdict}")
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # nilearn's remarks on an empty map
        glass = image if len(shown) else None
        plotting.plot_glass_brain(glass, axes=top, display_mode="lyrz", plot_abs=False, **style).annotate(size=7)
        anatomy = {"bg_img": datasets.load_mni152_template(resolution=2), "black_bg": False, "colorbar": False}
        for column, cluster in enumerate(shown.itertuples()):
            axis = figure.add_subplot(rows[1, column])
            place = f"({cluster.x:.0f}, {cluster.y:.0f}, {cluster.z:.0f})"
            label = f"{cluster.label}\n" if pd.notna(cluster.label) else ""
            axis.set_title(f"{label}{place}", fontsize=7)
            view = plotting.plot_stat_map(
                image, axes=axis, display_mode="z", cut_coords=[cluster.z], **anatomy, **style
            )
            view.annotate(positions=False, size=7)
            view.add_markers([(cluster.x, cluster.y, cluster.z)], "black", 20, marker="+", linewidths=0.6)
            axis = figure.add_subplot(rows[2, column], ylabel=None if column else "Mean in the cluster")
            draw_means(axis, means[means["cluster"] == cluster.cluster], summary["tested"])
            p = getattr(cluster, f"p_fwe_{summary['method']}")
            axis.set_title(f"{cluster.voxels} voxels, corrected\n{p_value(p)} in {cluster.region}", fontsize=7)
    return figure
