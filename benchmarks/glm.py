"""The first level from files to contrast maps, against nilearn's. Each side runs in a process of its own."""

import multiprocessing
import os
import resource
import sys
import tempfile
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

SCANS, TR, FWHM = 270, 2.0, 8.0
CONTRAST = "split[identified]:inequity - split[unidentified]:inequity"


def _write_study(root: Path) -> None:
    """Two runs as fMRIPrep writes them: float32 on the 97 x 115 x 97 grid, with signal outside the brain too."""
    from latentbold.imaging.runs.confounds import MOTION
    from latentbold.imaging.space.images import Grid, write_image
    from latentbold.simulate.bold import Head, scans
    from latentbold.simulate.bold_events import Timing, responses, timed_events, trial_weights
    from latentbold.simulate.bold_settings import Bold

    rng, bold = np.random.default_rng(0), Bold(voxel_size=2)
    head, padding = Head.of(bold), ((8, 9), (10, 9), (3, 14))
    affine = head.grid.affine.copy()
    affine[:3, 3] -= [2 * before for before, _ in padding]
    mask = np.pad(head.mask, padding)
    grid, folder = Grid(mask.shape, affine), root / "sub-01/func"
    for run in (1, 2):
        dictator = rng.choice([6, 7, 10, 11, 12], 40)
        trials = pd.DataFrame({"trial": range(40), "dictator": dictator, "recipient": 12 - dictator})
        trials = trials.assign(context=rng.permutation(["identified", "unidentified"] * 20), inequity=2 * dictator - 12)
        events = timed_events(trials, bold, rng)[0].merge(trials)
        events["onset"] *= (SCANS * TR - 16) / events["onset"].max()
        evoked = responses(events, trial_weights(trials, bold), bold, Timing.spm(SCANS, TR), rng)
        motion = pd.DataFrame(rng.normal(0, 0.01, (SCANS, 6)).cumsum(axis=0), columns=MOTION)
        volumes = np.pad(scans(head, evoked, motion.to_numpy(), bold, rng), (*padding, (0, 0))).astype(np.float32, "F")
        for volume in volumes.T:
            volume += 10 * rng.random(volume.shape, np.float32)
        stem = f"sub-01_task-x_run-{run}"
        write_image(folder / f"{stem}_bold.nii.gz", volumes, grid, tr=TR)
        write_image(folder / f"{stem}_desc-brain_mask.nii.gz", mask, grid)
        events.to_csv(folder / f"{stem}_events.tsv", sep="\t", index=False)
        motion.to_csv(folder / f"{stem}_desc-confounds_timeseries.tsv", sep="\t", index=False)
    (root / "task-x_bold.json").write_text(f'{{"RepetitionTime": {TR}}}')


def _ours(root: Path) -> None:
    from latentbold.config.study import Imaging
    from latentbold.imaging.glm.map_writer import MapWriter, into_folder
    from latentbold.imaging.glm.outputs import fit_and_write
    from latentbold.imaging.glm.participant import load_participant
    from latentbold.imaging.runs.bids import find_runs

    glm = {
        "events": {"split": {"by": "context", "modulators": "inequity"}, "response": {}},
        "contrasts": {"c": CONTRAST},
    }
    imaging = Imaging(bids=root, derivatives=root, smoothing=FWHM, glms={"m": glm})
    participant = load_participant(find_runs(imaging).runs["01"], imaging, imaging.glms)
    writer = MapWriter.reading(into_folder(root / "ours", "01", {}), participant, FWHM)
    fit_and_write(writer, {"m": participant.designs("m")})


def _nilearn(root: Path) -> None:
    from nilearn.glm.first_level import FirstLevelModel

    def files(ending: str) -> list[Path]:
        return sorted(root.glob(f"sub-01/func/*{ending}"))

    def modelled(path: Path) -> pd.DataFrame:
        events = pd.read_csv(path, sep="\t")
        split = events[events["trial_type"] == "split"]
        centred = split["inequity"] - split.groupby("context")["inequity"].transform("mean")
        parts = [events.drop(split.index), split.assign(trial_type=split["context"])]
        parts.append(split.assign(trial_type=split["context"] + "_slope", modulation=centred))
        return pd.concat(parts)[["onset", "duration", "trial_type", "modulation"]].fillna(1)

    options = {"t_r": TR, "slice_time_ref": 7 / 16, "hrf_model": "spm", "high_pass": 1 / 128, "smoothing_fwhm": FWHM}
    model = FirstLevelModel(mask_img=files("mask.nii.gz")[0], **options)
    confounds = [pd.read_csv(path, sep="\t") for path in files("timeseries.tsv")]
    model.fit(files("bold.nii.gz"), [modelled(path) for path in files("events.tsv")], confounds)
    maps = model.compute_contrast(["identified_slope - unidentified_slope"] * 2, output_type="all")
    for name in ("effect_size", "effect_variance", "stat"):
        maps[name].to_filename(root / f"nilearn_{name}.nii.gz")


def _measured(work: Callable[[Path], None], root: Path) -> tuple[float, float]:
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        work(root)
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)


def glm() -> None:
    """Two 270-volume runs at 2 mm, files to contrast maps, against nilearn (target: 3, in a quarter of the memory)."""
    import nibabel as nib

    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
            _, own, peer = (pool.submit(_measured, work, root).result() for work in (_write_study, _ours, _nilearn))
        ours, theirs = (nib.load(next(root.rglob(name))).get_fdata() for name in ("*stat-t_*", "nilearn_stat*"))
    inside = np.isfinite(ours)
    print(f"{inside.sum()} voxels, {FWHM:g} mm smoothing, AR(1), six confounds; one thread, imports included")
    print(f"latentbold {own[0]:6.1f} CPU s {own[1]:6.2f} GB")
    print(f"nilearn    {peer[0]:6.1f} CPU s {peer[1]:6.2f} GB")
    print(f"The t maps correlate at {np.corrcoef(ours[inside], theirs[inside])[0, 1]:.3f}.")
    print(f"memory share {own[1] / peer[1]:.2f}")
    print(f"ratio {peer[0] / own[0]:.1f}")


CASES = {"glm": glm}
