"""The `traits` section."""

from typing import Annotated

from pydantic import Discriminator, Field, Tag, model_validator

from latentbold.core.settings import Name, Settings, Texts
from latentbold.stages.models import config as models
from latentbold.traits.options import Method


class Mean(Settings):
    """Each participant's mean of a trial column, or its difference between two levels of a factor."""

    mean: str = Field(description="The column or expression to average.")
    by: str | None = Field(None, description="The factor whose levels `difference` names.")
    difference: tuple[str, str] | None = Field(None, description="Two levels: the first's mean minus the second's.")
    rows: str | None = Field(None, description="An expression that selects the rows to average.")
    table: Name | None = Field(None, description="An entry of `data.tables` to use in place of the trials.")

    @model_validator(mode="after")
    def _consistent(self) -> "Mean":
        if (self.by is None) != (self.difference is None):
            raise ValueError("`by` and `difference` go together, as in {by: context, difference: [a, b]}")
        return self

    def expressions(self) -> list[str]:
        return [text for text in (self.mean, self.rows, self.by and f"`{self.by}`") if text]


Variable = Annotated[
    Annotated[str, Tag("")] | Annotated[Mean, Tag(" ")],
    Discriminator(lambda value: " " if isinstance(value, dict | Mean) else ""),
]


class Correlations(Settings):
    """Every entry of `of` against every trait, corrected together by Holm's method."""

    traits: Texts = Field(min_length=1, description="Participant columns, `variables`, or expressions of them.")
    of: Texts = Field(
        [], description="What to correlate with them. By default the winner's parameters and their level differences."
    )
    method: Method = Field("pearson", description="Correlate the values, or (`spearman`) their ranks.")


class Mediation(Settings):
    """Does the predictor act on the outcome through the mediator? Each is a column, variable or expression."""

    predictor: str = Field(description="The supposed cause, such as a trait.")
    mediator: str = Field(description="What it may act through, such as a parameter.")
    outcome: str = Field(description="What it acts on, such as a difference in behaviour.")
    covariates: Texts = Field([], description="Held constant in both regressions.")
    samples: int = Field(5000, ge=1000, le=100_000, description="Bootstrap samples.")

    @model_validator(mode="after")
    def _distinct(self) -> "Mediation":
        if len(set(self.expressions())) < len(self.expressions()):
            raise ValueError("the predictor, mediator, outcome and covariates must all differ")
        return self

    def expressions(self) -> list[str]:
        return [self.predictor, self.mediator, self.outcome, *self.covariates]


class Traits(Settings):
    """Links between parameters, traits and behaviour, across participants."""

    variables: dict[str, Variable] = Field(
        {},
        description="Named values per participant: an expression of participant columns, parameters and earlier "
        "variables, or a mean over trials.",
    )
    correlations: Correlations | None = Field(None, description="Correlations, corrected for their number.")
    mediations: dict[Name, Mediation] = Field({}, description="Bootstrap mediations by name.")

    def analysed(self) -> list[str]:
        """The expressions that the correlations and mediations name."""
        texts = [*self.correlations.of, *self.correlations.traits] if self.correlations else []
        return list(dict.fromkeys(texts + [x for one in self.mediations.values() for x in one.expressions()]))

    def expressions(self) -> list[str]:
        """Everything that is read from the participants' table."""
        return [text for text in self.variables.values() if isinstance(text, str)] + self.analysed()

    def means(self) -> list[Mean]:
        return [variable for variable in self.variables.values() if isinstance(variable, Mean)]

    def averaged(self) -> dict[str | None, list[str]]:
        """The expressions that the means read, by their entry of `data.tables`. None stands for the trials."""
        texts: dict[str | None, list[str]] = {}
        for mean in self.means():
            texts.setdefault(mean.table, []).extend(mean.expressions())
        return texts

    @property
    def correlates_winner(self) -> bool:
        """Whether the correlations take the winner's parameters, since `of` names nothing else."""
        return bool(self.correlations and not self.correlations.of)


class Config(models.Config):
    traits: Traits | None = Field(None, description="Links between parameters and traits.")
