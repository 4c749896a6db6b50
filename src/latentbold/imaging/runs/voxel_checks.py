"""What the ends of a run's file tell, cheaply enough for a dry run: whether it is whole, scalable and new."""

import hashlib
import math
import os
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from latentbold.core.errors import InputError
from latentbold.imaging.runs.bids import Run
from latentbold.imaging.space.images import open_image, read_volume, stream_volumes
from latentbold.imaging.space.in_memory import Source

PERCENT, AS_STORED = "% signal", "the scans' units"
"""The units of effects: of the mean global signal, or of scans that have none."""
_GZIP_LENGTHS = 2**32


@dataclass(frozen=True)
class Glimpse:
    """Of a run's first two volumes. Without a `baseline`, each voxel's mean over time has been removed."""

    baseline: bool
    digest: str

    @property
    def unit(self) -> str:
        return PERCENT if self.baseline else AS_STORED


def glimpse(bold: Source) -> Glimpse:
    """An image of a head is positive, and much the same in successive volumes. Demeaned data are neither."""
    first, second = (np.nan_to_num(x, copy=False, posinf=0, neginf=0) for x in islice(stream_volumes(bold), 2))
    size = np.abs(first).sum(dtype=float)
    positive = first.sum(dtype=float) > 0.75 * size
    steady = np.abs(second - first).sum(dtype=float) < 0.5 * size
    # A blank volume tells nothing. It is refused where it is used.
    baseline = (positive and steady) or not size or not second.any()
    return Glimpse(bool(baseline), hashlib.sha256(first.T.tobytes() + second.T.tobytes()).hexdigest())


def _looks_whole(path: Path) -> bool:
    stored = open_image(path).dataobj
    volume_bytes = math.prod(stored.shape[:3]) * stored.dtype.itemsize
    expected = stored.offset + volume_bytes * math.prod(stored.shape[3:])
    if path.suffix != ".gz":
        return Path(stored.file_like).stat().st_size >= expected
    with path.open("rb") as file:
        file.seek(-4, os.SEEK_END)
        length = int.from_bytes(file.read(), "little")
    # A .gz file ends in its content's length or, if it was written in parts, in that of the last part.
    return length == expected % _GZIP_LENGTHS or (length > 0 and length % volume_bytes == 0)


def require_whole(image: Source) -> None:
    """Refuse a file that was cut short. Only one that looks so is read to its end."""
    if isinstance(image, Path) and not _looks_whole(image):
        deque(stream_volumes(image), maxlen=0)


def check_images(participants: Sequence[Sequence[Run]]) -> None:
    """Everyone's images must be whole and in one unit, and no scan may appear twice."""
    by_unit: dict[str, Run] = {}
    seen: dict[str, Run] = {}
    for runs in participants:
        for run in runs:
            require_whole(run.bold)
            if run.mask:
                read_volume(run.mask)
            start = glimpse(run.bold)
            if (twin := seen.setdefault(start.digest, run)) is not run:
                raise InputError(
                    f"{twin.bold} and {run.bold} begin with identical volumes, so they are one scan. As two runs it "
                    "would count twice. Replace the wrong file, or name its run under imaging.exclude_runs."
                )
            by_unit.setdefault(start.unit, run)
    if len(by_unit) > 1:
        raise InputError(
            f"{by_unit[AS_STORED].bold} has had its mean removed, but {by_unit[PERCENT].bold} has not, so their "
            "effects would be in different units. Give all runs as they were before denoising."
        )
