"""The methods text on cross-validation, model recovery and other priors."""

from collections.abc import Iterator

from latentbold.render.wording import counted, joined, sentences
from latentbold.stages.checks.methods import FASTEST, lenient_convergence, refits
from latentbold.stages.models.methods import priors
from latentbold.stages.models.results import winner_in
from latentbold.stages.robustness.config import Config
from latentbold.stages.robustness.results import CONFUSION, MOVEMENTS
from latentbold.stages.stage import Paragraphs


def _cross_validation(study: Config) -> Iterator[str]:
    if given := study.cross_validation:
        yield sentences(
            f"We also assessed the models by {given.folds}-fold cross-validation over participants. Each was refitted "
            "without one fold, and a left-out participant's likelihood was integrated by importance sampling over the "
            f"population that the others implied. The refits used {FASTEST}.",
            any(model.pooling == "individual" for model in study.models.values())
            and "A model fitted to each participant alone needed no refit, and was integrated over its prior.",
        )


def _model_recovery(study: Config) -> Iterator[str]:
    if contest := study.model_recovery:
        table = CONFUSION.read(study.results)
        rivals = table["fitted"].unique()
        lost = len(rivals) * contest.simulations - table["wins"].sum()
        yield sentences(
            f"For model recovery (Wilson and Collins, 2019), we simulated "
            f"{counted(contest.simulations, 'study', 'studies')} from posterior draws of each of "
            f"{joined(rivals, 50)}, fitted all of these models to each in {refits(study, contest.draws)}, and "
            f"counted how often each had the lowest LOOIC.",
            lost and f"We left out {counted(lost, 'study', 'studies')} in which a fit did not converge.",
            not study.recovery and lenient_convergence(),
        )


def _sensitivity(study: Config) -> Iterator[str]:
    # The presets are priors of a hierarchy, and change no other model.
    if study.sensitivity and study.models[winner_in(study.results)].pooling == "hierarchical":
        converged = MOVEMENTS.read(study.results).groupby("priors", sort=False)["converged"].all()
        others = [priors(preset) + " (this fit did not converge)" * (not fine) for preset, fine in converged.items()]
        yield (
            f"To assess sensitivity to the priors, we refitted the winner under {', and under '.join(others)}, and "
            "compared participants' and group estimates with those reported."
        )


def paragraphs(study: Config) -> Paragraphs:
    return {
        "Model comparison": _cross_validation(study),
        "Checks on the models": [*_model_recovery(study), *_sensitivity(study)],
    }
