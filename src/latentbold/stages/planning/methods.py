"""The methods text on a planned study's power."""

from collections.abc import Iterator

from latentbold.render.wording import joined, quantity, sentences
from latentbold.stages.checks.methods import lenient_convergence, refits
from latentbold.stages.planning.config import Config
from latentbold.stages.planning.results import POWER, RECOVERY
from latentbold.stages.stage import Paragraphs


def _power(study: Config) -> Iterator[str]:
    if plan := study.planning:
        power = POWER.read(study.results)
        sizes = RECOVERY.read(study.results).drop_duplicates(["participants", "trials"])
        assumed = power[power["assumed"] != 0].drop_duplicates(["parameter", "level", "group"])
        effects = [f"{x.assumed:.3g} in {quantity(x.parameter, x.level, x.group)}" for x in assumed.itertuples()]
        yield sentences(
            f"To estimate power, we simulated {plan.simulations} studies at each size (participants × trials: "
            f"{joined((f'{x.participants} × {x.trials}' for x in sizes.itertuples()), 50)}) and fitted each in "
            f"{refits(study, plan.draws)}.",
            effects and f"We assumed a difference of {joined(effects, 50)}.",
            "Power was the share of studies in which a difference's 95% HDI excluded zero on the assumed side; a fit "
            "that did not converge detected nothing.",
            not (study.recovery or study.model_recovery) and lenient_convergence(),
        )


def paragraphs(study: Config) -> Paragraphs:
    return {"Simulations of the task": _power(study)}
