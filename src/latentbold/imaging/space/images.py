"""Voxel grids, and reading, writing and resampling NIfTI images."""

import math
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from isal import igzip, isal_zlib
from nibabel.affines import apply_affine, from_matvec, voxel_sizes
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from nibabel.wrapstruct import WrapStructError

from latentbold.core.errors import InputError
from latentbold.imaging.space.image_files import parts_of, why_no_content
from latentbold.imaging.space.in_memory import InMemory, Source
from latentbold.imaging.space.settings import Orientation

_DAMAGE: Any = (OSError, EOFError, ImageFileError, HeaderDataError, WrapStructError, zlib.error, isal_zlib.error)
_VOLUMES_ONLY = "Only volumes can be analysed: give NIfTI images."


@dataclass(frozen=True, eq=False)
class Grid:
    """Where the voxels of a volume lie. `code` is NIfTI's name of the space: 4 for MNI, 2 for any other."""

    shape: tuple[int, ...]
    affine: np.ndarray
    code: int = 2

    @property
    def zooms(self) -> np.ndarray:
        return voxel_sizes(self.affine)

    def matches(self, other: "Grid") -> bool:
        return self.shape == other.shape and np.allclose(self.affine, other.affine, atol=1e-3)

    def millimetres(self, voxels: np.ndarray) -> np.ndarray:
        return apply_affine(self.affine, voxels)

    def as_las(self, volume: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The volume and its voxel sizes with axes running left, anterior, superior, as SPM stores MNI images."""
        turn = nib.orientations.ornt_transform(nib.io_orientation(self.affine), nib.orientations.axcodes2ornt("LAS"))
        return nib.apply_orientation(volume, turn), self.zooms[np.argsort(turn[:, 0])]


@contextmanager
def _reading(path: Source) -> Iterator[None]:
    """Turn whatever a damaged file makes the readers raise into one message."""
    try:
        yield
    except PermissionError as error:
        raise InputError(f"Cannot read the image {error.filename}: you have no permission to read it.") from error
    except _DAMAGE as error:
        raise InputError(
            f"Cannot read the image {path}: the file is damaged, cut short or not a NIfTI image ({error}). "
            "Copy or download it again."
        ) from error


def open_image(path: Source) -> Any:
    """The image with its header read and its voxels left on disk."""
    if isinstance(path, InMemory):
        return path.content
    if path.name.endswith((".gii", ".gii.gz")):
        raise InputError(f"{path} is a GIFTI file, which holds a surface. {_VOLUMES_ONLY}")
    with _reading(path):
        for part in parts_of(path):
            if cause := why_no_content(part):
                raise InputError(f"Cannot read the image {part}: {cause}.")
        image: Any = nib.load(path)
    if isinstance(image, nib.Cifti2Image):
        raise InputError(f"{path} is a CIFTI file, which holds grayordinates. {_VOLUMES_ONLY}")
    if not isinstance(image, nib.AnalyzeImage):  # of which NIfTI is a kind
        raise InputError(f"{path} is neither a NIfTI nor an Analyze image. Convert it to NIfTI.")
    if image.get_data_dtype().kind not in "fiu":
        raise InputError(f"{path} holds colours or complex numbers, but one real number per voxel is needed.")
    return image


def space_code(image: Any) -> int:
    """NIfTI's number for the image's space; 0 if the header does not place the voxels."""
    header = image.header
    return int(header["sform_code"]) or int(header["qform_code"]) if "sform_code" in header else 0


def grid_of(image: Any) -> Grid:
    name = image.get_filename() or "An image"
    if not (code := space_code(image)):
        raise InputError(
            f"{name} does not state its orientation, so left and right are unknown. Save it as NIfTI with an sform "
            "or a qform. For a group test's maps, a region's mask or an atlas, you can instead add `orientation: LAS` "
            "(radiological) or `orientation: RAS` (neurological) beside its path."
        )
    if not np.isfinite(image.affine).all() or not np.linalg.det(image.affine):
        raise InputError(f"The header of {name} gives its voxels no size or position. Save it with a valid sform.")
    return Grid((*image.shape, 1)[:3], image.affine, code)


def _stated_affine(path: Source, image: Any, orientation: Orientation) -> np.ndarray:
    position = image.file_map.get("mat")
    if position and Path(position.filename).exists():
        if (axes := "".join(nib.aff2axcodes(image.affine))) != orientation.axes:
            raise InputError(f"{position.filename} gives the orientation {axes}, but the config {orientation.axes}.")
        return image.affine
    origin = np.array(orientation.origin or (image.header["origin"][:3] if "origin" in image.header else 0), float)
    if not origin.any():
        raise InputError(
            f"{path} does not state its origin. Give the voxel at 0, 0, 0 mm, counted from 1, as in "
            f"`orientation: {{axes: {orientation.axes}, origin: [46, 64, 37]}}`."
        )
    steps = np.zeros((3, 3))
    for axis, (world_axis, sign) in enumerate(nib.orientations.axcodes2ornt(orientation.axes)):
        steps[int(world_axis), axis] = sign * abs(image.header["pixdim"][axis + 1])
    return from_matvec(steps, -steps @ (origin - 1))


def oriented(path: Source, orientation: Orientation | None) -> InMemory:
    """The opened image, placed as the user says if its header does not place it, as Analyze's never does."""
    image = open_image(path)
    if orientation and not space_code(image):
        placed = nib.Nifti1Image(image.dataobj, _stated_affine(path, image, orientation))
        placed.header["descrip"] = image.header["descrip"]
        image = placed
    return InMemory(str(path), image)


def open_volume(path: Source) -> Any:
    """As `open_image`, for an image that must hold one volume."""
    image = open_image(path)
    if np.prod(image.shape[3:]) != 1:
        raise InputError(f"{path} holds {np.prod(image.shape[3:])} volumes, but one is needed here.")
    return image


def read_volume(path: Source) -> tuple[np.ndarray, Grid]:
    image = open_volume(path)
    grid = grid_of(image)
    (volume,) = stream_volumes(InMemory(str(path), image))
    return volume, grid


def _with_exact_zeros(volume: np.ndarray, stored: Any) -> np.ndarray:
    """Integers with an intercept have no code for zero, which marks missing data. The nearest one stands for it."""
    if getattr(stored, "inter", 0) and stored.dtype.kind in "iu":
        volume[np.abs(volume) < 0.51 * abs(stored.slope)] = 0
    return volume


def stream_volumes(path: Source) -> Iterator[np.ndarray]:
    """Each volume in turn, as a new float32 array, so that a whole run is never in memory."""
    stored = open_image(path).dataobj
    shape, count = (*stored.shape, 1)[:3], math.prod(stored.shape[3:])
    if not isinstance(getattr(stored, "file_like", None), str):
        run = np.reshape(stored, (*shape, count))
        yield from (_with_exact_zeros(np.array(run[..., scan], np.float32, order="F"), stored) for scan in range(count))
        return
    # ISA-L inflates several times as fast as the zlib that nibabel uses.
    opener: Any = igzip.open if stored.file_like.endswith(".gz") else nib.openers.ImageOpener
    with _reading(path), opener(stored.file_like, "rb") as file:
        file.read(stored.offset)
        for number in range(1, count + 1):
            values = np.empty(math.prod(shape), stored.dtype)
            if file.readinto(values.view(np.uint8)) < values.nbytes:
                raise EOFError("the file ends before its last volume")
            if number == count:
                file.read()  # gzip compares its checksum only at the end
            volume = values.astype(np.float32, copy=False)
            if (stored.slope, stored.inter) != (1, 0):
                volume *= np.float32(stored.slope)
                volume += np.float32(stored.inter)
            yield _with_exact_zeros(volume, stored).reshape(shape, order="F")


def as_image(
    data: np.ndarray, grid: Grid, description: str = "", intent: tuple = (), tr: float | None = None
) -> nib.Nifti1Image:
    """An image whose sform and qform agree, since viewers differ in which they read."""
    kinds = {"b": np.uint8, "f": np.float32}
    image = nib.Nifti1Image(data.astype(kinds.get(data.dtype.kind, data.dtype), copy=False), grid.affine)
    image.set_sform(grid.affine, grid.code)
    image.set_qform(grid.affine, grid.code)
    image.header.set_xyzt_units("mm", "sec")
    image.header["descrip"] = description.encode()[:79]
    if intent:
        image.header.set_intent(*intent)
    if tr:
        image.header["pixdim"][4] = tr
    return image


@contextmanager
def _writing(path: Path) -> Iterator[Any]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, igzip.IGzipFile("", "wb", 1, file, mtime=0) as stream:
        yield stream


def save_image(image: nib.Nifti1Image, path: Path) -> None:
    """Write a .nii.gz file."""
    with _writing(path) as stream:
        image.to_stream(stream)


def write_image(
    path: Path, data: np.ndarray, grid: Grid, description: str = "", intent: tuple = (), tr: float | None = None
) -> None:
    save_image(as_image(data, grid, description, intent, tr), path)


def write_volumes(
    path: Path,
    volumes: Iterable[np.ndarray],
    count: int,
    grid: Grid,
    description: str = "",
    tr: float | None = None,
    step: float = 1,
) -> None:
    """Write a 4-D .nii.gz file of `count` volumes, one at a time. Their values are in units of `step`."""
    with _writing(path) as stream:
        for number, volume in enumerate(volumes):
            if not number:
                header = as_image(volume[..., None], grid, description, tr=tr).header
                header.set_data_shape((*grid.shape, count))
                header.set_slope_inter(step, 0)
                header.write_to(stream)
            stream.write(volume.astype(header.get_data_dtype(), copy=False).tobytes("F"))


def description_of(path: Source) -> str:
    return open_image(path).header["descrip"].item().decode(errors="replace")


def stored_positions(mask: np.ndarray) -> np.ndarray:
    """Where the voxels of `volume[mask]` lie in `volume.ravel(order="F")`, which is NIfTI's order and needs no copy."""
    return np.asarray(np.ravel_multi_index(np.nonzero(mask), mask.shape, order="F"))


def unmask(values: np.ndarray, mask: np.ndarray, outside: float = np.nan) -> np.ndarray:
    volume = np.full(mask.shape + values.shape[1:], outside, values.dtype, order="F")
    volume[mask] = values
    return volume


def resample(volume: np.ndarray, source: Grid, target: Grid, *, nearest: bool, outside: float = 0) -> np.ndarray:
    """The volume on another grid: by nearest neighbour for masks and labels, otherwise trilinear.

    It equals nilearn's `resample_img` (tests/imaging/test_maps.py), without the time that importing nilearn takes.
    """
    if source.matches(target):
        return volume
    from scipy import ndimage

    mapping = np.linalg.solve(source.affine, target.affine)
    if np.allclose(mapping, mapping.round(), atol=1e-4):
        # Flips and whole-voxel shifts need no interpolation, which would spread NaN to neighbours.
        mapping, nearest = mapping.round(), True
    return ndimage.affine_transform(
        volume, mapping, output_shape=target.shape, order=0 if nearest else 1, mode="grid-constant", cval=outside
    )


def read_mask(path: Source, target: Grid) -> np.ndarray:
    volume, grid = read_volume(path)
    return resample(volume > 0, grid, target, nearest=True)
