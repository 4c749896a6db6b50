"""The sections `validation` and `recovery`."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.settings import Settings
from latentbold.stages.models import config as models


class Validation(Settings):
    """Posterior predictive checks of the winner."""

    replicates: int = Field(1000, ge=100, le=10_000, description="Posterior draws that replay the task.")


class Recovery(Settings):
    """Parameter recovery of the winner."""

    simulations: int = Field(50, ge=2, le=5000, description="Data sets simulated from the estimates and refitted.")
    draws: int = Field(500, ge=100, le=100_000, description="Kept draws per chain in each refit.")
    pooling: int = Field(
        0, ge=0, le=500, description="Simulated data sets on which to compare hierarchical, individual and pooled fits."
    )


class Config(models.Config):
    validation: Validation = Field(default_factory=Validation, description="Predictive checks of the winner.")
    recovery: Recovery | None = Field(None, description="Parameter recovery of the winner.")

    @model_validator(mode="after")
    def _recovery_needs_models(self) -> Self:
        self.require_models("recovery")
        return self
