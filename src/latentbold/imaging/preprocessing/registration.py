"""Aligning one image with another: run to run, EPI to T1, and either to the template."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from nibabel.affines import from_matvec

from latentbold.imaging.preprocessing.ants import Ants, RegistrationFailed
from latentbold.imaging.preprocessing.interpolation import covered, linear, points_of
from latentbold.imaging.preprocessing.transforms import Warp, read_affine, read_warp, rigid, write_affines
from latentbold.imaging.space.images import Grid
from latentbold.imaging.space.template import brain_mask, mni_grid, template
from latentbold.imaging.space.volumes import blurred, center_of, coarsened, foreground, grown

# From the top of the head to the bottom of the cerebellum; a T1 may go on down the neck.
_HEAD_HEIGHT_MM = 150
_PITCHES = np.radians([0, 25, -25])


@dataclass(frozen=True, eq=False)
class Image:
    volume: np.ndarray
    grid: Grid

    def at(self, points: np.ndarray) -> np.ndarray:
        return linear(self.volume, self.grid, points)

    def coarsened(self, voxel_size: float) -> "Image":
        """The same field of view in voxels no smaller than this."""
        steps = np.maximum(voxel_size / self.grid.zooms, 1)
        shape = (np.array(self.grid.shape) / steps + 1e-3).astype(int)
        offset = (np.array(self.grid.shape) - 1 - (shape - 1) * steps) / 2
        grid = Grid(tuple(shape.tolist()), self.grid.affine @ from_matvec(np.diag(steps), offset))
        return Image(coarsened(self.volume, self.grid, grid), grid)

    @property
    def head_center(self) -> np.ndarray:
        points = points_of(self.grid, foreground(self.volume))
        return points[points[:, 2] > points[:, 2].max() - _HEAD_HEIGHT_MM].mean(axis=0)


def match(fixed: Image, mask: np.ndarray, moving: Image, warp: Warp) -> float:
    """How well the detail of two images agrees inside `mask`, from 0 to 1, whether or not their contrasts are alike.

    Outlines are left out, since any two heads can be made to share one.
    """
    points = warp(points_of(fixed.grid, mask))
    inside, moved = mask.copy(), np.zeros(mask.shape, np.float32)
    inside[mask], moved[mask] = covered(moving.grid, points), moving.at(points)
    if inside.sum() < 100:
        return 0.0

    def detail(volume: np.ndarray) -> np.ndarray:
        fine, coarse = (
            blurred(volume * inside, fixed.grid, sigma)[inside] / blurred(inside * 1.0, fixed.grid, sigma)[inside]
            for sigma in (2, 8)
        )
        return fine - coarse

    a, b = detail(fixed.volume), detail(moved)
    return float(abs(a @ b) / (np.linalg.norm(a) * np.linalg.norm(b) or 1))


def unbiased(ants: Ants, image: Image) -> Image:
    """Without the smooth unevenness of the coil's sensitivity (N4)."""
    head = foreground(image.volume) & (image.volume > 0)
    shrink = max(1, round(8 / image.grid.zooms.max()))
    name, mask = ants.put("biased", np.maximum(image.volume, 0), image.grid), ants.put("head", head, image.grid)
    ants.run(f"N4BiasFieldCorrection -d 3 -i {name} -x {mask} -s {shrink} -c [30x30,1e-4] -b [200] -o even.nii")
    even = ants.get("even.nii")
    # Vessels and fat would otherwise take up most of a histogram's bins.
    return Image(np.clip(even, 0, np.quantile(even[head], 0.995)), image.grid)


def _stage(kind: str, fixed: Image, mask: np.ndarray, levels: dict[float, int], samples: int) -> str:
    """Options for a linear stage. `levels` gives the iterations per resolution in mm."""
    size = fixed.grid.zooms.min()
    shrinks = [max(1, round(level / size)) for level in levels]
    share = min(1, samples * shrinks[-1] ** 3 / mask.sum())
    return (
        f"-t {kind}[0.5] -m Mattes[fixed.nii,moving.nii,1,32,Regular,{share:.4f}] "
        f"-c [{'x'.join(map(str, levels.values()))},1e-6,6] -f {'x'.join(map(str, shrinks))} "
        f"-s {'x'.join(f'{level / 3:.2f}' for level in levels)}mm"
    )


def _linear(ants: Ants, start: np.ndarray, center: np.ndarray, stages: str) -> np.ndarray:
    write_affines(ants.folder / "start.txt", [start], center)
    ants.register(f"-r start.txt {stages} -x mask.nii -u 0 -o linear")
    return read_affine(ants.folder / "linear0GenericAffine.mat")


def _best_start(
    ants: Ants, fixed: Image, mask: np.ndarray, moving: Image, starts: list[np.ndarray], kinds: list[str]
) -> np.ndarray:
    """Hand the images to ANTs, register them coarsely from each start, and keep the best."""
    ants.put("fixed", fixed.volume, fixed.grid)
    ants.put("moving", moving.volume, moving.grid)
    ants.put("mask", mask, fixed.grid)
    stages = " ".join(_stage(kind, fixed, mask, {8: 50}, 4000) for kind in kinds)
    found = []
    for start in starts:
        try:
            found.append(_linear(ants, start, center_of(mask, fixed.grid), stages))
        except RegistrationFailed:
            continue  # from this start the images do not overlap
    if not found:
        raise RegistrationFailed("the images do not overlap")
    inner = grown(mask, fixed.grid, -10)
    return max(found, key=lambda matrix: match(fixed, inner, moving, Warp([matrix])))


def coregister(ants: Ants, fixed: Image, moving: Image) -> tuple[np.ndarray, float]:
    """The rigid matrix from points of an EPI, `fixed`, to the same points of the head in `moving`; and their match."""
    brain = foreground(fixed.volume)
    mask = grown(brain, fixed.grid, 5)
    # The headers are usually right, but not across sessions, nor after a conversion that lost the origin.
    starts = [np.eye(4), from_matvec(np.eye(3), moving.head_center - fixed.head_center)]
    start = _best_start(ants, fixed, mask, moving, starts, ["Rigid"])
    matrix = _linear(ants, start, center_of(brain, fixed.grid), _stage("Rigid", fixed, mask, {4: 30, 2: 20}, 20000))
    return matrix, match(fixed, grown(brain, fixed.grid, -8), moving, Warp([matrix]))


@dataclass(frozen=True, eq=False)
class Normalization:
    """`forward` takes MNI points to the participant's and `inverse` back; `files` holds them in that order."""

    forward: Warp
    inverse: Warp
    files: tuple[Path, Path]
    match: float
    stretch: np.ndarray
    """The brain's lengths along its three principal axes, as shares of the template's."""


def normalize(ants: Ants, image: Image, voxel_size: float) -> Normalization:
    """Register a whole head, or a mean EPI, to the template: affinely, then by SyN down to `voxel_size`."""
    grid = mni_grid(voxel_size, margin=round(8 / voxel_size))
    fixed, brain = Image(template("t1", grid), grid), brain_mask(grid)
    # The template has no skull. Just outside a real brain lie fluid and bone, as dark as its background.
    mask, center = grown(brain, grid, 4), center_of(brain, grid)
    image = image.coarsened(voxel_size)
    shift = image.head_center - center
    starts = [rigid(np.array([*shift, pitch, 0, 0]), center) @ _scaling(0.92, center) for pitch in _PITCHES]
    start = _best_start(ants, fixed, mask, image, starts, ["Rigid", "Affine"])
    affine = _linear(ants, start, center, _stage("Affine", fixed, mask, {4: 50}, 20000))
    # Judged before the warp, which can bend any image into some likeness of the template.
    agreement = match(fixed, grown(brain, grid, -8), image, Warp([affine]))
    write_affines(ants.folder / "start.txt", [affine], center)
    # Without this mask, the warp would pull the last slice out to the edge of the brain.
    ants.put("view", np.ones(image.grid.shape), image.grid)
    shrinks = [round(level / voxel_size) for level in (8, 4, 2) if level >= 0.7 * voxel_size]
    iterations = [40, 30, 10][: len(shrinks)]
    ants.register(
        f"--float 1 -r start.txt -t SyN[0.2,3,0] -m Mattes[fixed.nii,moving.nii,1,32] -x [mask.nii,view.nii] -u 0 "
        f"-c [{'x'.join(map(str, iterations))},1e-6,8] -f {'x'.join(map(str, shrinks))} "
        f"-s {'x'.join(str((shrink - 1) / 2) for shrink in shrinks)}vox --write-composite-transform 1 -o warp"
    )
    files = (ants.folder / "warpComposite.h5", ants.folder / "warpInverseComposite.h5")
    stretch = np.linalg.svd(affine[:3, :3], compute_uv=False)
    return Normalization(read_warp(files[0]), read_warp(files[1]), files, agreement, stretch)


def _scaling(factor: float, center: np.ndarray) -> np.ndarray:
    return from_matvec(np.eye(3) * factor, center * (1 - factor))
