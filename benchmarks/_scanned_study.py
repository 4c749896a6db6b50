"""A scanned lottery study in fMRIPrep's layout, of any size, for timing. Only the first participant has real scans."""

import gzip
import json
import os
import shutil
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from isal import igzip
from nibabel.affines import from_matvec

from latentbold.core.results import write_result
from latentbold.imaging.runs.confounds import MOTION
from latentbold.imaging.space.images import Grid, as_image, unmask, write_image
from latentbold.imaging.space.smoothing import smoother
from latentbold.imaging.space.template import brain_mask

GRID = Grid((97, 115, 97), from_matvec(2 * np.eye(3), [-96.5, -132.5, -78.5]), 4)
VOLUMES, TR = 270, 2.0
STRIATUM = [-10, 10, -8]
_SPACE = "space-MNI152NLin2009cAsym_res-2"
_OTHER_CONFOUNDS = 200

GLMS = {
    "value": {
        "events": {
            "offer": {"by": "domain", "modulators": ["stake"]},
            "press": {"duration": "response_time"},
            "feedback": {"modulators": ["outcome"]},
        },
        "contrasts": {"stake": "offer[gain]:stake - offer[loss]:stake", "outcome": "feedback:outcome"},
    },
    "choice": {
        "events": {"offer": {"by": "choice"}, "press": {"duration": "0"}, "feedback": {}},
        "contrasts": {"risk": "offer[1] - offer[0]"},
    },
    "surprise": {
        "events": {"offer": {}, "feedback": {"modulators": {"error": "outcome - odds"}}},
        "contrasts": {"error": "feedback:error"},
        "hrf_derivatives": "time",
    },
}
DECODING = {"events": "offer", "labels": "choice", "by": "domain", "levels": ["gain", "loss"], "betas": "lss"}
SEEDS = {"striatum": {"sphere": STRIATUM, "radius": 6}, "insula": {"sphere": [34, 20, 0], "radius": 6}}
PPI = {"seeds": SEEDS, "contrasts": {"domain": "offer[gain] - offer[loss]"}}
MAPS = "maps/sub-{subject}.nii.gz"


@dataclass(frozen=True)
class Size:
    participants: int = 27
    trials: int = 80
    volumes: int = VOLUMES

    @property
    def subjects(self) -> list[str]:
        return [f"{number:03d}" for number in range(1, self.participants + 1)]


def config() -> dict[str, Any]:
    course = {"region": "striatum", "glm": "value", "event": "feedback", "expected": "odds"}
    return {
        "data": {"trials": "trials.csv", "participants": "people.csv"},
        "task": {"options": [0, 1]},
        "models": {"learner": {"model": "rescorla_wagner"}},
        "imaging": {
            "bids": "bids",
            "derivatives": "bids/derivatives/fmriprep",
            "glms": GLMS,
            "decoding": {"risky": DECODING | {"glm": "value", "regions": "striatum"}},
            "ppi": {"links": PPI | {"glm": "value"}},
            "groups": {"mean": {"maps": MAPS}, "slope": {"maps": MAPS, "covariates": {"rate": "learner.alpha"}}},
            "regions": {"striatum": SEEDS["striatum"]},
        },
        "time_courses": {"striatum": course},
        "uncertainty": {"draws": 10},
    }


def _motion() -> np.ndarray:
    return np.random.default_rng(1).normal(0, np.repeat([0.02, 0.0004], 3), (VOLUMES, 6)).cumsum(axis=0)


def _of_run(bold: Path, run: int) -> Path:
    return bold.with_name(f"run-{run}_{bold.name}")


def write_bold(path: Path, volumes: int) -> None:
    """16-bit noise throughout the grid, with traces of motion in a third of the brain. It repeats every 270 volumes."""
    rng, mask, body = np.random.default_rng(2), brain_mask(GRID), path.with_name("volumes.gz")
    if not body.exists():
        baseline, noise = np.asfortranarray(40 + 960 * mask, np.float32), np.zeros(GRID.shape, np.float32, "F")
        moved = np.asfortranarray(mask & (np.indices(GRID.shape)[1] > 68), np.float32)
        with igzip.open(body, "wb", 1) as stream:
            for shift in _motion()[:, 0].astype(np.float32):
                noise = 0.3 * noise + rng.standard_normal(GRID.shape[::-1], np.float32).T
                stream.write((baseline + 10 * noise + 30 * shift * moved).astype(np.int16).tobytes("F"))
    header = as_image(np.zeros((*GRID.shape, 1), np.int16), GRID, tr=TR).header
    header.set_data_shape((*GRID.shape, volumes))
    for run in (1, 2):
        # The runs differ in their scale, since the same scan twice would be refused.
        header.set_slope_inter(run, 0)
        with igzip.open(_of_run(path, run), "wb") as stream:
            header.write_to(stream)
        with _of_run(path, run).open("ab") as file:
            for _ in range(volumes // VOLUMES):
                with body.open("rb") as part:
                    shutil.copyfileobj(part, file)


@cache
def _still_volumes(count: int) -> bytes:
    """Compressed: two volumes of a head, which are all that a dry run reads, and then blank ones."""
    head = (40 + 960 * brain_mask(GRID)).astype(np.int16).tobytes("F")
    return gzip.compress(2 * head) + (count - 2) * gzip.compress(bytes(len(head)))


def _write_stand_in(path: Path, volumes: int, scale: int) -> None:
    """A small file for a run that is never fitted. Its `scale` keeps it from being refused as another run's copy."""
    header = as_image(np.zeros((*GRID.shape, 1), np.int16), GRID, tr=TR).header
    header.set_data_shape((*GRID.shape, volumes))
    header.set_slope_inter(scale, 0)
    with igzip.open(path, "wb") as stream:
        header.write_to(stream)
    with path.open("ab") as file:
        file.write(_still_volumes(volumes))


def _run_tables(trials: int, seconds: float, rng: np.random.Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A run's trials, each with an offer of its own, and its events."""
    table = pd.DataFrame({"trial": np.arange(1, trials + 1), "odds": rng.uniform(0.2, 0.8, trials).round(3)})
    table["domain"], table["stake"] = rng.permutation(["gain", "loss"] * (trials // 2)), rng.uniform(1, 9, trials)
    table["choice"], table["outcome"] = rng.integers(2, size=trials), 1 * (rng.random(trials) < table["odds"])
    step = (seconds - 20) / trials
    starts, times = step * (np.arange(trials) + rng.uniform(0, 0.2, trials)), rng.uniform(0.3, 1.5, trials)
    phases = [
        pd.DataFrame({"onset": starts + step * at, "duration": 1, "trial_type": name, "trial": table["trial"]})
        for name, at in {"offer": 0, "press": rng.uniform(0.2, 0.4, trials), "feedback": 0.6}.items()
    ]
    phases[1]["response_time"] = times
    return table, pd.concat(phases).sort_values("onset").round(3)


def write_study(folder: Path, size: Size, bold: Path) -> None:
    """The tables, and the BIDS folder whose first participant's runs link to `bold`."""
    rng, trials, root = np.random.default_rng(3), [], folder / "bids"
    write_image(mask := folder / "mask.nii.gz", brain_mask(GRID), GRID)
    others = [f"a_comp_cor_{number:02d}" for number in range(_OTHER_CONFOUNDS)]
    values = [rng.normal(size=(size.volumes, len(others))), np.tile(_motion(), (size.volumes // VOLUMES, 1))]
    write_result(pd.DataFrame(np.hstack(values), columns=[*others, *MOTION]), confounds := folder / "confounds.tsv")
    for subject, run in ((subject, run) for subject in size.subjects for run in (1, 2)):
        name = f"sub-{subject}/func/sub-{subject}_task-lottery_run-{run}"
        raw, derived = root / name, root / "derivatives/fmriprep" / name
        for stem in (raw, derived):
            stem.parent.mkdir(parents=True, exist_ok=True)
        table, events = _run_tables(size.trials // 2, size.volumes * TR, rng)
        trials.append(table.assign(subject=subject, run=run))
        events.to_csv(f"{raw}_events.tsv", sep="\t", index=False, na_rep="n/a")
        image = Path(f"{derived}_{_SPACE}_desc-preproc_bold.nii.gz")
        if subject == size.subjects[0]:
            os.link(_of_run(bold, run), image)
        else:
            _write_stand_in(image, size.volumes, scale=len(trials))
        os.link(mask, f"{derived}_{_SPACE}_desc-brain_mask.nii.gz")
        os.link(confounds, f"{derived}_desc-confounds_timeseries.tsv")
        sidecar = json.dumps({"RepetitionTime": TR, "SliceTimingCorrected": True, "StartTime": 0.98})
        Path(f"{derived}_{_SPACE}_desc-preproc_bold.json").write_text(sidecar)
    pd.concat(trials).to_csv(folder / "trials.csv", index=False)
    pd.DataFrame({"subject": size.subjects, "rate": rng.beta(2, 4, size.participants)}).to_csv(
        folder / "people.csv", index=False
    )


def write_maps(folder: Path, size: Size) -> None:
    """Contrast maps of smooth noise, with an effect in the striatum that grows with each participant's rate."""
    rng, mask, smooth = np.random.default_rng(4), brain_mask(GRID), smoother(GRID, 9)
    blob = np.exp(-((np.linalg.norm(GRID.millimetres(np.argwhere(mask)) - STRIATUM, axis=1) / 10) ** 2))
    for subject, rate in zip(size.subjects, pd.read_csv(folder / "people.csv")["rate"], strict=True):
        noise = smooth(rng.standard_normal(GRID.shape[::-1], np.float32).T)[mask]
        write_image(folder / MAPS.format(subject=subject), unmask(noise / noise.std() + 12 * rate * blob, mask), GRID)


def write_links(folder: Path) -> None:
    """Stand in for the fit, whose estimates the covariate test takes."""
    people, links = pd.read_csv(folder / "people.csv", dtype={"subject": str}), folder / "results/links/learner"
    means = people.rename(columns={"rate": "learner.alpha"}).assign(model="learner")
    draws = pd.concat(means.assign(draw=draw) for draw in range(10))
    draws["learner.alpha"] += np.random.default_rng(5).normal(0, 0.05, len(draws))
    links.mkdir(parents=True)
    write_result(means, links / "participants.tsv")
    write_result(draws, links / "draws.tsv")


def copy_first_participant(folder: Path, size: Size) -> None:
    """Give everyone the first participant's results, for the rules that gather them."""
    first, *others = (folder / f"results/imaging/sub-{subject}" for subject in size.subjects)
    for home in others:
        home.mkdir()
        for path in first.iterdir():
            copy = home / path.name.replace(first.name, home.name)
            if path.suffix == ".tsv" and "design" not in path.name:
                text = path.read_text().replace(first.name, home.name)
                copy.write_text(text.replace(f"\n{first.name[4:]}\t", f"\n{home.name[4:]}\t"))
            else:
                os.link(path, copy)
