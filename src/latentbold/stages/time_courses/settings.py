"""One entry of `time_courses`."""

from pydantic import Field, field_validator, model_validator

from latentbold.core.settings import Name, Settings
from latentbold.imaging.glm.settings import Glm
from latentbold.models.spec.settings import Range

MAX_LAG = 60


class TimeCourse(Settings):
    """A test of whether a signal is observed minus expected, or only what was observed."""

    region: str | None = Field(None, description="The entry of `imaging.regions` whose mean is the series.")
    glm: str | None = Field(None, description="With `region`, the first-level model that holds the outcome's event.")
    event: str = Field("outcome", description="With `region`, that event.")
    leave_out: bool = Field(
        True,
        description="Where `region` is a cluster, find it for each participant without them. "
        "Otherwise the test is marked as circular.",
    )
    series: Name | None = Field(
        None, description="In place of `region`, the entry of `data.tables` that holds a series, one row per sample."
    )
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

    @model_validator(mode="after")
    def _one_source(self) -> "TimeCourse":
        if bool(self.series) == bool(self.region):
            raise ValueError("give either a `region` of the scans or a supplied `series`")
        if self.region and not self.glm:
            raise ValueError("a `region` needs `glm`, the first-level model that holds the outcome's event")
        for key in ("table", "signal", "time", "onset") if self.region else ("glm", "event", "leave_out"):
            if getattr(self, key) != type(self).model_fields[key].default:
                raise ValueError(f"`{key}` does not go with `{'region' if self.region else 'series'}`")
        return self

    def model(self, glm: Glm) -> Glm:
        """The first-level model with R and V, as they are, in place of the event's own levels and modulators."""
        modulators = {"observed": self.observed, "expected": self.expected}
        event = glm.events[self.event].model_copy(
            update={"by": [self.rows] if self.rows else [], "modulators": modulators}
        )
        return Glm(events=glm.events | {self.event: event}, center=False)

    def expressions(self) -> list[str]:
        """Everything that the test reads from the trials."""
        return [self.onset] * bool(self.series) + [self.observed, self.expected] + ([self.rows] if self.rows else [])
