"""The sections that ask how far the models' results can be believed."""

from pydantic import Field

from latentbold.core.settings import Settings, Texts
from latentbold.models.spec.settings import Preset


class Sensitivity(Settings):
    """The winner refitted under other priors, and what each prior predicts before any data."""

    priors: list[Preset] = Field([], description="The presets to compare with the study's; by default all others.")


class ModelRecovery(Settings):
    """Studies simulated from each candidate and fitted by all."""

    simulations: int = Field(20, ge=1, le=1000, description="Studies simulated from each model.")
    models: Texts = Field([], description="The models to include; by default all.")
    draws: int = Field(500, ge=100, le=100_000, description="Kept draws per chain in each refit.")


class CrossValidation(Settings):
    """Exact cross-validation over participants, for where importance sampling fails."""

    folds: int = Field(10, ge=2, le=1000, description="Parts into which the participants are split.")
