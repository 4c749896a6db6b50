"""Head motion within a run: one small rigid registration per volume."""

from collections.abc import Callable, Iterable

import numpy as np
from nibabel.affines import from_matvec
from scipy import ndimage

from latentbold.imaging.preprocessing.ants import Ants
from latentbold.imaging.preprocessing.transforms import read_affine, write_affines
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.volumes import blurred, center_of, foreground, grown

_SAMPLES = 3000
_STEEPEST = 0.25
# A volume that moved further than this, in mm, may not have arrived yet, and is registered again from there.
_JUMP = 1.0


def typical_volume(run: np.ndarray, skip: int = 0) -> int:
    """The volume nearest to the run's median, so that the reference is neither an artefact nor an extreme pose."""
    sample = run[::3, ::3, ::3, skip:]
    return skip + int(np.abs(sample - np.median(sample, axis=3, keepdims=True)).mean(axis=(0, 1, 2)).argmin())


def realign(
    ants: Ants, run: np.ndarray, grid: Grid, reference: int, progress: Callable[[list[int]], Iterable[int]] = iter
) -> np.ndarray:
    """Per volume, the matrix that takes a point of the reference volume to where it then lay."""
    # Blurring keeps interpolation from favouring poses between voxels.
    sigma = max(2, 0.6 * grid.zooms.min())
    head = foreground(run[..., reference])
    center, near = center_of(head, grid), grown(head, grid, 2 * sigma)
    # What enters the field of view is unknown, and the blur spreads that to the outermost voxels.
    near &= ndimage.binary_erosion(np.ones_like(near))
    box = ndimage.find_objects(grown(near, grid, 10).astype(int))[0]
    near = near[box]
    grid = Grid(near.shape, grid.affine @ from_matvec(np.eye(3), [side.start for side in box]))
    fixed = blurred(run[(*box, reference)], grid, sigma)
    # Only edges tell of motion, and a few thousand points on them tell nearly all.
    steepness = np.linalg.norm(np.gradient(fixed, *grid.zooms), axis=0)
    edges = near & (steepness >= np.quantile(steepness[near], 1 - _STEEPEST))
    options = (
        f"-m GC[{ants.put('fixed', fixed, grid)},moving.nii,1,0,Regular,{min(1, _SAMPLES / edges.sum()):.4f}] "
        f"-x {ants.put('edges', edges, grid)} -r start.txt -t Rigid[0.5] -c [8,1e-8,3] -s 0 -f 1 -u 0 -o motion"
    )
    rim = np.column_stack([center + 50 * np.vstack([np.eye(3), -np.eye(3)]), np.ones(6)]).T
    matrices = np.tile(np.eye(4), (run.shape[3], 1, 1))
    # Outwards from the reference, so that each volume starts from its neighbour's pose.
    for scan in progress([*range(reference + 1, run.shape[3]), *range(reference - 1, -1, -1)]):
        matrices[scan] = matrices[scan - np.sign(scan - reference)]
        ants.put("moving", blurred(run[(*box, scan)], grid, sigma), grid)
        for _ in range(5):
            start = matrices[scan].copy()
            write_affines(ants.folder / "start.txt", [start], center)
            ants.register(options)
            matrices[scan] = read_affine(ants.folder / "motion0GenericAffine.mat")
            if np.abs((matrices[scan] - start) @ rim).max() < _JUMP:
                break
    return matrices
