"""Brain maps, packed for the report's viewer (`viewer.js`)."""

import base64
import zlib
from typing import Any

import numpy as np

from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.template import mni_grid, template

TEMPLATE_MM, GREYS = 2, 63


def packed(volume: np.ndarray) -> str:
    """Differences between neighbours as 16-bit numbers, low bytes first: smooth maps then deflate well."""
    steps = np.diff(volume.astype("<i2").ravel(), prepend=np.int16(0))
    return base64.b64encode(zlib.compress(steps.view(np.uint8).reshape(-1, 2).T.tobytes())).decode()


def placed(grid: Grid) -> dict[str, Any]:
    return {"shape": grid.shape, "toMm": grid.affine.tolist(), "toVoxel": np.linalg.inv(grid.affine).tolist()}


def background() -> dict[str, Any]:
    grid = mni_grid(TEMPLATE_MM)
    return placed(grid) | {"values": packed((GREYS * template("t1", grid)).round()), "white": GREYS}
