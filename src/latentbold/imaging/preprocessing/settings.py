"""The `imaging.preprocessing` and `simulate.bold.raw` sections."""

from pydantic import Field

from latentbold.core.settings import Settings, Texts


class Preprocessing(Settings):
    """How raw scans are preprocessed, where `imaging.derivatives` is left out."""

    voxel_size: float = Field(
        2, ge=1, le=8, description="Of the output in MNI space, in mm. The warp is estimated at this size, from 2 to 4."
    )
    slice_timing: bool = Field(True, description="Correct slice timing wherever a sidecar has `SliceTiming`.")
    use_t1: bool = Field(True, description="Normalise through the T1 where there is one; otherwise from the EPI.")
    accept: Texts = Field([], description="Participants whose registration failed its check but looks right to you.")


class Raw(Settings):
    """Simulated scans as they leave the scanner."""

    motion: float = Field(3, ge=0, le=20, description="Scales head motion; 1 is a mean displacement of about 0.1 mm.")
    warp: float = Field(2, ge=0, le=4, description="Each head's nonlinear departure from the template, as RMS in mm.")
    tilt: float = Field(15, ge=-45, le=45, description="The slices' pitch in degrees.")
    t1_voxel_size: float = Field(2, ge=1, le=4, description="In mm.")
    without_t1: Texts = Field([], description="Participants who get no T1.")
