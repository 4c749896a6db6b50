"""The pictures of a participant's quality page. They use no figure setting, which would rerun the preprocessing."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from latentbold.imaging.runs.confounds import MOTION
from latentbold.imaging.space.images import Grid
from latentbold.render.settings import OKABE_ITO as COLORS

if TYPE_CHECKING:
    from latentbold.imaging.preprocessing.derivative import RunQuality

_WIDTH = 11
# The axis that is cut, and how far along it.
_CUTS = ((0, 0.3), (0, 0.53), (1, 0.42), (1, 0.62), (2, 0.35), (2, 0.52), (2, 0.72))
_TISSUES = {"other": "Other", "white_matter": "WM", "csf": "CSF"}


def _cut(volume: np.ndarray, axis: int, share: float) -> np.ndarray:
    return volume.take(int(share * volume.shape[axis]), axis).T


def _show(ax: Axes, volume: np.ndarray, grid: Grid, cut: tuple[int, float], top: float, cmap: str) -> object:
    across, up = np.delete(grid.zooms, cut[0])
    ax.set_axis_off()
    if cut[0]:
        ax.text(0.02, 0.9, "L", color=COLORS[5], transform=ax.transAxes)
    return ax.imshow(_cut(volume, *cut), cmap=cmap, vmin=0, vmax=top, origin="lower", aspect=up / across)


def outlines(volume: np.ndarray, grid: Grid, brain: np.ndarray, white: np.ndarray) -> Figure:
    """An image in MNI space under the template's outlines of the brain and of white matter."""
    figure = Figure(figsize=(_WIDTH, 1.8), layout="constrained")
    for ax, cut in zip(figure.subplots(1, len(_CUTS)), _CUTS, strict=True):
        _show(ax, volume, grid, cut, np.quantile(volume[brain > 0.5], 0.995), "gray")
        for line, color in ((brain, COLORS[1]), (white, COLORS[0])):
            ax.contour(_cut(line, *cut), [0.5], colors=color, linewidths=0.6)
    return figure


def run_quality(quality: "RunQuality") -> Figure:
    """Motion and the carpet plot on one time axis, above slices of temporal SNR."""
    figure = Figure(figsize=(_WIDTH, 7.5), layout="constrained")
    top, bottom = figure.subfigures(2, 1, squeeze=False, height_ratios=(3, 1))[:, 0]
    shifts, turns, jumps, carpet = top.subplots(4, 1, sharex=True, height_ratios=(1, 1, 1, 3))
    table = quality.confounds
    for ax in (shifts, turns):
        ax.set_prop_cycle(color=COLORS)
    shifts.plot(table[MOTION[:3]].to_numpy(), label=list("xyz"))
    shifts.legend(ncols=3, loc="lower right", bbox_to_anchor=(1, 0.95), frameon=False)
    turns.plot(np.degrees(table[MOTION[3:]].to_numpy()))
    jumps.plot(table["framewise_displacement"].to_numpy(), color="grey")
    for ax, label in ((shifts, "Shift (mm)"), (turns, "Rotation (°)"), (jumps, "FD (mm)")):
        ax.set_ylabel(label)
    parts = {label: quality.carpet[name] for name, label in _TISSUES.items() if len(quality.carpet[name])}
    rows, ends = np.vstack(list(parts.values())), np.cumsum([len(part) for part in parts.values()])
    steady = rows[:, quality.skip :]
    scores = (rows - steady.mean(axis=1, keepdims=True)) / np.maximum(steady.std(axis=1, keepdims=True), 1e-9)
    carpet.imshow(scores, cmap="gray", vmin=-2.5, vmax=2.5, aspect="auto")
    carpet.hlines(ends[:-1] - 0.5, -0.5, len(table) - 0.5, colors=COLORS[1], linewidths=0.6)
    carpet.set_yticks(ends - np.diff(ends, prepend=0) / 2, list(parts))
    carpet.set_xlabel("Volume")
    axes = bottom.subplots(1, len(_CUTS))
    for ax, cut in zip(axes, _CUTS, strict=True):
        image = _show(ax, quality.tsnr, quality.grid, cut, np.nanquantile(quality.tsnr, 0.99), "viridis")
    bottom.colorbar(image, ax=axes, label="Temporal SNR", shrink=0.8, pad=0.01)  # type: ignore[arg-type]
    return figure
