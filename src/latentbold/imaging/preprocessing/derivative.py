"""Writing one participant's folder in fMRIPrep's layout."""

import json
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from latentbold.core.results import write_result
from latentbold.imaging.preprocessing.alignment import Alignment, RealignedRun, read_run
from latentbold.imaging.preprocessing.confounds import confound_table
from latentbold.imaging.preprocessing.interpolation import linear, points_of
from latentbold.imaging.preprocessing.resampling import Resampler, Space, native_mask
from latentbold.imaging.preprocessing.slice_timing import correct_slice_timing
from latentbold.imaging.preprocessing.transforms import Warp, rigid_parameters, write_affines
from latentbold.imaging.runs.confounds import motion_summary
from latentbold.imaging.space.images import Grid, unmask, write_image, write_volumes
from latentbold.imaging.space.template import NATIVE, SPACE, mni_grid, tissue_cores
from latentbold.imaging.space.volumes import as_ras, center_of, foreground

_CARPET_ROWS = {"other": 300, "white_matter": 60, "csf": 40}


@dataclass(frozen=True, eq=False)
class RunQuality:
    """`carpet` has, per tissue, some voxels by scans; `tsnr` is a map on `grid`."""

    summary: dict[str, Any]
    confounds: pd.DataFrame
    carpet: dict[str, np.ndarray]
    tsnr: np.ndarray
    grid: Grid
    skip: int


def write_run(
    path: Path, volumes: Iterable[np.ndarray], grid: Grid, scans: int, tr: float, peak: float, note: str
) -> None:
    """Write volumes as they come, in 16 bits that leave room for interpolation to overshoot `peak`."""
    step = np.float32(2 * peak / 32767)
    stored = (np.rint(volume / step).clip(-32767, 32767).astype(np.int16) for volume in volumes)
    write_volumes(path, stored, scans, grid, note, tr, float(step))


class Derivative:
    """Writes to `home`, the participant's folder; `note` goes into every header."""

    def __init__(self, home: Path, alignment: Alignment, voxel_size: float, note: str) -> None:
        self.home, self.alignment, self.note = home, alignment, note
        self.standard = Space.standard(alignment.normalization.forward, voxel_size)
        self.native = Space.native(self.standard, alignment.normalization.inverse, alignment.runs[0].mean.grid.zooms)

    def write_anatomy(self) -> None:
        stem, anatomy, warps = self.home / "anat" / self.home.name, self.alignment.anatomy, self.alignment.normalization
        mask = native_mask(anatomy.grid, warps.inverse)
        write_image(Path(f"{stem}_desc-brain_mask.nii.gz"), mask, anatomy.grid, self.note)
        for file, (source, target) in zip(warps.files, ((NATIVE, SPACE), (SPACE, NATIVE)), strict=True):
            shutil.copyfile(file, f"{stem}_from-{source}_to-{target}_mode-image_xfm.h5")
        if self.alignment.has_t1:
            write_image(Path(f"{stem}_desc-preproc_T1w.nii.gz"), anatomy.volume, anatomy.grid, self.note)
            moved = unmask(anatomy.at(self.standard.points), self.standard.support, 0)
            write_image(Path(f"{stem}_space-{SPACE}_desc-preproc_T1w.nii.gz"), moved, self.standard.grid, self.note)

    def write_functional(self, realigned: RealignedRun, to_run: np.ndarray) -> RunQuality:
        raw, skip = realigned.raw, realigned.skip
        stem = self.home.joinpath(*[f"ses-{x}" for x in [raw.run.entities.get("ses")] if x], "func", raw.run.name)
        run = read_run(raw)
        sidecar = {"RepetitionTime": raw.tr, "SkullStripped": False, "SliceTimingCorrected": bool(raw.slices)}
        if raw.slices:
            # Brighter first volumes would ring through the rest.
            correct_slice_timing(run[..., skip:], raw.slices, raw.slices.middle, raw.tr)
            sidecar["StartTime"] = raw.slices.middle
        run, peak = as_ras(run, raw.grid)[0], max(run.max(), -run.min())
        standard, native = (
            Resampler(space, realigned.mean, to_run, realigned.motion, skip) for space in (self.standard, self.native)
        )
        series = np.empty((run.shape[3], native.mask.sum()), np.float32)

        def kept(volumes: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
            for scan, volume in enumerate(volumes):
                series[scan] = volume[native.mask]
                yield volume

        for resampler, volumes in ((standard, standard.volumes(run)), (native, kept(native.volumes(run)))):
            named, grid = f"{stem}_space-{resampler.space.name}", resampler.space.grid
            write_image(Path(f"{named}_desc-brain_mask.nii.gz"), resampler.mask, grid, self.note)
            write_image(Path(f"{named}_boldref.nii.gz"), resampler.mean, grid, self.note)
            write_run(Path(f"{named}_desc-preproc_bold.nii.gz"), volumes, grid, len(series), raw.tr, peak, self.note)
            Path(f"{named}_desc-preproc_bold.json").write_text(json.dumps(sidecar, indent=1), encoding="utf-8")
        write_affines(Path(f"{stem}_from-orig_to-boldref_mode-image_desc-hmc_xfm.txt"), realigned.motion)
        write_affines(Path(f"{stem}_from-boldref_to-{NATIVE}_mode-image_desc-coreg_xfm.txt"), [to_run])
        quality = _describe(realigned, series, native, self.alignment.normalization.inverse)
        quality.summary["coverage"] = standard.mask.sum() / self.standard.brain.sum()
        write_result(quality.confounds, f"{stem}_desc-confounds_timeseries.tsv")
        masks = {
            name: {"Method": "aCompCor", "Mask": "combined"} for name in quality.confounds.filter(like="a_comp_cor")
        }
        Path(f"{stem}_desc-confounds_timeseries.json").write_text(json.dumps(masks, indent=1), encoding="utf-8")
        return quality


def _describe(run: RealignedRun, series: np.ndarray, native: Resampler, inverse: Warp) -> RunQuality:
    """The confounds and the quality of a run, from its brain voxels in native space."""
    grid, raw, steady = native.space.grid, run.raw, series[run.skip :]
    in_mni = inverse(points_of(grid, native.mask))
    tissues = {name: linear(core, mni_grid(2), in_mni) > 0.5 for name, core in tissue_cores().items()}
    center = center_of(foreground(run.mean.volume), run.mean.grid)
    motion = np.array([rigid_parameters(matrix, center) for matrix in run.motion])
    confounds = confound_table(motion, series, tissues, raw.tr, run.unsteady, run.skip)
    tsnr = steady.mean(axis=0) / np.maximum(steady.std(axis=0), 1e-9)
    groups = tissues | {"other": ~(tissues["white_matter"] | tissues["csf"])}
    picks = {name: np.flatnonzero(groups[name])[:: 1 + groups[name].sum() // n] for name, n in _CARPET_ROWS.items()}
    carpet = {name: series[:, voxels].T for name, voxels in picks.items()}
    summary = {"run": raw.run.name, "volumes": len(series), "unsteady": run.unsteady}
    summary |= {"slice_timing": bool(raw.slices), **motion_summary(confounds, run.skip), "tsnr": np.median(tsnr)}
    return RunQuality(summary, confounds, carpet, unmask(tsnr, native.mask), grid, run.skip)
