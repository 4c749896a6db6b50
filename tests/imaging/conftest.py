import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import gamma

import latentbold as lb
from latentbold.config.study import Imaging
from latentbold.imaging.glm.participant import load_participant
from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.confounds import MOTION
from latentbold.imaging.space.images import Grid, write_image


@pytest.fixture(scope="session")
def spm(shared):
    return shared / "reference/spm12"


@pytest.fixture(scope="session")
def aal():
    folder = Path("/usr/share/mricron/templates")
    if not folder.is_dir():
        pytest.skip("needs the AAL atlas of Debian's mricron-data")
    return {"image": str(folder / "aal.nii.gz"), "labels": str(folder / "aal.nii.txt")}


class Dataset:
    """A small BIDS data set with fMRIPrep's derivatives, built run by run."""

    GRID = Grid((7, 8, 6), np.diag([3.0, 3, 3, 1]))
    SCANS = 60

    def __init__(self, root):
        self.root, self.derivatives = root, root / "derivatives/fmriprep"
        self.rng = np.random.default_rng(0)
        self.sidecar("task-x_bold.json", RepetitionTime=2)

    def sidecar(self, path, **content):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_text(json.dumps(content))

    def events(self):
        columns = {"onset": 8.0 + 9 * np.arange(12), "duration": 2, "trial_type": "cue", "trial": np.arange(1, 13)}
        return pd.DataFrame(columns | {"kind": ["a", "b"] * 6, "value": self.rng.normal(5, 1, 12).round(3)})

    def confounds(self, scans=SCANS):
        return pd.DataFrame(self.rng.normal(0, 1, (scans, 6)) * np.repeat([0.02, 0.0004], 3), columns=MOTION)

    def add(self, stem="sub-01_task-x_run-1", *, events=None, confounds=None, data=None, mask=None, **options):
        folder = Path(*re.findall(r"(?:sub|ses)-[^_]+", stem), "func")
        (self.root / folder).mkdir(parents=True, exist_ok=True)
        data = self.rng.normal(100, 1, (*self.GRID.shape, self.SCANS)) if data is None else data
        placed = self.derivatives / folder / f"{stem}_space-{options.get('space', 'MNI152NLin2009cAsym')}"
        write_image(Path(f"{placed}_desc-preproc_bold.nii.gz"), data, self.GRID, tr=options.get("tr", 2))
        mask = np.ones(self.GRID.shape, bool) if mask is None else mask
        write_image(Path(f"{placed}_desc-brain_mask.nii.gz"), mask, self.GRID)
        tsv = {"sep": "\t", "index": False, "na_rep": "n/a"}
        confounds = self.confounds(data.shape[3]) if confounds is None else confounds
        confounds.to_csv(self.derivatives / folder / f"{stem}_desc-confounds_timeseries.tsv", **tsv)
        events = self.events() if events is None else events
        events.to_csv(self.root / folder / f"{options.get('raw', stem)}_events.tsv", **tsv)

    def response(self, events, scans=SCANS):
        """The canonical response in closed form, at SPM's sampling times. A duration of 0 is a unit impulse."""
        lags = np.arange(scans)[:, None] * 2 + 0.875 - events["onset"].to_numpy()
        durations = events["duration"].to_numpy()

        def double_gamma(function, times):
            return 1.2 * (function(times, 6) - function(times, 16) / 6)

        boxcars = double_gamma(gamma.cdf, lags) - double_gamma(gamma.cdf, lags - durations - 0.125)
        return np.where(durations == 0, double_gamma(gamma.pdf, lags), boxcars).sum(axis=1)

    def scans(self, signal):
        """Every voxel follows `signal`, in percent of 1000, with little noise."""
        return 1000 + 10 * signal + self.rng.normal(0, 0.2, (*self.GRID.shape, len(signal)))

    def fit(self, events, contrasts, subject="01", select=None, **settings):
        runs = lb.find_runs(self.root, subject, derivatives=self.derivatives, select=select)
        settings = {"smoothing": 0, "confounds": [], "noise": "white"} | settings
        return lb.glm(runs, {"events": events, "contrasts": contrasts}, **settings)

    def effect(self, events, contrast, **settings):
        """Its mean over the voxels."""
        return np.nanmean(self.fit(events, {"c": contrast}, **settings).maps["c"]["effect"].get_fdata())

    def file(self, pattern):
        (path,) = self.root.rglob(pattern)
        return path

    def config(self, cue=None, contrasts=None, **settings):
        glms = {"m": {"events": {"cue": cue}, "contrasts": contrasts or {}}}
        return {"bids": str(self.root), "derivatives": str(self.derivatives), "glms": glms} | settings

    def load(self, cue=None, trials=None, **settings):
        imaging = Imaging(**self.config(cue, **settings))
        return load_participant(next(iter(find_runs(imaging).runs.values())), imaging, imaging.glms, trials)


@pytest.fixture(scope="session")
def new_dataset():
    return Dataset


@pytest.fixture
def dataset(tmp_path):
    return Dataset(tmp_path / "bids")
