"""The `time_courses` section."""

from latentbold.config.base import Settings


class TimeCourse(Settings):
    """Settings of `time_courses`."""
