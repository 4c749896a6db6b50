"""Users' tables: checked before any job starts, and then written once in our own form."""

import sys
from functools import cached_property
from pathlib import Path

import pandas as pd

from latentbold.core.errors import InputError, unknown
from latentbold.core.preparation.prepare import Tables, TaskColumns, prepare
from latentbold.core.preparation.sources import local_path
from latentbold.core.reruns.aliases import literal
from latentbold.core.reruns.folder import require_outside
from latentbold.core.tables.files import files_of
from latentbold.imaging.runs.bids import events_files, read_event_cells
from latentbold.imaging.runs.settings import Scans
from latentbold.simulate.behavior import placeholder_tables
from latentbold.stages.data import results
from latentbold.stages.data.config import EVENTS, Config
from latentbold.stages.plans import Cost, JobSettings, Plan
from latentbold.stages.simulate import results as simulated


class DataPlan(Plan[Config]):
    tables = results.TABLES

    @property
    def _scans(self) -> Scans:
        if not (self.study.imaging and self.study.imaging.bids):
            raise InputError("data.trials: `events` means the events files of imaging.bids, which is missing.")
        return self.study.imaging

    @property
    def _made_here(self) -> dict[str, Path]:
        """The tables that an earlier job writes."""
        if self.study.simulate:
            return {
                "trials": simulated.TRIALS.path(self.results),
                "participants": simulated.PARTICIPANTS.path(self.results),
            }
        return {"trials": results.EVENTS.path(self.results)} if self.study.data.trials == EVENTS else {}

    @cached_property
    def sources(self) -> dict[str, Path]:
        """Each table's file, folder or pattern, by its name under `data/`."""
        data = self.study.data
        given = {"trials": data.trials, "participants": data.participants}
        given |= {f"tables/{name}": table.file for name, table in data.tables.items()}
        return {name: local_path(source) for name, source in given.items() if source} | self._made_here

    @cached_property
    def files(self) -> list[Path]:
        """Every file that the tables are read from."""
        return [path for source in self.sources.values() for path in files_of(source)]

    @property
    def names(self) -> list[str]:
        """Of the tables under `data/`. There is always one of participants."""
        return sorted({*self.sources, "participants"}) if self.sources else []

    @property
    def _task_columns(self) -> TaskColumns:
        task = self.study.task
        return TaskColumns(task.options, task.offered, task.reset)

    def _stand_ins(self) -> dict[str, pd.DataFrame]:
        """What the checks read in place of the tables that a job has yet to write."""
        if self.study.simulate:
            tables = placeholder_tables(self.study.simulate)
            for cells in tables.values():
                cells.attrs["partial"] = True  # their choices are not yet made
            return tables
        # The events are checked as they are, so that a mistake is reported in the user's own file.
        return {"trials": read_event_cells(self._scans)} if self.study.data.trials == EVENTS else {}

    @cached_property
    def prepared(self) -> Tables | None:
        """The tables, for every stage's checks. None if there are none, and in a cluster job."""
        if not (self.sources and self.plans.checking):
            return None
        require_outside(self.study.results, set(self.files) - set(self._made_here.values()))
        return prepare(self.study.data, {**self.sources, **self._stand_ins()}, self._task_columns)

    def table_to_check(self, name: str | None) -> pd.DataFrame | None:
        """An entry of `data.tables`, or with None the trials. The answer is None if only a job will make it."""
        study = self.study
        if name and name not in study.data.tables:
            raise unknown("entry of data.tables", name, study.data.tables)
        if not (name or study.data.trials or study.simulate or study.imaging):
            raise InputError("this needs trials. Name their file under data.trials.")
        return self.prepared.named().get(f"tables/{name}" if name else "trials") if self.prepared else None

    @cached_property
    def trial_count(self) -> int:
        """A cluster job skips the checks, but must size its threads and batches as the main process did."""
        if self.plans.checking:
            return len(self.prepared.trials) if self.prepared and self.prepared.trials is not None else 0
        # By its lines, since a job that does not need this file may start while it is being written.
        path = results.TRIALS.path(self.results)
        return len(path.read_bytes().splitlines()[1:]) if path.exists() else 0

    def passing_over_trials(self) -> Cost:
        """The cost of a job that goes through the trials a few times."""
        return Cost(mb=self.trial_count * 5e-3, seconds=self.trial_count * 2e-3)

    def check(self) -> None:
        if self.prepared and self.prepared.trials is not None:
            people = self.prepared.trials["subject"].nunique()
            source = "Simulated" if self.study.simulate else "Read"
            print(f"{source}: {self.trial_count} trials of {people} participants.", file=sys.stderr)

    def targets(self) -> list[Path]:
        return [self.results / f"data/{name}.tsv" for name in self.names]

    def inputs(self) -> list[Path]:
        return list(map(literal, self.files))

    def prepare_settings(self) -> JobSettings:
        return self.settings(
            "prepare_data",
            data=self.study.data,
            task=self._task_columns,
            sources=self.sources,
            made_here=list(self._made_here),
            tables=self.names,
        )

    def events_files(self) -> list[Path]:
        return [literal(file.path) for file in events_files(self._scans)]

    def events_settings(self) -> JobSettings:
        return self.settings("gather_events", scans={"bids": self._scans.bids, "select": self._scans.select})
