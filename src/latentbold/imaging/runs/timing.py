"""When a run's volumes were taken, and when its events happened."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

MICROTIME = 16
RESPONSE_SECONDS = 32
SECONDS_TO_RESPOND = 4
"""An event that starts later than this before the last scan has hardly begun to show."""
_SECONDS_TO_FADE = 8


@dataclass(frozen=True)
class Timing:
    """When a run's scans were taken: scan i stands for the time i * tr + sampled_at, in seconds."""

    scans: int
    tr: float
    sampled_at: float

    @classmethod
    def spm(cls, scans: int, tr: float) -> "Timing":
        """SPM's default, the eighth of 16 bins."""
        return cls(scans, tr, tr * 7 / MICROTIME)

    @property
    def dt(self) -> float:
        return self.tr / MICROTIME

    @property
    def seconds(self) -> float:
        return self.scans * self.tr

    @property
    def times(self) -> np.ndarray:
        return np.arange(self.scans) * self.tr + self.sampled_at

    @property
    def lead(self) -> int:
        """Microtime bins before the first scan, so that earlier events still leave their response."""
        return math.ceil(RESPONSE_SECONDS / self.dt)

    @property
    def bins(self) -> int:
        return self.lead + self.scans * MICROTIME

    def shows(self, onsets: np.ndarray, durations: np.ndarray) -> np.ndarray:
        """Whether the scans see enough of each event's response to estimate its size."""
        return (onsets <= self.times[-1] - SECONDS_TO_RESPOND) & (onsets + durations >= -_SECONDS_TO_FADE)

    def drifts(self, high_pass: float | None) -> int:
        """How many cosines a high-pass filter of that many seconds removes."""
        return min(math.floor(2 * self.scans * self.tr / high_pass), self.scans - 1) if high_pass else 0


@dataclass(frozen=True, eq=False)
class Condition:
    """The events of one regressor in one run, in seconds from the first scan, and the `levels` that they share.

    An event weighs as much as its seconds. Among `impulses`, as where all durations are 0, it weighs at least 1.
    """

    name: str
    onsets: np.ndarray
    durations: np.ndarray
    modulators: dict[str, np.ndarray] = field(default_factory=dict)
    levels: tuple[object, ...] = ()
    impulses: bool = False


def cosines(length: int, orders: Sequence[int]) -> np.ndarray:
    """Orthonormal discrete cosines as columns; order 0 is the constant."""
    k = np.asarray(orders)
    return np.sqrt(np.where(k, 2, 1) / length) * np.cos(np.pi * np.outer(2 * np.arange(length) + 1, k) / (2 * length))
