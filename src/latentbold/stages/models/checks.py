"""What the task and the models ask of the prepared trials as a whole."""

from latentbold.core.errors import InputError
from latentbold.core.preparation.prepare import Tables
from latentbold.models.spec.card import read_card
from latentbold.models.spec.responses import read_responses
from latentbold.stages.models.config import Config


def require_readable(tables: Tables, study: Config) -> None:
    """Refuse a choice outside the declared options in every analysis, and an unclear order where a model learns."""
    trials = tables.trials
    if trials is not None and study.task.options and "choice" in trials and not study.models:
        read_responses(trials, study.task)
    if tables.order_doubt and any(read_card(model.model).states for model in study.models.values()):
        raise InputError(tables.order_doubt)
