"""The `simulate.bold` section."""

from pydantic import Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Settings
from latentbold.imaging.glm.settings import TermName
from latentbold.imaging.preprocessing.settings import Raw
from latentbold.imaging.space.settings import Point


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
    event: str | None = Field(None, description="The phase that evokes it; only a `fluctuation` can do without.")
    modulator: str | None = Field(
        None, description="An expression on trials and true latents, z-scored, that scales each response."
    )
    factor: str = Field("1", description="A trial expression, taken as it is, that scales each response.")
    amplitude: float = Field(description="The mean effect at the centre, in percent of the signal.")
    sd: float = Field(0, ge=0, description="The SD of the amplitude between participants.")
    scale: str | None = Field(
        None, description="An expression on each participant's true parameters, z-scored, that scales the amplitude."
    )
    pattern: bool = Field(
        False, description="Give each voxel a random weight, anew for each participant, that averages zero in the blob."
    )
    fluctuation: str | None = Field(
        None,
        description="The name of a random neural signal that multiplies the response. Effects that share one are "
        "coupled: during `event`, or throughout without one.",
    )

    @model_validator(mode="after")
    def _driven(self) -> "Effect":
        if not self.event and (not self.fluctuation or self.modulator or self.factor != "1"):
            raise ValueError(
                "give an `event`; without one, only a `fluctuation` with no modulator or factor is possible"
            )
        return self


_BY_CONTEXT = {"event": "split", "modulator": "dictator - recipient", "factor": "(context == 'identified') - 0.5"}
_BY_SHIFT = {"amplitude": 0.8, "sd": 0.15, "scale": "eta[unidentified] - eta[identified]"}
_PATTERN = {"event": "split", "modulator": "dictator - recipient > 2", "factor": "context == 'identified'"}
_PATTERN_SIZE = {"pattern": True, "amplitude": 0.6, "sd": 0.1}
_COUPLING = {"event": "split", "factor": "context == 'unidentified'", "amplitude": 2.5, "sd": 0.5}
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
    "pattern_insula": {"at": (-26, 26, 14)} | _PATTERN_SIZE | _PATTERN,
    "pattern_dacc": {"at": (6, 12, 34)} | _PATTERN_SIZE | _PATTERN,
    "ventral_insula": {"at": (-34, 18, -16), "fluctuation": "ventral", "amplitude": 1.0},
    "coupling_dlpfc": {"at": (20, 48, 24), "fluctuation": "ventral"} | _COUPLING,
    "dorsal_insula": {"at": (-26, 26, 14), "fluctuation": "dorsal", "amplitude": 1.0},
    "coupling_striatum": {"at": (-8, 12, -4), "fluctuation": "dorsal"} | _COUPLING,
}
FENG_PHASES = {"split": {"duration": 4, "gap": (1, 3)}, "response": {"duration": 3, "gap": (2, 6)}}
LEARNING_DEFAULTS = {
    "phases": {"cue": {"duration": 2, "gap": (2, 4)}, "outcome": {"duration": 1, "gap": (3, 7)}},
    "effects": {
        "prediction_error": {"at": (-10, 10, -8), "event": "outcome", "modulator": "pe", "amplitude": 1.2, "sd": 0.3},
        "outcome": {"at": (0, 46, -10), "event": "outcome", "modulator": "outcome", "amplitude": 1.2, "sd": 0.3},
        "vision": {"at": (0, -88, -4), "fwhm": 20, "event": "cue", "amplitude": 1.5, "sd": 0.3},
    },
}


class Bold(Settings):
    """The simulated scans. The defaults follow Feng et al. (2023); learning has its own phases and effects."""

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
            if effect.event and effect.event not in self.phases:
                raise unknown("phase", effect.event, self.phases, f"effects.{name}.event")
        return self
