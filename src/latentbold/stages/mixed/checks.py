"""Mixed models that would test a choice model's estimates against the levels that it drew them toward."""

import re

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import fold
from latentbold.models.spec.settings import Model
from latentbold.stages.mixed.config import Config
from latentbold.stages.models.shrinkage import sharing_models


def require_independent(study: Config) -> None:
    """Refuse them before anything is fitted."""
    for name, model, alias in sharing_models(study):
        for key, mixed in study.mixed_models.items():
            _check_formula(f"mixed_models.{key}", mixed.formula, alias, name, model)


def _check_formula(where: str, formula: str, alias: str, name: str, model: Model) -> None:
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
