"""The `mixed_models` section."""

from typing import Any, Literal

from pydantic import Field, field_validator, model_validator

from latentbold.config.base import Name, Settings
from latentbold.mixed.formula import parse_formula

Coding = Literal["treatment", "sum"]
Family = Literal["auto", "gaussian", "binomial"]


class MixedModel(Settings):
    """One mixed model. A formula alone stands for `{formula: ...}`."""

    formula: str = Field(max_length=1000, description="As in lme4, such as `choice ~ offer + (1 + offer | subject)`.")
    family: Family = Field(
        "auto",
        description="`gaussian` is linear and `binomial` logistic. `auto` is logistic if the outcome has two values.",
    )
    coding: Coding = Field(
        "treatment", description="Factors' contrasts: against the first level, or (`sum`) against the levels' mean."
    )
    center: bool = Field(False, description="Subtract its mean from each numeric predictor.")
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

    def expressions(self) -> list[str]:
        """Everything that the model reads from its table."""
        return parse_formula(self.formula).expressions + ([self.rows] if self.rows else [])
