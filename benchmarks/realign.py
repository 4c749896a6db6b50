"""Realignment against ANTsPy's `motion_correction`, and the accuracy of normalisation."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from _common import cpu_seconds
from nibabel.affines import apply_affine
from threadpoolctl import threadpool_limits

from latentbold.imaging.preprocessing.alignment import read_run, realign_run
from latentbold.imaging.preprocessing.ants import Ants, ants_python, one_thread
from latentbold.imaging.preprocessing.inputs import RawRun
from latentbold.imaging.preprocessing.interpolation import Spline, covered, points_of
from latentbold.imaging.preprocessing.registration import Image, coregister, normalize, unbiased
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.imaging.preprocessing.transforms import read_affine, rigid, rigid_parameters
from latentbold.imaging.runs.bids import Run
from latentbold.imaging.space.images import Grid, read_volume, write_image
from latentbold.imaging.space.template import brain_mask, mni_grid
from latentbold.imaging.space.volumes import as_ras, grown
from latentbold.simulate.raw_head import Shape, field_of_view, received, scan

VOLUMES, EVERY = 270, 9
EPI_MM = (224, 224, 115.5)
REAL_T1 = Path("/usr/share/mricron/templates/ch2.nii.gz")
PEER = """
import shutil, time, ants
image = ants.image_read("sample.nii.gz")
start = time.process_time()
result = ants.motion_correction(image)
print(time.process_time() - start)
for index, files in enumerate(result["motion_parameters"]):
    shutil.move(files[0], f"{index}.mat")
"""


def _motion_error(found: np.ndarray, poses: np.ndarray, center: np.ndarray) -> tuple[float, float]:
    """RMS in mm and degrees. Each tool chooses its own reference, so a constant offset does not count."""
    errors = np.array([rigid_parameters(x, center) for x in np.linalg.inv(poses) @ found])
    return float(np.sqrt(errors[:, :3].var(axis=0).mean())), float(
        np.degrees(np.sqrt(errors[:, 3:].var(axis=0).mean()))
    )


@threadpool_limits.wrap(1)
def realign() -> None:
    """Realign 270 volumes of 64 x 64 x 33, against ants.motion_correction at its defaults."""
    rng = np.random.default_rng(0)
    shape = Shape.random(2, rng)
    grid = field_of_view(shape.center, EPI_MM, 3.5, tilt=15)
    steps = rng.standard_t(3, (VOLUMES, 6)) * np.repeat([0.05, 0.001], 3)
    poses = np.array([rigid(parameters, shape.center) for parameters in steps.cumsum(axis=0)])
    run = np.stack([received(scan("epi", shape, grid, pose), grid, 15, rng) for pose in poses], axis=-1)
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_image(folder / "run.nii.gz", run, grid, tr=2)
        write_image(folder / "sample.nii.gz", run[..., ::EVERY], grid, tr=2)
        printed = subprocess.check_output([*ants_python(), "-c", PEER], cwd=folder, env=one_thread(), text=True)
        peer_seconds = float(printed.split()[-1]) * EVERY
        theirs = np.array([read_affine(folder / f"{index}.mat") for index in range(VOLUMES // EVERY)])

        def work() -> np.ndarray:
            raw = RawRun(Run({}, folder / "run.nii.gz", (), None, None, None), grid, 2, None)
            with Ants(0) as ants:
                motion = realign_run(ants, raw, 0).motion
            # The peer also returns the realigned run.
            volumes, points = read_run(raw), points_of(grid)
            for index, matrix in enumerate(motion):
                volumes[..., index] = Spline(volumes[..., index], grid)(points, matrix).reshape(grid.shape)
            return motion

        ours, seconds = cpu_seconds(work)
    errors = [_motion_error(found, poses[::EVERY], shape.center) for found in (ours[::EVERY], theirs)]
    print(f"One thread each. The peer was timed on every {EVERY}th volume and scaled, without start-up or reading.")
    print("Ours was timed on all volumes, with both. Errors are on the peer's volumes.")
    for label, time, (mm, degrees) in zip(("latentbold", "ants"), (seconds, peer_seconds), errors, strict=True):
        print(f"{label:12}{time:6.1f} CPU s, RMS error {mm:.3f} mm and {degrees:.3f} degrees")
    print("latentbold on all volumes: {:.3f} mm and {:.3f} degrees".format(*_motion_error(ours, poses, shape.center)))
    if np.greater(*errors).any():
        sys.exit("Our error is the larger.")
    print(f"ratio {peer_seconds / seconds:.1f}")


def _report(label: str, found: np.ndarray, truth: np.ndarray) -> None:
    errors = np.linalg.norm(found - truth, axis=1)
    print(
        f"{label}: mean {errors.mean():.2f} mm, 95% within {np.quantile(errors, 0.95):.2f}, "
        f"largest {errors.max():.2f}; {(errors < 3).mean():.1%} of {len(errors)} within 3 mm",
        flush=True,
    )


def normalization() -> None:
    """Landmark errors at the default 2 mm, on a simulated head and on a real T1; no peer."""
    rng, lattice, size = np.random.default_rng(0), mni_grid(8), Preprocessing().voxel_size
    landmarks = points_of(lattice, grown(brain_mask(lattice), lattice, -8))
    shape = Shape.random(2, rng)
    moved = rigid(np.array([3, -4, 5, 0.06, 0.03, -0.04]), shape.center)
    in_epi = apply_affine(moved, shape.from_mni(landmarks))
    epi_grid, t1_grid = field_of_view(shape.center, EPI_MM, 3.5, 15), field_of_view(shape.center, (200, 250, 230), 2)
    seen = covered(epi_grid, in_epi)
    with Ants(0) as ants:

        def prepared(volume: np.ndarray, grid: Grid) -> Image:
            return unbiased(ants, Image(*as_ras(volume, grid)).coarsened(2))

        epi = prepared(received(scan("epi", shape, epi_grid, moved), epi_grid, 3, rng), epi_grid)
        t1 = prepared(received(scan("t1", shape, t1_grid, np.eye(4)), t1_grid, 15, rng), t1_grid)
        found = normalize(ants, t1, size).inverse(apply_affine(coregister(ants, epi, t1)[0], in_epi))
        _report("EPI through the T1", found[seen], landmarks[seen])
        _report("EPI directly", normalize(ants, epi, size).inverse(in_epi[seen]), landmarks[seen])
        if not REAL_T1.exists():
            sys.exit(f"The rest needs {REAL_T1}, from Debian's mricron-data.")
        real, points = Image(*read_volume(REAL_T1)), shape.to_mni(points_of(t1_grid))
        displaced = prepared(real.coarsened(2).at(points).reshape(t1_grid.shape), t1_grid)
        # This head is not the template, so its truth is where the same landmarks go before it is displaced.
        in_real = normalize(ants, prepared(real.volume, real.grid), size).forward(landmarks)
        _report("Real T1", normalize(ants, displaced, size).inverse(shape.from_mni(in_real)), landmarks)


CASES = {"realign": realign, "normalization": normalization}
