"""The jobs that estimate single-trial betas and decode from them, in the standard space or each participant's own."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from latentbold.core.errors import InputError
from latentbold.core.reruns.aliases import literal
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.preprocessing.native import native_files, native_scans
from latentbold.imaging.runs.names import bids_label
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.space.settings import defined
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.decoding import results
from latentbold.stages.decoding.checks import DecodingChecks
from latentbold.stages.decoding.config import Config, Imaging
from latentbold.stages.drawings import Drawing
from latentbold.stages.first_level.plan import BuildsOnModels, FirstLevelPlan, MakesMaps
from latentbold.stages.first_level.results import OF_SUBJECT
from latentbold.stages.plans import Cost, JobInputs, JobSettings
from latentbold.stages.scans.plan import ImagingPlan

_SUMMARIES = {"scores": results.SCORES, "tests": results.TESTS}


class DecodingPlan(ImagingPlan[Config, Imaging], MakesMaps, BuildsOnModels):
    tables = results.TABLES

    @property
    def first_level(self) -> FirstLevelPlan:
        return self.plans.of(FirstLevelPlan)

    @cached_property
    def analyses(self) -> list["DecodingJobs"]:
        return [DecodingJobs(self, name, decoding) for name, decoding in self.imaging.decoding.items()]

    @cached_property
    def native_scans(self) -> Scans:
        if self.study.simulated_bold and not self.study.simulated_bold.raw:
            raise InputError("Decoding with `native: true` needs raw scans: add `raw: {}` to simulate.bold.")
        return native_scans(self.first_level.scans)

    @cached_property
    def _native_files(self) -> dict[str, list[Path]]:
        """Our own derivative is one folder per participant, which `run_files` already names."""
        return {} if self.imaging.preprocessing else native_files(self.first_level.scans, self.first_level.found)

    def native_run_files(self, subject: str) -> list[Path]:
        return self.first_level.run_files(subject) + list(map(literal, self._native_files.get(subject, [])))

    def further_checks(self) -> DecodingChecks:
        return DecodingChecks(self.imaging)

    def check(self) -> None:
        if any(own.is_native for own in self.analyses):
            _ = self.native_scans, self._native_files  # finding them is their check

    def offered_maps(self) -> dict[str, Path]:
        return {
            f"{own.name}/{level}": path
            for own in self.analyses
            for level, path in zip(own.levels, own.maps("effect"), strict=True)
        }

    def map_unit(self) -> str:
        return "Decoding score"

    def targets(self) -> list[Path]:
        return [path for own in self.analyses for path in (own.summary_outputs()["tests"], *own.everyones("effect"))]

    def drawings(self) -> list[Drawing]:
        return [own.drawing() for own in self.analyses]


@dataclass(frozen=True)
class DecodingJobs:
    """The jobs of one analysis. Its score maps are decoded, normalised if they are native, and then smoothed."""

    plan: DecodingPlan
    name: str
    decoding: Decoding

    @property
    def is_native(self) -> bool:
        return self.plan.imaging.is_native(self.name)

    @property
    def levels(self) -> list[str]:
        """Those that get a map."""
        return self.decoding.parts if self.decoding.searchlight else []

    def maps(self, stat: str, native: bool = False) -> list[Path]:
        """With `{subject}` left open. The `effect` is the smoothed `score`."""
        scans = self.plan.native_scans if native else None
        return [self.plan.first_level.map_of(self.name, level, stat, scans) for level in self.levels]

    def everyones(self, stat: str) -> list[Path]:
        return self.plan.first_level.of_everyone(*self.maps(stat))

    def run_files(self, subject: str) -> list[Path]:
        return self.plan.native_run_files(subject) if self.is_native else self.plan.first_level.run_files(subject)

    def inputs(self) -> JobInputs:
        regions = list(defined(self.decoding.regions).values())
        return self.plan.first_level.participant_inputs([self.plan.imaging.trial_model(self.name)], regions)

    @property
    def _own_scores(self) -> Path:
        return results.OWN_SCORES.path(self.plan.results, desc=bids_label(self.name))

    def outputs(self) -> JobInputs:
        folder, label = self.plan.results, bids_label(self.name)
        return {
            "maps": self.maps("score", self.is_native),
            "betas": folder / f"{OF_SUBJECT}desc-{label}_betas.nii.gz",
            "trials": results.OWN_TRIALS.path(folder, desc=label),
            "scores": self._own_scores,
        }

    def settings(self) -> JobSettings:
        plan = self.plan
        shared = plan.first_level.participant_settings({self.name: plan.imaging.trial_model(self.name)}, smoothed=False)
        decoding = self.decoding.model_copy(update={"smoothing": None, "native": self.is_native})
        return plan.settings("decode", **shared, decoding=decoding, atlas=plan.for_jobs.atlas)

    @property
    def _searchlight_seconds(self) -> float:
        """At 2 mm, as measured."""
        if not self.levels:
            return 0
        per_participant = self.plan.plans.of(DataPlan).trial_count / len(self.plan.first_level.subjects)
        per_level = per_participant / len(self.levels)
        return len(self.levels) * 3 * (per_level / 40) ** 2.8

    @property
    def threads(self) -> int:
        """Once the searchlight outweighs reading the runs, it is worth more."""
        return 4 if self._searchlight_seconds > 300 else 1

    def cost(self, subject: str) -> Cost:
        return self.plan.first_level.reading_cost(subject, seconds=self._searchlight_seconds / self.threads)

    def normalize_settings(self) -> JobSettings:
        return self.plan.settings("normalize_maps", scans=self.plan.first_level.unsmoothed_scans)

    def smooth_settings(self) -> JobSettings:
        return self.plan.settings("smooth_scores", fwhm=self.plan.imaging.score_smoothing(self.name))

    def summary_inputs(self) -> list[Path]:
        return self.plan.first_level.of_everyone(self._own_scores)

    def summary_outputs(self) -> dict[str, Path]:
        return {key: table.path(self.plan.results, name=self.name) for key, table in _SUMMARIES.items()}

    def summary_settings(self) -> JobSettings:
        return self.plan.settings("decoding_summary", circular=self.plan.imaging.circular_in_decoding(self.name))

    def drawing(self) -> Drawing:
        tables = {key: table.at(self.plan.results, name=self.name) for key, table in _SUMMARIES.items()}
        arguments = {"score": self.decoding.scored_by}
        return Drawing("Brain", "decoding", self.name, tables=tables, arguments=arguments, main="tests")
