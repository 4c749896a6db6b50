"""The `simulate.bold` section."""

from pydantic import Field, model_validator

from latentbold.config.base import Settings
from latentbold.config.imaging import Point, TermName
from latentbold.config.preprocessing import Raw
from latentbold.errors import unknown


class Phase(Settings):
    """One event of every trial."""

    duration: float = Field(ge=0, le=60, description="Its length in seconds.")
    gap: tuple[float, float] = Field(description="The pause after it is uniform between these numbers of seconds.")

    @model_validator(mode="after")
    def _rising(self) -> "Phase":
        if not 0 <= self.gap[0] <= self.gap[1] <= 60:
            raise ValueError(f"gap must be [shortest, longest], from 0 to 60 seconds, not {list(self.gap)}")
        return self


class Effect(Settings):
    """A planted response: a Gaussian blob whose signal follows an event."""

    at: Point = Field(description="The centre `[x, y, z]` in MNI mm.")
    fwhm: float = Field(12, gt=0, description="The blob's width in mm.")
    event: str = Field(description="The phase that evokes it.")
    modulator: str | None = Field(None, description="A trial expression, z-scored, that scales each response.")
    factor: str = Field("1", description="A trial expression, taken as it is, that scales each response.")
    amplitude: float = Field(description="The mean effect at the centre, in percent of the signal.")
    sd: float = Field(0, ge=0, description="The SD of the amplitude between participants.")
    scale: str | None = Field(
        None, description="An expression on each participant's true parameters, z-scored, that scales the amplitude."
    )


_BY_CONTEXT = {"event": "split", "modulator": "dictator - recipient", "factor": "(context == 'identified') - 0.5"}
_BY_SHIFT = {"amplitude": 0.8, "sd": 0.15, "scale": "eta[unidentified] - eta[identified]"}
FENG_EFFECTS = {
    "inequity": {
        "at": (-32, 22, 0),
        "event": "split",
        "modulator": "dictator - recipient",
        "amplitude": 0.3,
        "sd": 0.1,
    },
    "interaction": {"at": (-34, 18, -16), "amplitude": 0.6, "sd": 0.2} | _BY_CONTEXT,
    "shift_tpj": {"at": (46, -46, 18)} | _BY_SHIFT | _BY_CONTEXT,
    "shift_cuneus": {"at": (4, -82, 24)} | _BY_SHIFT | _BY_CONTEXT,
    "vision": {"at": (0, -88, -4), "fwhm": 20, "event": "split", "amplitude": 1.5, "sd": 0.3},
    "movement": {"at": (-38, -22, 56), "fwhm": 16, "event": "response", "amplitude": 1.2, "sd": 0.3},
}
FENG_PHASES = {"split": {"duration": 4, "gap": (1, 3)}, "response": {"duration": 3, "gap": (2, 6)}}


class Bold(Settings):
    """The simulated scans. The defaults follow Feng et al. (2023), on a coarser grid."""

    voxel_size: float = Field(4, ge=2, le=12, description="In mm; the paper's maps have 2.")
    tr: float = Field(2, ge=0.3, le=6, description="The repetition time in seconds.")
    phases: dict[TermName, Phase] = Field(
        {name: Phase.model_validate(phase) for name, phase in FENG_PHASES.items()},
        min_length=1,
        description="A trial's events by name, in order.",
    )
    effects: dict[str, Effect] = Field(
        {name: Effect.model_validate(effect) for name, effect in FENG_EFFECTS.items()},
        description="The planted effects by name. By default, those that the paper found.",
    )
    noise: float = Field(1, gt=0, le=20, description="The SD of the noise, in percent of the signal.")
    noise_fwhm: float = Field(5, ge=0, le=30, description="Its spatial smoothness in mm.")
    autocorrelation: float = Field(0.3, ge=0, lt=1, description="Its correlation between successive volumes.")
    drift: float = Field(1, ge=0, le=10, description="The size of slow drifts, in percent of the signal.")
    raw: Raw | None = Field(None, description="Write raw scans and a T1, to be preprocessed; `{}` for the defaults.")

    @model_validator(mode="after")
    def _known_phases(self) -> "Bold":
        for name, effect in self.effects.items():
            if effect.event not in self.phases:
                raise unknown("phase", effect.event, self.phases, f"effects.{name}.event")
        return self
