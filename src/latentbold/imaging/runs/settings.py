"""The keys of `imaging` that say which runs there are, and how they are read."""

import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, field_validator

from latentbold.core.settings import Settings, Texts


class MotionLimit(Settings):
    """A run that passes any of these limits is left out."""

    mean_fd: float | None = Field(None, gt=0, description="Mean framewise displacement in mm.")
    max_translation: float | None = Field(None, gt=0, description="Largest shift from the first volume in mm.")
    max_rotation: float | None = Field(None, gt=0, description="Largest rotation from the first volume in degrees.")


class Scans(Settings):
    """Which runs there are and how they are read; shared by every model."""

    bids: Path | None = Field(None, description="The BIDS data set. An explicit `null` skips all that needs it.")
    derivatives: Annotated[Literal["none"] | Path | None, Field(union_mode="left_to_right")] = Field(
        None,
        description="fMRIPrep's output folder, or `none` to use the images in `bids` as they are. "
        "Left out, the raw scans are preprocessed here.",
    )
    select: dict[str, Texts] = Field({}, description="BIDS entities to keep, such as `{task: choice, run: [1, 2]}`.")
    exclude_runs: Texts = Field([], description="Single runs to leave out, such as `sub-03_run-2`. They are counted.")
    join: dict[str, str] | None = Field(
        None,
        description="Per trial-table column, the events column or entity that it equals; `onset_order` counts an "
        "event's rows. By default `session`, `run` and `trial` (or else `onset`), where both have them.",
    )
    smoothing: float = Field(8, ge=0, le=50, description="FWHM of the Gaussian kernel in mm.")
    high_pass: float | None = Field(128, ge=10, description="Cut-off period in seconds; `null` for no filter.")
    confounds: Texts | None = Field(
        None,
        description="Any of `motion`, `motion24`, `compcor`, `wm_csf`, `scrub`, and column names (`*` matches any "
        "text). By default `motion`, unless `derivatives` is `none`.",
    )
    compcor_components: int = Field(6, ge=1, description="How many anatomical CompCor components `compcor` takes.")
    scrub_fd: float = Field(0.5, gt=0, description="`scrub` models out volumes that moved more than this, in mm.")
    motion_limit: MotionLimit = Field(default_factory=MotionLimit, description="Leave out runs by their motion.")
    dummy_volumes: int = Field(
        0, ge=0, description="Volumes at the start, after time zero of the onsets, to leave out."
    )
    sampling_time: float | None = Field(
        None,
        ge=0,
        description="Seconds into a volume that it stands for. By default `StartTime`, or else 7/16 of "
        "the time that a volume takes: the TR without any `DelayTime`.",
    )
    mask_threshold: float | None = Field(
        None,
        ge=0,
        description="Keep voxels above this share of the global signal. By default, 0.8 where there is no brain mask.",
    )
    noise: Literal["ar1", "white"] = Field("ar1", description="The model of serial correlation.")

    @field_validator("exclude_runs")
    @classmethod
    def _name_runs(cls, names: list[str]) -> list[str]:
        for name in names:
            if not re.fullmatch(r"sub-[^_]+(_(ses|task|acq|ce|dir|run)-[^_]+)+", name):
                raise ValueError(f"'{name}' names no run. Write the start of its file name, such as sub-03_run-2")
        return names

    @property
    def wanted_confounds(self) -> list[str]:
        default = [] if self.derivatives == "none" else ["motion"]
        return default if self.confounds is None else self.confounds
