"""Simulated scans as a scanner gives them: in the head's own shape, moving, one slice after another."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
from nibabel.affines import apply_affine
from scipy.interpolate import CubicSpline

from latentbold.core.results import write_result
from latentbold.core.tables.ids import id_key
from latentbold.imaging.preprocessing.interpolation import Spline, covered, points_of
from latentbold.imaging.preprocessing.transforms import rigid, rigid_parameters
from latentbold.imaging.runs.confounds import MOTION
from latentbold.imaging.space.images import Grid, unmask, write_image
from latentbold.simulate.bold_settings import Bold
from latentbold.simulate.raw_head import Shape, anatomy, field_of_view, received, scan

_EPI_MM, _T1_MM = (180, 220, 150), (180, 230, 210)
_EPI_NOISE, _T1_NOISE = 3, 15
_BETWEEN_SCANS = np.repeat([1.5, 0.02], 3)  # mm and radians


class Scanner:
    """One participant's visit. The truth goes to the data set's `sourcedata`."""

    def __init__(self, root: Path, subject: str, bold: Bold, rng: np.random.Generator) -> None:
        assert bold.raw
        self.name, self.bold, self.raw, self.rng = f"sub-{subject}", bold, bold.raw, rng
        self.home, self.truth = root / self.name, root / "sourcedata" / self.name
        self.shape = Shape.random(bold.raw.warp, rng)
        self.grid = field_of_view(self.shape.center, _EPI_MM, bold.voxel_size, bold.raw.tilt)
        slices = self.grid.shape[2]
        self.slice_times = np.argsort([*range(0, slices, 2), *range(1, slices, 2)]) * bold.tr / slices

    def write_anatomy(self) -> None:
        """The T1, and where the planted effects' centres lie in it."""
        if id_key(self.name) not in map(id_key, self.raw.without_t1):
            grid = field_of_view(self.shape.center, _T1_MM, self.raw.t1_voxel_size)
            t1 = received(scan("t1", self.shape, grid, np.eye(4)), grid, _T1_NOISE, self.rng)
            write_image(self.home / f"anat/{self.name}_T1w.nii.gz", np.rint(t1).astype(np.int16), grid, "simulated")
        in_mni = np.reshape([effect.at for effect in self.bold.effects.values()], (-1, 3))
        columns = [f"{space}_{axis}" for space in ("mni", "t1") for axis in "xyz"]
        self.truth.mkdir(parents=True, exist_ok=True)
        landmarks = pd.DataFrame(np.hstack([in_mni, self.shape.from_mni(in_mni)]), columns=columns)
        write_result(landmarks, self.truth / f"{self.name}_landmarks.tsv", True)

    def write_run(
        self, stem: str, changes: np.ndarray, mask: np.ndarray, source: Grid, motion: np.ndarray, sampled_at: float
    ) -> None:
        """Scan a run. `changes` is the relative signal change in MNI space, as the voxels of `mask` by scans."""
        center, tr, scans = self.shape.center, self.bold.tr, np.arange(len(motion))
        start = self.rng.normal(0, _BETWEEN_SCANS)
        poses = [rigid(start + self.raw.motion * parameters, center) for parameters in motion]
        points, tissue = points_of(self.grid), anatomy("epi", self.bold.voxel_size)
        run, change = np.empty((2, len(scans), *self.grid.shape), np.float32)
        for index, pose in enumerate(poses):
            in_mni = self.shape.to_mni(apply_affine(np.linalg.inv(pose), points))
            run[index].flat = tissue(in_mni)
            change[index].flat = Spline(unmask(changes[:, index], mask, 0), source)(in_mni) * covered(source, in_mni)
        for index, time in enumerate(self.slice_times):
            acquired = np.clip(scans + (time - sampled_at) / tr, 0, scans[-1])
            run[..., index] *= 1 + CubicSpline(scans, change[..., index])(acquired)
        volumes = np.stack([np.rint(received(x, self.grid, _EPI_NOISE, self.rng)).astype(np.int16) for x in run], -1)
        write_image(self.home / f"func/{stem}_bold.nii.gz", volumes, self.grid, "simulated", tr=tr)
        sidecar = json.dumps({"SliceTiming": self.slice_times.round(4).tolist()})
        (self.home / f"func/{stem}_bold.json").write_text(sidecar, encoding="utf-8")
        # About the origin, so that a reader needs no centre to rebuild each pose.
        truth = pd.DataFrame([rigid_parameters(pose, np.zeros(3)) for pose in poses], columns=MOTION)
        write_result(truth, self.truth / f"{stem}_motion.tsv", True)
