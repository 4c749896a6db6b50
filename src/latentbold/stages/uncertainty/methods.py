"""The methods text on carrying the parameters' uncertainty into the group tests."""

from latentbold.render.wording import joined
from latentbold.stages.group.methods import HEADING
from latentbold.stages.stage import Paragraphs
from latentbold.stages.uncertainty.config import Config


def paragraphs(study: Config) -> Paragraphs:
    if not (given := study.uncertainty):
        return {}
    imaging, names = study.imaging_as_run, study.carried_tests
    flips = f", with up to {given.permutations} sign flips each" if imaging.inference.method == "permutation" else ""
    text = (
        f"To carry the uncertainty of model parameters to the maps, we repeated the test{'s' * (len(names) > 1)} "
        f"{joined(names, 50)} for {given.draws} posterior draws of the covariates{flips}. For each cluster we "
        "counted the draws in which a surviving cluster of the same sign overlapped it."
    )
    return {HEADING: [text]}
