"""Between a participant's own space and the standard one, with our transforms or fMRIPrep's."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from latentbold.core.errors import InputError, listing
from latentbold.imaging.runs.bids import Found, find_runs
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.settings import OWN_SPACES
from latentbold.imaging.space.template import NATIVE

if TYPE_CHECKING:
    from latentbold.imaging.preprocessing.transforms import Warp
    from latentbold.imaging.space.regions import Region

_OF_TEMPLATE = ("space", "cohort", "res", "resolution")


def native_scans(scans: Scans) -> Scans:
    """The settings that find the same runs in the participants' own spaces."""
    spaces = scans.select.get("space", [NATIVE])
    if scans.derivatives == "none" or len(spaces) > 1 or spaces[0] in OWN_SPACES:
        raise InputError(
            "Decoding with `native: true` needs a derivative whose selected runs are in one standard space."
        )
    select = {key: values for key, values in scans.select.items() if key not in _OF_TEMPLATE}
    return scans.model_copy(update={"select": select | {"space": [NATIVE]}})


def find_transform(scans: Scans, subject: str, inverse: bool = False) -> Path:
    """The file that moves a participant's images to the standard space that `scans` selects, or back."""
    space = "+".join(scans.select["space"] + scans.select.get("cohort", []))
    source, target = (space, NATIVE) if inverse else (NATIVE, space)
    home, name = Path(f"{scans.derivatives}/sub-{subject}"), f"sub-*_from-{source}_to-{target}_mode-image_xfm.h5"
    found = sorted(home.glob(f"anat/{name}")) or sorted(home.glob(f"ses-*/anat/{name}"))
    if len(found) != 1:
        raise InputError(
            f"Decoding in native space takes one {name} in an anat folder of {home}; "
            f"found {listing(path.name for path in found) or 'none'}."
        )
    return found[0]


def native_files(scans: Scans, found: Found) -> dict[str, list[Path]]:
    """Per participant, the native form of each run that was `found` in fMRIPrep's output, and both transforms."""
    settings, files = native_scans(scans), {}
    for subject, runs in found.runs.items():
        try:
            own = find_runs(settings, subject).runs[subject]
        except InputError:
            own = []
        if [run.name for run in own] != [run.name for run in runs]:
            raise InputError(
                f"Decoding with `native: true` needs every run of sub-{subject} in space-{NATIVE} too. "
                f"Run fMRIPrep with {NATIVE} among its --output-spaces, or remove the setting."
            )
        transforms = [find_transform(scans, subject, inverse) for inverse in (False, True)]
        files[subject] = [*(path for run in own for path in run.files), *transforms]
    return files


def normalize_map(volume: np.ndarray, grid: Grid, warp: "Warp", target: Grid) -> np.ndarray:
    """A map with NaN outside the brain, on `target`. Values at the edge come from inside the brain alone."""
    from latentbold.imaging.preprocessing.interpolation import linear, points_of

    points, known = warp(points_of(target)), np.isfinite(volume)
    total, weight = linear(np.where(known, volume, 0), grid, points), linear(known, grid, points)
    return np.divide(total, weight, out=np.full_like(total, np.nan), where=weight >= 0.5).reshape(target.shape)


def native_regions(regions: Mapping[str, "Region"], scans: Scans, subject: str, grid: Grid) -> dict[str, "Region"]:
    """Regions of the standard space, on a grid in the participant's own."""
    from latentbold.imaging.preprocessing.interpolation import linear, points_of
    from latentbold.imaging.preprocessing.transforms import read_warp
    from latentbold.imaging.space.regions import Region

    points = read_warp(find_transform(scans, subject, inverse=True))(points_of(grid))
    return {key: Region(linear(x.mask, x.grid, points).reshape(grid.shape) >= 0.5, grid) for key, x in regions.items()}
