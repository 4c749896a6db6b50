"""What can be checked before any job starts."""

import re

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import fold
from latentbold.models.spec.settings import Model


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
