"""The `imaging.ppi` section."""

from typing import Literal

from pydantic import Field

from latentbold.core.settings import Name, Settings, Texts
from latentbold.imaging.space.settings import NamedRegions

SEED, TASK = "seed", "task "
"""In a design, the seed's column and the prefix of the task's own regressors."""


class Ppi(Settings):
    """Generalised psychophysiological interactions. It makes the maps `<name>/<seed>/<contrast>`."""

    glm: str = Field(description="The first-level model; each of its events and modulators gets an interaction.")
    seeds: NamedRegions = Field(min_length=1, description="Names of `imaging.regions`, or new regions by name.")
    contrasts: dict[Name, Texts] = Field(
        min_length=1,
        description="As for the model, but each term stands for its interaction with the seed. `seed` is the seed's "
        "own series.",
    )
    summary: Literal["eigenvariate", "mean"] = Field("eigenvariate", description="How the seed's voxels are combined.")
    hrf_derivatives: Literal["none", "time", "dispersion"] = Field(
        "dispersion",
        description="In place of the model's, for the task's own regressors. With `none`, as in SPM, regions with "
        "the same delay appear coupled.",
    )
    center: bool = Field(True, description="Centre each psychological term over the run before multiplying.")
