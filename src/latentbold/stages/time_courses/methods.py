"""The methods text on time courses."""

from collections.abc import Iterator

from latentbold.render.wording import level, sentences
from latentbold.stages.group.folds import MAX_FOLDS
from latentbold.stages.group.methods import left_out_text
from latentbold.stages.group.results import SUMMARY
from latentbold.stages.scans.region_text import region_text
from latentbold.stages.stage import Paragraphs
from latentbold.stages.time_courses.config import Config
from latentbold.stages.time_courses.results import SUBJECTS, VERDICT


def _time_course(study: Config, name: str) -> str:
    test, verdict = study.time_courses[name], VERDICT.read(study.results, name=name).iloc[0]
    if "not_tested" in verdict:
        return f"The test {name} was not run, because {verdict['not_tested']}."
    series, choice = "a supplied series", ""
    if test.region:
        region = study.imaging_as_run.regions[test.region]
        series = (
            f"the mean of {region_text(region)}, without further smoothing. We removed from it any drift and "
            f"nuisance terms, and the modelled responses to all other trials and events of the model {test.glm}"
        )
        if region.cluster and test.leave_out:
            many = SUMMARY.read(study.results, name=region.cluster)["n"][0] > MAX_FOLDS
            left = f"their part of the sample (one of {MAX_FOLDS})" if many else "them"
            choice = f"For each participant, the cluster came from a repeat of the group test without {left}."
        elif region.cluster:
            choice = "Nobody was left out of the group test that chose the region, so this test counts as circular."
    bound = f"±{test.bound:g}" if test.bound else "half of what a pure prediction error would give"
    flips = min(test.permutations, 2 ** int(verdict["n"]))
    return sentences(
        f"The test {name} used {series}.",
        choice,
        f"R was {test.observed} and V was {test.expected}{f', in the trials with {test.rows}' * bool(test.rows)}. The "
        f"window was {test.window[0]:g} to {test.window[1]:g} s, the equivalence bound {bound}, and the level "
        f"{level(test.alpha)} (n = {verdict['n']}; {flips} sign flips).",
        left_out_text(SUBJECTS.read(study.results, name=name), "left_out"),
    )


def time_courses(study: Config) -> Iterator[str]:
    if study.time_courses_as_run:
        yield (
            "We tested whether a signal follows a prediction error or only the outcome, after Zhang et al. (2020). "
            "The series was interpolated by a cubic spline at ten lags per sample after each outcome. At each lag it "
            "was regressed on the outcome R and the expected value V together, all z-scored across a participant's "
            "trials. The two effects were averaged over a window and tested across participants by one-sided "
            "sign-flip tests. We concluded a prediction error if the effect of R was positive and that of V "
            "negative; failing that, an outcome signal if the effect of R was positive and two one-sided tests put "
            "that of V within an equivalence bound."
        )
    yield from (_time_course(study, name) for name in study.time_courses_as_run)


def paragraphs(study: Config) -> Paragraphs:
    return {"Time courses": time_courses(study)}
