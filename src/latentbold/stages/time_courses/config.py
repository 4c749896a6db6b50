"""The `time_courses` section."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Name
from latentbold.stages.group import config as group
from latentbold.stages.time_courses.settings import TimeCourse


class Config(group.Config):
    time_courses: dict[Name, TimeCourse] = Field({}, description="Tests of whether a signal is a prediction error.")

    @model_validator(mode="after")
    def _scanned_time_courses(self) -> Self:
        imaging = self.imaging or group.Imaging()
        for name, test in ((name, test) for name, test in self.time_courses.items() if test.region):
            where = f"time_courses.{name}"
            if test.region not in imaging.regions:
                raise unknown("entry of imaging.regions", test.region, imaging.regions, f"{where}.region")
            if test.glm not in imaging.glms:
                raise unknown("entry of imaging.glms", test.glm, imaging.glms, f"{where}.glm")
            if test.event not in (events := imaging.glms[test.glm].events):
                raise unknown("event", test.event, events, f"{where}.event")
        return self

    @property
    def time_courses_as_run(self) -> dict[str, TimeCourse]:
        """Without those that need scans, if there are none."""
        scanned = (self.imaging and self.imaging.bids) or self.simulated_bold
        return {name: test for name, test in self.time_courses.items() if test.series or scanned}
