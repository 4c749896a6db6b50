"""A participant's maps as images, on their way to files or to a notebook."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
from nibabel import Nifti1Image

from latentbold.imaging.glm.contrasts import parse_contrast
from latentbold.imaging.glm.design import contrast_weights
from latentbold.imaging.glm.first_level import Fit
from latentbold.imaging.glm.participant import Participant
from latentbold.imaging.runs.names import statmap, stats_of
from latentbold.imaging.runs.series import Series
from latentbold.imaging.space.images import as_image, save_image, unmask
from latentbold.imaging.space.left_out import left_out_map

Keep = Callable[[str, str, str, Nifti1Image], None]
"""Takes the names of a model, a contrast and a statistic, and their map."""


def into_folder(folder: Path, subject: str, select: Mapping[str, Sequence[str]]) -> Keep:
    """Keep a participant's maps as files of a BIDS derivative."""
    return lambda model, name, stat, image: save_image(image, folder / statmap(subject, select, model, name, stat))


@dataclass(frozen=True, eq=False)
class MapWriter:
    """Makes images of one participant's maps. Without a `series`, every map says that no run was usable."""

    keep: Keep
    participant: Participant
    series: Series | None
    simulated: bool = False

    @classmethod
    def reading(cls, keep: Keep, participant: Participant, fwhm: float, simulated: bool = False) -> Self:
        """Read the runs, smoothed by `fwhm` mm."""
        return cls(keep, participant, participant.read(fwhm) if participant.used else None, simulated)

    def write(self, model: str, name: str, stat: str, values: np.ndarray, intent: tuple = ()) -> None:
        assert self.series
        volume = unmask(values.astype(np.float32), self.series.mask)
        self.keep(model, name, stat, as_image(volume, self.series.grid, "simulated" * self.simulated, intent))

    def leave_out(self, model: str, name: str, stat: str, reason: str) -> None:
        self.keep(model, name, stat, left_out_map(self.participant.grid, reason))

    def contrast(
        self, model: str, name: str, rows: Sequence[str], fit: Fit | None, why_not: str | None = None
    ) -> dict[str, Any]:
        """Write a t or F contrast's maps. Returns the number of runs behind it, or why there are none."""
        write = partial(self.write, model, name)
        weights = [w for row in rows if fit and (w := contrast_weights(fit.designs, parse_contrast(row)))]
        if not fit or len(weights) < len(rows):
            reason = "no run can estimate the contrast" if fit else why_not or "no run is usable"
            for stat in stats_of(rows):
                self.leave_out(model, name, stat, reason)
            return {"runs": 0, "left_out": reason}
        if len(rows) == 1:
            write("effect", fit.effect(weights[0]))
            write("variance", fit.variance(weights[0]))
            write("t", fit.t(weights[0]), ("t test", (fit.df,)))
        else:
            f, rank = fit.f(weights)
            write("F", f, ("f test", (rank, fit.df)))
        return {"runs": min(sum(run.any() for run in row) for row in weights), "df": fit.df}
