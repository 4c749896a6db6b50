"""What the trait analyses ask of the tables, before any job starts."""

from collections.abc import Collection, Iterator, Mapping

import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import mistakes_in
from latentbold.core.links import available
from latentbold.core.tables.columns import column, lookup
from latentbold.stages.models.shrinkage import sharing_models
from latentbold.stages.traits.config import Config, Traits
from latentbold.stages.traits.variables import participant_means, prefixes_behind, values_of
from latentbold.traits.groups import require_variation


def require_computable(
    traits: Traits, participants: pd.DataFrame, tables: Mapping[str | None, pd.DataFrame], models: Collection[str]
) -> None:
    """Compute whatever needs no model's columns, so that a mistake in it shows now."""
    is_ready = available(traits.expressions(), [*participants, *traits.variables], models)
    for mean in traits.means():
        if available(mean.expressions(), tables[mean.table].columns, models):
            participant_means(mean, tables[mean.table])
        else:
            is_ready = False
    if is_ready:
        values_of(traits, traits.analysed(), participants, tables)


def require_independent(study: Config, participants: pd.DataFrame) -> None:
    """Refuse to test a model's estimates against the very groups that it drew them toward."""
    for name, model, alias in sharing_models(study):
        if not (study.traits and model.groups):
            continue
        for texts in _analyses_using(alias, study.traits):
            # The others are known only after the fit, and are checked then.
            ready = [text for text in texts if all(lookup(x, participants.columns) for x in expressions.names(text))]
            values = pd.DataFrame({text: expressions.numeric(text, participants, "traits") for text in ready})
            with mistakes_in(f"traits, with the model {name}"):
                require_variation(values, ready, column(participants, model.groups))


def _analyses_using(alias: str, traits: Traits) -> Iterator[list[str]]:
    """The variables of each mediation and correlation that uses the model of this name."""
    analyses = [[path.predictor, path.mediator, path.outcome] for path in traits.mediations.values()]
    if wanted := traits.correlations:
        analyses += [[first, second] for first in wanted.of or ["winner.parameters"] for second in wanted.traits]
    for texts in analyses:
        if any(alias in prefixes_behind(text, traits) for text in texts):
            yield texts
