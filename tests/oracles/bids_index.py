"""A BIDS data set with empty images, and its runs as pybids and latentbold find them."""

import json
from itertools import product

from bids import BIDSLayout

from latentbold.imaging.runs.bids import find_runs
from latentbold.imaging.runs.settings import Scans

SPACE = "MNI152NLin2009cAsym"
DERIVATIVES = "derivatives/fmriprep"


def write_study(root, people):
    """Two sessions of two runs, beside another task and another space, with sidecars at every level."""

    def write(name, **content):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(json.dumps(content) if content else "")

    about = {"Name": "study", "BIDSVersion": "1.9.0"}
    write("dataset_description.json", **about)
    write(f"{DERIVATIVES}/dataset_description.json", **about, DatasetType="derivative", GeneratedBy=[{"Name": "prep"}])
    write("task-choice_bold.json", RepetitionTime=2, EchoTime=0.03, FlipAngle=80)
    write("task-rest_bold.json", RepetitionTime=1)
    write("task-choice_events.tsv")
    for number, session in product(range(1, people + 1), "ab"):
        subject = f"sub-{number:03}"
        folder, visit = f"{subject}/ses-{session}", f"{subject}_ses-{session}"
        if number % 2:
            write(f"{subject}/{subject}_task-choice_bold.json", EchoTime=0.025, FlipAngle=70)
        if session == "b":
            write(f"{folder}/{visit}_task-choice_bold.json", FlipAngle=60)
        write(f"{folder}/func/{visit}_task-choice_run-2_bold.json", RepetitionTime=2.5)
        write(f"{folder}/func/{visit}_task-choice_run-2_events.tsv")
        for run in ("task-choice_run-1", "task-choice_run-2", "task-rest"):
            stem = f"{folder}/func/{visit}_{run}"
            write(f"{stem}_bold.nii.gz")
            write(f"{DERIVATIVES}/{stem}_desc-confounds_timeseries.tsv")
            for space in (SPACE, "T1w"):
                write(f"{DERIVATIVES}/{stem}_space-{space}_desc-preproc_bold.nii.gz")
                write(f"{DERIVATIVES}/{stem}_space-{space}_desc-preproc_bold.json", StartTime=len(space) / 20)
                write(f"{DERIVATIVES}/{stem}_space-{space}_desc-brain_mask.nii.gz")


def by_latentbold(root):
    """For each preprocessed image of the choice task: its events, confounds, mask and metadata."""
    found = find_runs(Scans(bids=root, derivatives=root / DERIVATIVES, select={"task": "choice"}))
    runs = (run for own in found.runs.values() for run in own)
    return {str(run.bold): (str(run.events), str(run.confounds), str(run.mask), run.metadata()) for run in runs}


def indexed_by_pybids(root):
    return BIDSLayout(root, validate=False), BIDSLayout(root / DERIVATIVES, validate=False, is_derivative=True)


def by_pybids(raw, derived):
    """As `by_latentbold`, with one query for all files of a kind where nothing is inherited."""

    def by_run(layout, **entities):
        files = layout.get(task="choice", extension=[".nii.gz", ".tsv"], **entities)
        return {file.filename.partition("_run-")[0] + str(file.entities["run"]): file for file in files}

    scans, confounds = by_run(raw, suffix="bold"), by_run(derived, desc="confounds")
    masks, found = by_run(derived, suffix="mask", space=SPACE), {}
    for run, image in by_run(derived, suffix="bold", space=SPACE).items():
        candidates = {"subject": [image.entities["subject"], None], "suffix": "events", "extension": ".tsv"}
        # Without `all_`, pybids stops at the first folder that holds events, even those of another run.
        events, *_ = raw.get_nearest(
            scans[run].path, all_=True, ignore_strict_entities=["suffix", "extension"], **candidates
        )
        metadata = scans[run].get_metadata() | image.get_metadata()
        found[image.path] = (events, confounds[run].path, masks[run].path, metadata)
    return found
