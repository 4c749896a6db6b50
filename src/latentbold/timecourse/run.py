"""What the time-course test takes: a series with its sampling times and its trials."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from latentbold.core.errors import InputError


@dataclass(frozen=True)
class Run:
    """One unbroken series and its trials. Times and onsets are seconds on the same clock; NaN marks a missed trial."""

    subject: str
    times: np.ndarray
    signal: np.ndarray
    onsets: np.ndarray
    observed: np.ndarray
    expected: np.ndarray
    name: str = ""  # tells a participant's runs apart in messages
    evoked: Callable[[np.ndarray], np.ndarray] | None = None  # trials by lags, to add to the epochs of a residual

    def __post_init__(self) -> None:
        where = f"The series of participant {self.subject}{', run ' * bool(self.name)}{self.name}"
        if len(self.times) < 4 or not (np.diff(self.times) > 0).all():
            raise InputError(f"{where} needs at least 4 samples, each at its own time. Does it hold several runs?")
        if (bad := ~np.isfinite(self.signal)).any():
            raise InputError(f"{where} has no value at {self.times[bad][0]:g} s.")
        step = np.median(np.diff(self.times))
        if (gaps := np.diff(self.times) > 2.5 * step).any():
            raise InputError(f"{where} has a gap after {self.times[:-1][gaps][0]:g} s, too long to interpolate across.")
        onsets = np.sort(self.onsets[np.isfinite(self.onsets)])
        # A few trials may follow the end of a scan that was stopped early. They are left out and counted.
        outside = onsets[(onsets > self.times[-1] + 2 * step) | (onsets < self.times[0] - 2 * step)]
        if len(outside) > len(onsets) / 2 and not self.evoked:  # a model's events have been checked already
            raise InputError(
                f"{where} ends at {self.times[-1]:g} s, but a trial starts at {outside[0]:g}, and most lie outside it. "
                "Check the repetition time, and that onsets are in seconds from the start of the run."
            )
        complete = np.sort(self.onsets[np.isfinite(self.onsets + self.observed + self.expected)])
        if (twice := np.diff(complete) == 0).any():
            raise InputError(f"{where} has two trials at {complete[1:][twice][0]:g} s. Keep one row per trial.")
