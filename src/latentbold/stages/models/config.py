"""The sections `models`, `winner`, `priors` and `sampler`."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Name
from latentbold.models.spec.settings import Model, Preset, Sampler
from latentbold.stages.data import config as data


class Config(data.Config):
    models: dict[Name, Model] = Field({}, description="Candidate choice models by name.")
    winner: str | None = Field(None, description="A preregistered model to use downstream, whatever the ranking.")
    priors: Preset = Field("default", description="The prior preset.")
    sampler: Sampler = Field(default_factory=Sampler, description="How posteriors are sampled.")

    @property
    def needs_trials(self) -> bool:
        return bool(self.models) or super().needs_trials

    @property
    def possible_winners(self) -> list[str]:
        return [self.winner] if self.winner else list(self.models)

    def require_models(self, *keys: str) -> None:
        """For the validator of a stage whose sections make no sense without a model."""
        for key in keys:
            if getattr(self, key) and not self.models:
                raise ValueError(f"{key} needs at least one entry under `models`")

    @model_validator(mode="after")
    def _winner_is_a_model(self) -> Self:
        if "winner" in self.models:
            raise ValueError("models: 'winner' stands for the best model, so give this one another name")
        if self.winner and self.winner not in self.models:
            raise unknown("model", self.winner, self.models, "winner")
        return self
