"""The jobs that turn raw scans into a derivative in fMRIPrep's layout, which later stages read like fMRIPrep's."""

from functools import cached_property
from pathlib import Path

from latentbold.core import toolchain
from latentbold.core.reruns.aliases import literal
from latentbold.core.tables.ids import id_key
from latentbold.imaging.preprocessing.inputs import as_raw, check_scans, check_settings, find_raw_runs, find_t1
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.imaging.runs.bids import Found
from latentbold.imaging.runs.settings import Scans
from latentbold.simulate.bold_events import simulated_runs
from latentbold.stages.drawings import Drawing
from latentbold.stages.plans import Cost, JobInputs, JobSettings
from latentbold.stages.preprocessing import results
from latentbold.stages.preprocessing.config import Config, Imaging
from latentbold.stages.scans.plan import ImagingPlan, scan_megabytes


class PreprocessingPlan(ImagingPlan[Config, Imaging]):
    tables = results.TABLES

    @property
    def _wanted(self) -> Preprocessing:
        assert self.imaging.preprocessing
        return self.imaging.preprocessing

    @cached_property
    def found(self) -> Found:
        """The raw runs."""
        simulation, exclude = self.study.simulate, self.study.data.exclude
        if simulation and simulation.bold:
            return simulated_runs(simulation.subjects, exclude)
        return find_raw_runs(self.imaging, exclude)

    @cached_property
    def _t1s(self) -> dict[str, Path | None]:
        return {subject: find_t1(runs) for subject, runs in self.found.runs.items() if runs and self._wanted.use_t1}

    def check(self) -> None:
        if self.imaging.preprocessing:
            check_settings(self.imaging, self._wanted, [*self.found.runs, *self.study.data.exclude])
            check_scans(self.found, self._t1s, self._wanted, self.imaging.dummy_volumes)

    def fetch(self) -> None:
        if self.imaging.preprocessing:
            toolchain.installed("ants")

    def targets(self) -> list[Path]:
        return [results.RUNS.path(self.results)] if self.imaging.preprocessing else []

    def drawings(self) -> list[Drawing]:
        if not self.imaging.preprocessing:
            return []
        tables = {"registration": results.REGISTRATION.at(self.results), "runs": results.RUNS.at(self.results)}
        return [Drawing("Preprocessing", "preprocessing", tables=tables)]

    def raw_files(self, subject: str) -> list[Path]:
        """Not the events, whose edits are no reason to preprocess again."""
        if self.study.simulated_bold:
            return [self.bids]
        files = [path for run in self.found.runs[subject] for path in (run.bold, *run.sidecars)]
        return [literal(path) for path in (*files, self._t1s.get(subject)) if isinstance(path, Path)]

    def preprocess_settings(self, subject: str) -> JobSettings:
        """Only what this participant's images depend on, since the job is long."""
        imaging, own = self.imaging, id_key(subject)
        selected = imaging.select | self.found.select
        select = {key: values for key, values in selected.items() if key not in ("sub", "subject")}
        accept = [label for label in self._wanted.accept if id_key(label) == own]
        excluded = [name for name in imaging.exclude_runs if id_key(name.partition("_")[0]) == own]
        scans = Scans(bids=imaging.bids, select=select, exclude_runs=excluded, dummy_volumes=imaging.dummy_volumes)
        return self.settings(
            "preprocess",
            scans=as_raw(scans),
            preprocessing=self._wanted.model_copy(update={"accept": accept}),
            failed_page=self.results / f"logs/preprocess/{subject}_failed.html",
        )

    def preprocess_cost(self, subject: str) -> Cost:
        sizes = scan_megabytes(self.raw_files(subject), subject)
        return Cost(mb=2000 + 4 * max(sizes, default=0), seconds=300 + 2 * sum(sizes))

    def summary_inputs(self) -> JobInputs:
        own = {"runs": results.OWN_RUNS, "registration": results.OWN_REGISTRATION}
        return {key: [table.path(self.results, subject=x) for x in self.found.runs] for key, table in own.items()}

    def summary_settings(self) -> JobSettings:
        return self.settings("preprocessing_summary", left_out=self.found.left_out)
