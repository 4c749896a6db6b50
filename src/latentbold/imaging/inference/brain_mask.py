"""Where a group test searches: in a given mask, in the maps' own, or in the template's if they have none."""

import numpy as np

from latentbold.core.errors import InputError
from latentbold.imaging.space.images import Grid, read_mask, resample
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.spaces import is_mni, space_of
from latentbold.imaging.space.template import brain_mask, mni_grid

_MOST_LITRES = 2.5
"""The template's brain has 1.9."""
_MOST_OF_FACE = 0.1
_MARGIN_MM = 10
_LEAST_OVERLAP = 0.25


def _litres(mask: np.ndarray, grid: Grid) -> float:
    return float(np.count_nonzero(mask) * grid.zooms.prod() / 1e6)


def _looks_masked(with_data: np.ndarray, grid: Grid) -> bool:
    """A brain has a limited size, and hardly touches most faces of the image, even of a slab."""
    faces = [with_data.take(end, axis).mean() for axis in range(3) for end in (0, -1)]
    return _litres(with_data, grid) < _MOST_LITRES and sorted(faces)[-3] < _MOST_OF_FACE


def _template_brain(with_data: np.ndarray, grid: Grid, example: Source) -> np.ndarray | None:
    """The MNI template's brain on the maps' grid; None if the voxels `with_data` are already confined to a brain."""
    if _looks_masked(with_data, grid):
        return None
    from scipy import ndimage

    standard = mni_grid(2)
    brain = brain_mask(standard)
    near = ndimage.distance_transform_edt(~brain, standard.zooms) <= _MARGIN_MM
    if resample(near, standard, grid, nearest=True)[with_data].all():  # a box cut from within the brain
        return None
    inside = resample(brain, standard, grid, nearest=True)
    overlap = _litres(inside & with_data, grid) / min(_litres(with_data, grid), _litres(brain, standard))
    if not is_mni(space_of(example)) or overlap < _LEAST_OVERLAP:
        raise InputError(
            f"Maps such as {example} have no brain mask, and the template's cannot serve because they are not in MNI "
            "space. Name a mask in their space with imaging.inference.mask."
        )
    return inside


def search_mask(
    with_data: np.ndarray, grid: Grid, given: Source | None, foreign: Source | None
) -> tuple[np.ndarray, str]:
    """Where to search, and the `Coverage.mask` of that. `foreign` is one of the maps, if another tool made them."""
    if given:
        inside = read_mask(given, grid)
        if not (inside & with_data).any():
            raise InputError(
                f"The mask {given} has no voxel above zero where the maps have data. Is it in their space?"
            )
        return inside, "given"
    brain = _template_brain(with_data, grid, foreign) if foreign else None
    return (np.ones(grid.shape, bool), "maps") if brain is None else (brain, "template")
