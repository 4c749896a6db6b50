"""The methods text on correlations and mediations."""

from collections.abc import Iterator

from latentbold.render.wording import counted, joined, sentences
from latentbold.stages.stage import Paragraphs
from latentbold.stages.traits.config import Config, Mean
from latentbold.stages.traits.results import CORRELATIONS, MEDIATION, VALUES
from latentbold.traits.groups import PREFIX


def _variable(definition: str | Mean) -> str:
    if isinstance(definition, str):
        return definition
    rows = f" over the rows with {definition.rows}" * bool(definition.rows)
    levels = f" where {definition.by} was {' minus that where it was '.join(definition.difference or ())}"
    return f"the mean of {definition.mean}{rows}{levels * bool(definition.by)}"


def _traits(study: Config) -> Iterator[str]:
    if not (given := study.traits) or not given.analysed():
        return
    variables = [f"{name} was {_variable(definition)}" for name, definition in given.variables.items()]
    yield sentences(
        variables and f"For each participant, {'; '.join(variables)}.",
        study.models and "Any model parameters entered as posterior means, without their uncertainty.",
        "Each analysis used its complete cases.",
        any(name.startswith(PREFIX) for name in VALUES.read(study.results))
        and "Analyses of estimates from a model with groups held those groups constant.",
    )
    if given.correlations:
        table = CORRELATIONS.read(study.results)
        sizes = " to ".join(map(str, sorted({table["n"].min(), table["n"].max()})))
        yield (
            f"We computed {given.correlations.method.capitalize()} correlations of "
            f"{joined(table['variable'].unique(), 60)} with {joined(table['trait'].unique(), 60)} (n = {sizes}). Their "
            f"two-sided p values were corrected for {counted(len(table), 'test')} by the method of Holm (1979)."
        )
    for name, path in given.mediations.items():
        people = MEDIATION.read(study.results, name=name)["n"][0]
        adjusted = f", both adjusted for {joined(path.covariates)}" * bool(path.covariates)
        yield (
            f"We tested whether {path.mediator} mediates the effect of {path.predictor} on {path.outcome} "
            f"(n = {people}) by the product of coefficients from two least-squares regressions{adjusted}, with a 95% "
            f"percentile interval from {path.samples} bootstrap samples of participants (Preacher and Hayes, 2004)."
        )


def paragraphs(study: Config) -> Paragraphs:
    return {"Individual differences": _traits(study)}
