"""Analyses that would test a model's estimates against the very groups or levels that it drew them toward."""

from collections.abc import Iterator

from latentbold.core import expressions
from latentbold.models.spec.settings import Model
from latentbold.stages.models.config import Config


def sharing_models(study: Config) -> Iterator[tuple[str, Model, str]]:
    """The models whose participants inform each other, under each name by which an analysis can use them."""
    for name, model in study.models.items():
        if model.pooling != "individual":
            yield name, model, name
            if study.winner in (None, name):
                yield name, model, "winner"


def uses_model(text: str, alias: str) -> bool:
    return any(name.startswith(f"{alias}.") for name in expressions.names(text))
