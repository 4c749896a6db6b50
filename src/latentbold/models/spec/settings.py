"""The sections on choice models: the task, the candidates, and how they are fitted and checked."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator, model_validator

from latentbold.core.preparation.settings import as_typed
from latentbold.core.settings import Settings, Texts

Preset = Literal["default", "feng2023", "feng2023_wide"]
Probability = Annotated[float, Field(ge=0, le=1)]


def _rising(pair: tuple[float, float]) -> tuple[float, float]:
    if pair[0] >= pair[1]:
        raise ValueError(f"the lower end must come first and be smaller, not {list(pair)}")
    return pair


Range = Annotated[tuple[float, float], AfterValidator(_rising)]


class Schedule(Settings):
    """How a learning task pays its options."""

    probabilities: list[Probability] | list[str] = Field(
        min_length=1,
        description="Each option's chance of the best outcome at the start of a block, or the columns that hold "
        "those chances for every trial.",
    )
    reverse_every: int = Field(0, ge=0, description="Trials between reversals; 0 keeps the schedule fixed.")
    jitter: int = Field(0, ge=0, description="Each stretch is longer or shorter by up to this many trials.")
    drift: float = Field(0, ge=0, le=0.5, description="SD of each probability's random step per trial.")
    drift_range: Range = Field((0.2, 0.8), description="Drifting probabilities are reflected at these limits.")

    @model_validator(mode="after")
    def _consistent(self) -> "Schedule":
        for text in (x for x in self.probabilities if isinstance(x, str) and x.replace(".", "").isdecimal()):
            if float(text) > 1:
                raise ValueError(f"probabilities lie between 0 and 1, and {text} does not")
        if self.jitter and self.jitter >= self.reverse_every:
            raise ValueError(f"jitter ({self.jitter}) must be smaller than reverse_every ({self.reverse_every})")
        if not 0 <= self.drift_range[0] < self.drift_range[1] <= 1:
            raise ValueError(f"drift_range {list(self.drift_range)} must lie between 0 and 1")
        return self


class Task(Settings):
    """What the participant could do, and with what consequence."""

    options: list[float | str] | None = Field(
        None,
        description="The values that `choice` can take. Needed unless the data hold exactly two. "
        "For a static model, an entry that names a column takes that trial's amount from it.",
    )
    endowment: float | str | None = Field(None, description="The participant's own units: a number or a column.")
    impact: float | str | None = Field(None, description="Units taken per unit paid: a number or a column.")
    constants: dict[str, float | str] = Field(
        {}, description="Further inputs of a model of your own, each a number or a column."
    )
    reset: Texts = Field([], description="Learning starts afresh for each combination of these columns.")
    offered: Texts = Field([], description="Columns that name the options on offer in a trial, if not all are.")
    response: str | None = Field(None, description="A continuous column to model, in a task without choices.")
    cue: str | None = Field(None, description="In a task without choices, the column that names the stimulus shown.")
    outcomes: Range | None = Field(
        None, description="The worst and best possible outcome. Left out, read from the data."
    )
    schedule: Schedule | None = Field(None, description="The reward schedule, which allows checks by full replay.")
    follows_choice: dict[str, bool] = Field(
        {},
        description="Per column that a model reads, whether it depends on the participant's choices, as a payoff or "
        "the previous choice does. A model that reads such a column cannot be simulated.",
    )

    @field_validator("options", mode="before")
    @classmethod
    def _null_is_a_word(cls, given: Any) -> Any:
        return [as_typed(x) if x in (None, []) else x for x in given] if isinstance(given, list) else given


class Model(Settings):
    """One candidate model."""

    model: str = Field(description="The name of a built-in model, or the path of a `.stan` model file.")
    by: dict[str, Texts] = Field({}, description="Per parameter, the trial factor or factors that it varies by.")
    fixed: dict[str, float] = Field({}, description="Parameters held at a value.")
    bounds: dict[str, Range] = Field({}, description="Per parameter, `[lower, upper]` in place of the model's own.")
    free: Texts = Field([], description="Parameters that the model holds fixed by default, to be estimated.")
    pooling: Literal["hierarchical", "individual", "pooled"] = Field(
        "hierarchical", description="Participants share a distribution, nothing, or one set of parameters."
    )
    groups: str | None = Field(None, description="A column that sorts participants into groups with their own means.")

    @model_validator(mode="before")
    @classmethod
    def _name_alone(cls, given: Any) -> Any:
        return {"model": given} if isinstance(given, str) else given


class Sampler(Settings):
    """How posteriors are sampled."""

    algorithm: Literal["auto", "nuts"] = Field(
        "auto",
        description="`auto` updates each participant alone, which is fast and crosses between modes, and takes the "
        "No-U-Turn sampler for very many parameters. `nuts` always takes the No-U-Turn sampler.",
    )
    chains: int = Field(4, ge=2, le=32, description="Number of chains.")
    warmup: int = Field(
        1000, ge=100, le=100_000, description="Warm-up iterations per chain. `auto` adds more if it needs them."
    )
    draws: int = Field(1000, ge=100, le=100_000, description="Kept draws per chain.")
    adapt_delta: float = Field(
        0.8, gt=0, lt=1, description="Target acceptance rate of the No-U-Turn sampler's first attempt."
    )
    retries: int = Field(3, ge=0, le=5, description="Further, stricter attempts after a fit that did not converge.")
