"""The `time_courses` section."""

from pydantic import Field, field_validator

from latentbold.config.base import Name, Settings
from latentbold.config.models import Range

MAX_LAG = 60


class TimeCourse(Settings):
    """A test of whether a signal is observed minus expected, or only what was observed."""

    series: Name = Field(description="The entry of `data.tables` that holds the series, one row per sample.")
    table: Name | None = Field(
        None, description="The entry of `data.tables` that holds the trials, if not `data.trials`."
    )
    signal: str = Field("signal", description="The series' column, or an expression.")
    time: str = Field("time", description="Each sample's time in seconds: a column, or such as `volume * 2.51`.")
    onset: str = Field("onset", description="The trial column with the outcome's time, on the same clock.")
    observed: str = Field("outcome", description="R, what happened: a trial column, model latent or expression.")
    expected: str = Field("winner.value", description="V, what was expected, in the same units.")
    rows: str | None = Field(None, description="An expression that selects the trials to use.")
    window: Range = Field((3, 7), description="The seconds after the onset over which effects are averaged.")
    bound: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The standardised effect of V that counts as negligible. "
        "By default, half of what a pure prediction error would give.",
    )
    alpha: float = Field(0.05, gt=0, lt=0.5, description="The level of each one-sided test.")
    permutations: int = Field(5000, ge=100, le=100_000, description="Sign flips; the unflipped data count as one.")

    @field_validator("window")
    @classmethod
    def _after_onset(cls, window: tuple[float, float]) -> tuple[float, float]:
        if window[0] < 0 or window[1] > MAX_LAG:
            raise ValueError(f"{list(window)} must lie between 0 and {MAX_LAG} seconds")
        return window

    def expressions(self) -> list[str]:
        """Everything that the test reads from the trials."""
        return [self.onset, self.observed, self.expected] + ([self.rows] if self.rows else [])
