"""Views of a volume in MNI space, side by side on one panel whose units are millimetres.

nilearn's displays take several times as long, and lay out their own axes and colour bars.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.transforms import Affine2D

from latentbold.imaging.space.template import mni_grid, template
from latentbold.render.marks import Look, number
from latentbold.render.panel import Panel

GRID = mni_grid(1)
"""The volumes to show are on this grid."""
_LOW = GRID.affine[:3, 3] - 0.5
_HIGH = _LOW + GRID.shape
_GAP = 8


@cache
def _outline(axis: int) -> dict[str, Any]:
    """The lines of nilearn's glass brain, which draw far faster as one collection."""
    from nilearn.plotting.glass_brain import plot_brain_schematics

    ax = Figure().add_subplot()
    plot_brain_schematics(ax, "xyz"[axis])
    return {
        "paths": [patch.get_path().transformed(patch.get_transform() - ax.transData) for patch in ax.patches],
        "edgecolors": [patch.get_edgecolor() for patch in ax.patches],
        "linewidths": [0.3 * patch.get_linewidth() for patch in ax.patches],
    }


class _Strip:
    """Places views from left to right. In each, the brain's left is on the left."""

    def __init__(self, ax: Panel) -> None:
        self.ax, self.end, self.height = ax, 0.0, (_HIGH - _LOW).max()
        ax.set_axis_off()

    def add(self, axis: int, caption: str, mirrored: bool = False) -> Affine2D:
        """Make room for the view along an axis, and return the way from its millimetres to the panel's."""
        low, high = np.delete(_LOW, axis), np.delete(_HIGH, axis)
        width, middle = high[0] - low[0], self.end + (high[0] - low[0]) / 2
        self.ax.text(middle, 0, caption, ha="center", va="top")
        for x, side in ((middle - 0.42 * width, "L"), (middle + 0.42 * width, "R")) if axis else ():
            self.ax.text(x, 0.93 * self.height, side, ha="center", va="top")
        self.end += width + _GAP
        self.ax.set(xlim=(0, self.end - _GAP), ylim=(0, self.height), autoscale_on=False)
        self.ax.proportion = self.height / (self.end - _GAP)
        centred = Affine2D().translate(*-(low + high) / 2).scale(-1 if mirrored else 1, 1)
        return centred.translate(middle, self.height / 2)

    def show(self, axis: int, place: Affine2D, plane: np.ndarray, **colors: Any) -> None:
        corners = place.transform([np.delete(_LOW, axis), np.delete(_HIGH, axis)])
        options: Look = {
            "extent": tuple(corners.T.ravel()),
            "origin": "lower",
            "aspect": "auto",
            "interpolation": "none",
        }
        self.ax.imshow(plane.T, **options | colors)


def _blank(plane: np.ndarray) -> np.ndarray:
    return np.where(plane == 0, np.nan, plane)


def glass_brain(ax: Panel, volume: np.ndarray, scale: ScalarMappable) -> None:
    """The most extreme value along each line of sight: through each hemisphere, from behind and from above."""
    strip, midline = _Strip(ax), int(-_LOW[0])
    views = [(0, "Left", volume[: midline + 1]), (1, "From behind", volume), (0, "Right", volume[midline:])]
    for axis, caption, part in [*views, (2, "From above", volume)]:
        place, most, least = strip.add(axis, caption, caption == "Left"), part.max(axis), part.min(axis)
        strip.show(axis, place, _blank(np.where(most >= -least, most, least)), cmap=scale.cmap, norm=scale.norm)
        lines = PathCollection(**_outline(axis), facecolors="none", transform=place + ax.transData, capstyle="round")
        ax.add_collection(lines, autolim=False).set_in_layout(False)


def slices(ax: Panel, volume: np.ndarray, scale: ScalarMappable, peak: Sequence[float]) -> None:
    """The three planes through a peak, on the template."""
    strip = _Strip(ax)
    for axis, index in enumerate(np.clip(np.floor(peak - _LOW), 0, np.array(GRID.shape) - 1).astype(int)):
        place = strip.add(axis, f"{'xyz'[axis]} = {number(round(peak[axis]), 'd')}")
        strip.show(axis, place, _blank(template("t1", GRID).take(index, axis)), cmap="gray", vmin=0.1, vmax=1)
        strip.show(axis, place, _blank(volume.take(index, axis)), cmap=scale.cmap, norm=scale.norm)
        ax.plot(*place.transform(np.delete(peak, axis)), "+", color="black", markersize=4, markeredgewidth=0.5)
