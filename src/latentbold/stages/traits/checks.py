"""What can be checked before any job starts."""

import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError
from latentbold.core.tables.columns import column, lookup
from latentbold.stages.models.config import Config
from latentbold.traits.groups import prefixes_behind, require_variation


def _check_traits(study: Config, alias: str, name: str, groups: str, participants: pd.DataFrame) -> None:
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
