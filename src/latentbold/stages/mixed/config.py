"""The `mixed_models` section."""

from typing import Any

from pydantic import Field, field_validator, model_validator

from latentbold.core.settings import Name, Settings
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.options import SAMPLES, Coding, Family, Test
from latentbold.stages.models import config as models


class MixedModel(Settings):
    """One mixed model. A formula alone stands for `{formula: ...}`."""

    formula: str = Field(max_length=1000, description="As in lme4, such as `choice ~ offer + (1 + offer | subject)`.")
    family: Family = Field(
        "auto",
        description="`gaussian` is linear and `binomial` logistic. `auto` is logistic for two values or counts, "
        "and refuses what could be two options with stray codes.",
    )
    coding: Coding | None = Field(
        None,
        description="By default a level is compared with the first, and other effects are averaged over the levels. "
        "`treatment` gives R's default: other effects are those at the first level, and at zero of numbers unless "
        "`center` is true. `sum` compares a level with the levels' mean.",
    )
    center: bool | None = Field(
        None,
        description="By default other effects are those at a number's mean, and the random terms stay as written. "
        "`true` subtracts the mean in the random terms too. `false` gives the effects at zero.",
    )
    test: Test = Field(
        "auto",
        description="Which p value decides. `auto` is Satterthwaite's F for a linear model. For a logistic one it is "
        "`likelihood_ratio`, or with fewer than 20 participants its parametric `bootstrap`.",
    )
    samples: int = Field(SAMPLES, ge=99, le=100_000, description="The most bootstrap samples for one term.")
    table: Name | None = Field(None, description="An entry of `data.tables` to use in place of the trials.")
    rows: str | None = Field(None, description="An expression that selects the rows to fit.")

    @model_validator(mode="before")
    @classmethod
    def _formula_alone(cls, given: Any) -> Any:
        return {"formula": given} if isinstance(given, str) else given

    @field_validator("formula")
    @classmethod
    def _parses(cls, formula: str) -> str:
        parse_formula(formula)
        return formula

    @model_validator(mode="after")
    def _counts_are_logistic(self) -> "MixedModel":
        if self.family == "gaussian" and parse_formula(self.formula).failures:
            raise ValueError("counts in cbind() need a logistic model; remove `family: gaussian`")
        return self

    def expressions(self) -> list[str]:
        """Everything that the model reads from its table."""
        return parse_formula(self.formula).expressions + ([self.rows] if self.rows else [])


class Config(models.Config):
    mixed_models: dict[Name, MixedModel] = Field({}, description="Mixed models by name.")

    @property
    def needs_trials(self) -> bool:
        return bool(self.mixed_models) or super().needs_trials
