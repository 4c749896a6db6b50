"""The empty map that stands for a participant who is left out, with the reason in its header."""

import numpy as np
from nibabel import Nifti1Image

from latentbold.imaging.space.images import Grid, as_image, description_of
from latentbold.imaging.space.in_memory import Source

_LEFT_OUT = "left out: "
EMPTY_SEED = "no cluster survived to define the seed"


def left_out_map(grid: Grid, reason: str) -> Nifti1Image:
    """Stands in for a map that a participant cannot give: all NaN, with the reason in the header."""
    return as_image(np.full(grid.shape, np.nan, np.float32), grid, _LEFT_OUT + reason)


def why_left_out(path: Source) -> str | None:
    description = description_of(path)
    return description.removeprefix(_LEFT_OUT) if description.startswith(_LEFT_OUT) else None
