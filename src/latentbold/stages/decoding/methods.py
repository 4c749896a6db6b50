"""The methods text on decoding."""

from collections.abc import Iterator

from latentbold.imaging.space.settings import defined
from latentbold.render.wording import counted, joined, sentences
from latentbold.stages.decoding.config import Config
from latentbold.stages.decoding.findings import trials_left_out
from latentbold.stages.decoding.results import SCORES
from latentbold.stages.decoding.score_names import SCORE_NAMES
from latentbold.stages.scans.region_text import regions_text
from latentbold.stages.stage import Paragraphs


def decoding(study: Config) -> Iterator[str]:
    imaging = study.imaging_as_run
    for name, own in imaging.decoding.items():
        models = "all in one model" if own.betas == "lsa" else "each in a model of its own (Mumford et al., 2012)"
        machine = "Linear support vector regression" if own.target else "A linear support vector machine"
        native, smoothing = imaging.is_native(name), imaging.score_smoothing(name)
        lost = int(trials_left_out(SCORES.read(study.results, name=name)).sum())
        after = ["normalised"] * native + [f"smoothed within the mask by {smoothing:g} mm FWHM"] * bool(smoothing)
        yield sentences(
            f"For the analysis {name}, we estimated one beta for each trial of {joined(own.events)} from the "
            f"runs{' in native space' * native}, which we did not smooth, {models}, with the other events "
            f"and the nuisance terms of the model {own.glm}.",
            f"{machine} (C = {own.c:g}) predicted {own.decoded}{f' in the trials with {own.rows}' * bool(own.rows)}"
            f"{f', separately for each {own.by}' * bool(own.by)}, leaving out one run at a time.",
            lost and f"We left out {counted(lost, 'trial')} that had been missed, lacked a value or gave no beta.",
            own.standardize and "Voxels were z-scored by the training runs.",
            f"The score was {SCORE_NAMES[own.scored_by]}"
            f"{' with pseudo-counts in proportion to class size' * (own.scored_by == 'd_prime')}, averaged over folds; "
            "its chance level is zero.",
            own.searchlight
            and f"A searchlight (Kriegeskorte et al., 2006) took the voxels nearer than {own.radius:g} "
            f"{own.radius_unit} to each centre."
            + f" Its maps were {joined(after)}." * bool(after),
            own.regions
            and f"We decoded from these regions, and tested their scores by two-sided, uncorrected t tests unless the "
            f"decoded variable had helped to define them: {regions_text(defined(own.regions))}.",
        )


def paragraphs(study: Config) -> Paragraphs:
    return {"Decoding": decoding(study)}
