"""How far long work has come. A job shows these messages on screen and in its log."""

import logging
import threading
import time

LOGGER = logging.getLogger("latentbold.progress")
LOGGER.setLevel(logging.INFO)
FIRST_REPORT, LATER_REPORTS = 10, 30
"""Seconds before the first message, and between the others."""


class Progress:
    """Counts the steps of one task, which several threads may share."""

    def __init__(self, task: str, total: int) -> None:
        self._task, self._total, self._done = task, total, 0
        self._began = time.monotonic()
        self._next_report = self._began + FIRST_REPORT
        self._lock = threading.Lock()

    def advance(self) -> None:
        with self._lock:
            self._done += 1
            now = time.monotonic()
            if now < self._next_report or self._done >= self._total:
                return
            self._next_report = now + LATER_REPORTS
            share = self._done / self._total
            seconds_left = (now - self._began) * (1 - share) / share
            LOGGER.info(f"{self._task}: {share:.0%} done, about {_duration(seconds_left)} left")


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(1, seconds):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"
