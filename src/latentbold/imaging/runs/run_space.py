"""Which space a run is in."""

import numpy as np
from nibabel.affines import obliquity

from latentbold.imaging.runs.bids import Run
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import open_image, space_code
from latentbold.imaging.space.spaces import SCANNER, space_of

_SCANNER_CODE = 1


def space_of_run(run: Run, scans: Scans) -> str | None:
    """As `space_of`, for scans, which may also never have been normalised."""
    if space := space_of(run.bold):
        return space
    if scans.bids and scans.derivatives != "none":  # fMRIPrep names every space but the run's own
        return "func"
    image = open_image(run.bold)
    tilted = np.max(obliquity(image.affine)) > 1e-3
    return SCANNER if tilted or space_code(image) == _SCANNER_CODE else None
