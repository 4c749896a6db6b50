"""The jobs of the time-course test: is a signal a prediction error, or only the outcome?"""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from latentbold.core.errors import mistakes_in
from latentbold.core.links import available
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.space.settings import RegionSettings
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.drawings import Drawing
from latentbold.stages.first_level.plan import FirstLevelPlan
from latentbold.stages.group.config import Imaging
from latentbold.stages.group.plan import DrawsRegions, GroupPlan
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.plans import JobInputs, JobSettings
from latentbold.stages.scans.plan import ImagingPlan
from latentbold.stages.time_courses import results
from latentbold.stages.time_courses.config import Config
from latentbold.stages.time_courses.settings import TimeCourse
from latentbold.stages.time_courses.supplied import supplied_runs


class Scanned(NamedTuple):
    """What a test on a region of the scans takes from `imaging`."""

    glm: str
    model: Glm
    region: RegionSettings


class TimeCoursesPlan(ImagingPlan[Config, Imaging], DrawsRegions):
    tables = results.TABLES

    @property
    def _first_level(self) -> FirstLevelPlan:
        return self.plans.of(FirstLevelPlan)

    @cached_property
    def scanned(self) -> dict[str, Scanned]:
        return {
            name: Scanned(test.glm, test.model(self.imaging.glms[test.glm]), self.imaging.regions[test.region])
            for name, test in self.study.time_courses_as_run.items()
            if test.region and test.glm
        }

    def drawn_regions(self) -> list[str]:
        return [test.region for test in self.study.time_courses_as_run.values() if test.region]

    def _check_supplied(self, test: TimeCourse) -> None:
        data = self.plans.of(DataPlan)
        series, trials = data.table_to_check(test.series), data.table_to_check(test.table)
        if series is not None:
            available([test.time, test.signal], series.columns, ())
            if trials is not None and available(test.expressions(), trials.columns, self.study.models):
                supplied_runs(test, series, trials)

    def check(self) -> None:
        for name, test in self.study.time_courses_as_run.items():
            with mistakes_in(f"time_courses.{name}"):
                if not test.table:
                    self.plans.of(ModelsPlan).require_columns(test.expressions())
                if own := self.scanned.get(name):
                    self._first_level.check_models({own.glm: own.model})
                else:
                    self._check_supplied(test)

    def targets(self) -> list[Path]:
        tables = results.TEST_TABLES.values()
        return [table.path(self.results, name=name) for name in self.study.time_courses_as_run for table in tables]

    def drawings(self) -> list[Drawing]:
        drawings = []
        for name in self.study.time_courses_as_run:
            shown = ("verdict", "course", "windows", "trials")
            tables = {key: results.TEST_TABLES[key].at(self.results, name=name) for key in shown}
            drawings.append(Drawing("Time courses", "time_course", name, tables, main="verdict"))
        return drawings

    # One job per participant averages their runs in the region of every test.

    @property
    def _independent(self) -> dict[str, str]:
        """The tests whose region is found without each participant in turn, and the group test that finds it."""
        tests = self.study.time_courses
        return {
            name: x.region.cluster for name, x in self.scanned.items() if x.region.cluster and tests[name].leave_out
        }

    @property
    def series(self) -> Path:
        return results.OWN_SERIES.path(self.results)

    def series_inputs(self) -> JobInputs:
        regions = [own.region for own in self.scanned.values()]
        without = [self.plans.of(GroupPlan).folder(x) / "without" for x in sorted(set(self._independent.values()))]
        return {**self._first_level.participant_inputs([], regions), "without": without}

    def series_settings(self) -> JobSettings:
        return self.settings(
            "region_series",
            **self._first_level.participant_settings({}, smoothed=False),
            regions={name: own.region for name, own in self.scanned.items()},
            independent=list(self._independent),
            atlas=self.for_jobs.atlas,
        )

    # One job per test.

    def test_inputs(self, name: str) -> JobInputs:
        if own := self.scanned.get(name):
            first_level = self._first_level
            return {"series": first_level.of_everyone(self.series), "trials": first_level.trial_tables([own.model])}
        test, models = self.study.time_courses[name], self.plans.of(ModelsPlan)
        return {"series": models.row_tables(test.series), "trials": models.row_tables(test.table, test.expressions())}

    def test_outputs(self) -> JobInputs:
        return {key: table.path(self.results) for key, table in results.TEST_TABLES.items()}

    def test_settings(self, name: str) -> JobSettings:
        test = self.study.time_courses[name]
        if not (own := self.scanned.get(name)):
            return self.settings("time_course", test=test, circular=False)
        return self.settings(
            "time_course",
            **self._first_level.participant_settings({name: own.model}, smoothed=False),
            test=test,
            subjects=self._first_level.subjects,
            circular=bool(own.region.cluster and not test.leave_out),
        )
