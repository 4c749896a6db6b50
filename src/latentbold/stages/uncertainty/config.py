"""The `uncertainty` section."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.links import models_named
from latentbold.core.settings import Settings, Texts
from latentbold.stages.group import config as group


class Uncertainty(Settings):
    """Group tests repeated over posterior draws of the parameters in their covariates."""

    tests: Texts = Field([], description="Entries of `imaging.groups`; by default all that use a model's parameters.")
    draws: int = Field(100, ge=10, le=200, description="Posterior draws, each a whole test.")
    permutations: int = Field(1000, ge=100, le=100_000, description="Permutations in each of those tests.")


class Config(group.Config):
    uncertainty: Uncertainty | None = Field(None, description="Whether clusters survive the parameters' uncertainty.")

    @model_validator(mode="after")
    def _uncertainty_needs_models(self) -> Self:
        self.require_models("uncertainty")
        return self

    @property
    def models_by_test(self) -> dict[str, list[str]]:
        """The group tests that have a model's parameter among their covariates, and those models."""
        named = {name: models_named(test.expressions, self.models) for name, test in self.imaging_as_run.groups.items()}
        return {name: models for name, models in named.items() if models}

    @property
    def carried_tests(self) -> list[str]:
        """The group tests that are repeated over posterior draws."""
        return (self.uncertainty.tests or list(self.models_by_test)) if self.uncertainty else []
