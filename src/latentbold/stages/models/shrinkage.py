"""Analyses that would test a model's estimates against the very groups or levels that it drew them toward."""

import re
from collections.abc import Iterator

import pandas as pd

from latentbold.config.study import Study
from latentbold.core import expressions
from latentbold.core.errors import InputError
from latentbold.core.tables.columns import column, fold, lookup
from latentbold.imaging.inference.settings import GroupTest
from latentbold.models.spec.settings import Model
from latentbold.traits.groups import prefixes_behind, require_variation


def require_independent(study: Study, participants: pd.DataFrame) -> None:
    """Refuse such analyses before anything is fitted."""
    for name, model, alias in _sharing_models(study):
        if model.groups:
            _check_traits(study, alias, name, model.groups, participants)
            for key, test in study.imaging.groups.items() if study.imaging else ():
                _check_group_test(f"imaging.groups.{key}", test, alias, name, model.groups)
        for key, mixed in study.mixed_models.items():
            _check_mixed_model(f"mixed_models.{key}", mixed.formula, alias, name, model)


def _sharing_models(study: Study) -> Iterator[tuple[str, Model, str]]:
    """The models whose participants inform each other, under each name by which an analysis can use them."""
    for name, model in study.models.items():
        if model.pooling != "individual":
            yield name, model, name
            if study.winner in (None, name):
                yield name, model, "winner"


def _uses(text: str, alias: str) -> bool:
    return any(name.startswith(f"{alias}.") for name in expressions.names(text))


def _check_traits(study: Study, alias: str, name: str, groups: str, participants: pd.DataFrame) -> None:
    if not (traits := study.traits):
        return
    analyses = [[path.predictor, path.mediator, path.outcome] for path in traits.mediations.values()]
    if wanted := traits.correlations:
        analyses += [[first, second] for first in wanted.of or ["winner.parameters"] for second in wanted.traits]
    for texts in analyses:
        if any(alias in prefixes_behind(text, traits) for text in texts):
            # The others are known only after the fit, and are checked then.
            ready = [text for text in texts if all(lookup(x, participants.columns) for x in expressions.names(text))]
            values = pd.DataFrame({text: expressions.numeric(text, participants, "traits") for text in ready})
            try:
                require_variation(values, ready, column(participants, groups))
            except InputError as error:
                raise InputError(f"traits, with the model {name}: {error}") from None


def _check_group_test(where: str, test: GroupTest, alias: str, name: str, groups: str) -> None:
    tested = test.covariates.get(test.test) if test.test else test.between or next(iter(test.covariates.values()), None)
    is_held = any(fold(text.strip("`")) == fold(groups) for text in test.expressions)
    if tested and _uses(tested, alias) and not is_held:
        raise InputError(
            f"{where} tests '{tested}', which {name} draws toward the mean of each level of '{groups}'. Any difference "
            f"between those groups' maps would pass for its effect. Add `nuisance: {{{groups}: {groups}}}`, or use a "
            "model without `groups`."
        )


def _check_mixed_model(where: str, formula: str, alias: str, name: str, model: Model) -> None:
    outcome, _, predictors = formula.partition("~")
    words = {fold(word) for word in re.findall(r"\w+", predictors)}
    factors = [model.groups, *(factor for factors in model.by.values() for factor in factors)]
    tested = [factor for factor in factors if factor and fold(factor) in words]
    if tested and re.search(rf"(?<![\w.]){re.escape(alias)}\.", outcome):
        raise InputError(
            f"{where}: {outcome.strip()} is computed from parameters that {name} estimates for each level of "
            f"'{tested[0]}', so testing it against '{tested[0]}' would find differences that are not there. Read the "
            f"difference from fits/{name}/group.tsv, or take the outcome from a model that ignores '{tested[0]}'."
        )
