"""The methods text on the workflow's own preprocessing."""

from latentbold.imaging.space.template import SPACE
from latentbold.render.wording import counted, joined, sentences
from latentbold.stages.preprocessing.config import Config
from latentbold.stages.preprocessing.results import REGISTRATION, RUNS
from latentbold.stages.stage import Paragraphs

HEADING = "Preprocessing"


def _own_preprocessing(study: Config, voxel_size: float) -> str:
    checks, runs = REGISTRATION.read(study.results), RUNS.read(study.results)
    people, timed = runs["subject"].nunique(), runs["slice_timing"].sum()
    direct = checks["subject"][checks["step"] == "EPI to template"].nunique()
    accepted = checks["subject"][~checks["passed"]].unique()
    return sentences(
        f"We preprocessed {counted(len(runs), 'run')} of {counted(people, 'participant')}. Volumes were realigned "
        "rigidly to their run's most typical volume.",
        f"Slice timing was corrected to the middle of the acquisition by Fourier interpolation"
        f"{f' in {timed} of the runs' * bool(timed < len(runs))}."
        if timed
        else "We did not correct slice timing.",
        "After bias correction (Tustison et al., 2010), each participant's run means were aligned rigidly with each "
        f"other{' and with the T1-weighted image' * (direct < people)} by mutual information.",
        f"The {'T1-weighted' if direct < people else 'mean functional'} image was normalised to the {SPACE} template "
        "(Fonov et al., 2011) by an affine and then a symmetric diffeomorphic registration in ANTs (Avants et al., "
        f"2008).",
        0 < direct < people and f"For {counted(direct, 'participant')}, the mean functional image stood in for the T1.",
        f"All spatial transforms were applied in one cubic B-spline interpolation, to voxels of {voxel_size:g} mm. "
        "We did not correct susceptibility distortion.",
        len(accepted) and f"The registration of {joined(accepted)} failed an automatic check but was accepted.",
    )


def paragraphs(study: Config) -> Paragraphs:
    settings = study.imaging_as_run.preprocessing
    return {HEADING: [_own_preprocessing(study, settings.voxel_size)]} if settings else {}
