"""The sections `sensitivity`, `model_recovery` and `cross_validation`."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.settings import Settings, Texts
from latentbold.models.spec.settings import Preset
from latentbold.stages.checks import config as checks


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


class Config(checks.Config):
    model_recovery: ModelRecovery | None = Field(None, description="Whether the ranking finds the true model.")
    sensitivity: Sensitivity | None = Field(None, description="What other priors would change.")
    cross_validation: CrossValidation | None = Field(None, description="Exact K-fold ranking over participants.")

    @model_validator(mode="after")
    def _model_recovery_needs_models(self) -> Self:
        self.require_models("model_recovery", "sensitivity", "cross_validation")
        return self
