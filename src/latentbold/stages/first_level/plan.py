"""The jobs that fit a participant's models on one read of their runs, and what other stages need to read them."""

import inspect
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path

from latentbold.core.reruns.aliases import literal
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.preprocessing.inputs import as_raw
from latentbold.imaging.runs.acquisition import Acquisition
from latentbold.imaging.runs.bids import Found, find_runs
from latentbold.imaging.runs.names import bids_label, statmap, stats_of
from latentbold.imaging.runs.settings import Scans
from latentbold.imaging.runs.voxel_checks import PERCENT, glimpse
from latentbold.imaging.space.settings import RegionSettings
from latentbold.simulate.bold_events import simulated_runs
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.drawings import Drawing, Tables
from latentbold.stages.first_level import checks, results
from latentbold.stages.first_level.checks import FurtherChecks
from latentbold.stages.first_level.config import Config, Imaging
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.plans import Cost, JobInputs, JobSettings, note
from latentbold.stages.preprocessing.plan import PreprocessingPlan
from latentbold.stages.scans.checks import check_regions
from latentbold.stages.scans.once import once, table_digest
from latentbold.stages.scans.plan import ImagingPlan, for_subjects, scan_megabytes

type Contrasts = Mapping[str, Sequence[str]]


class MakesMaps:
    """A plan whose participants' maps a group test can name."""

    def offered_maps(self) -> dict[str, Path]:
        """By their name under `maps`, with `{subject}` left open."""
        raise NotImplementedError

    def map_unit(self) -> str:
        """The axis label for their values."""
        raise NotImplementedError


class BuildsOnModels:
    """A plan whose analyses are checked along with the first-level models that they use."""

    def further_checks(self) -> FurtherChecks:
        raise NotImplementedError


def _expressions(glms: Iterable[Glm]) -> list[str]:
    return [text for glm in glms for text in glm.expressions]


class FirstLevelPlan(ImagingPlan[Config, Imaging], MakesMaps):
    tables = results.TABLES

    # The runs.

    @cached_property
    def found(self) -> Found:
        simulation, exclude = self.study.simulate, self.study.data.exclude
        if self.imaging.preprocessing:
            return self.plans.of(PreprocessingPlan).found
        if simulation and simulation.bold:
            return simulated_runs(simulation.subjects, exclude)
        return find_runs(self.imaging, exclude=exclude)

    @cached_property
    def subjects(self) -> list[str]:
        return list(self.found.runs)

    @cached_property
    def scans(self) -> Scans:
        """With the selection completed, so that every job finds runs of the same kind."""
        return self.imaging.scans.model_copy(update={"select": self.imaging.select | self.found.select})

    @property
    def makes_own_scans(self) -> bool:
        """Scans that the workflow simulates or preprocesses are in MNI space, and keep their mean."""
        return bool(self.study.simulated_bold or self.imaging.preprocessing)

    @property
    def _recoded(self) -> list[str]:
        """Columns that the config shapes are taken from the trial table, even where an events file has them too."""
        data = self.study.data
        return [*data.columns, *data.levels, *data.derived, *data.missing]

    # The checks.

    def check(self) -> None:
        if self.study.imaging and self.study.imaging.glms and not self.imaging.bids:
            note("imaging.bids is null, so the analyses of scans are skipped.")
        if self.imaging.glms:
            check_regions(self.imaging)
            further = [plan.further_checks() for plan in self.plans.each(BuildsOnModels)]
            self.check_models(self.imaging.glms, further)

    @cached_property
    def _acquired(self) -> dict[str, list[Acquisition]]:
        """What the checks have read of the runs, so that a later stage's need not read it again."""
        return {}

    def check_models(self, glms: Mapping[str, Glm], further: Sequence[FurtherChecks] = ()) -> None:
        """Try these models on every run's events."""
        study, imaging = self.study, self.imaging.model_copy(update={"glms": glms})
        texts = _expressions(checks.all_models(imaging, further).values())
        self.plans.of(ModelsPlan).require_columns(texts)
        tables = self.plans.of(DataPlan).prepared
        trials = checks.with_stand_ins(tables.trials if tables else None, texts, study.models)
        if study.simulated_bold:
            checks.check_simulated(imaging, study.simulated_bold, trials, further)
            return
        # Before preprocessing, the designs are checked on the raw runs.
        as_found = as_raw(imaging) if imaging.preprocessing else imaging
        once(
            repr((imaging, study.data, list(study.models), table_digest(trials))),
            [path for runs in self.found.runs.values() for run in runs for path in run.files],
            partial(checks.check_runs, as_found, self.found, trials, self._recoded, self._acquired, further),
            checks.__file__,
            *(inspect.getfile(type(own)) for own in further),
        )

    # What any job on a participant's runs takes. `job_inputs.py` reads it.

    def run_files(self, subject: str) -> list[Path]:
        """A participant's images and all that describes them."""
        runs = self.found.runs[subject]
        if self.imaging.preprocessing:
            described = [path for run in runs for path in (run.events, *run.sidecars) if isinstance(path, Path)]
            return [Path(f"{self.imaging.derivatives}/sub-{subject}"), *map(literal, described)]
        return [self.bids] if self.study.simulated_bold else [literal(path) for run in runs for path in run.files]

    def trial_tables(self, glms: Iterable[Glm]) -> list[Path]:
        has_trials = "trials" in self.plans.of(DataPlan).names
        return self.plans.of(ModelsPlan).trial_tables(_expressions(glms)) if has_trials else []

    def participant_inputs(self, glms: Iterable[Glm], regions: Sequence[RegionSettings] = ()) -> JobInputs:
        """Besides the runs, the inputs of a job that applies these models and uses these regions."""
        tests = [region.cluster for region in regions if region.cluster]
        return {
            "trials": self.trial_tables(glms),
            "regions": list(map(literal, self.for_jobs.files_of(regions))) if regions else [],
            "clusters": [self.results / f"imaging/group/{name}/significant.nii.gz" for name in tests],
        }

    @property
    def unsmoothed_scans(self) -> Scans:
        """For a job that does not smooth, and so must not rerun when `smoothing` changes."""
        return self.scans.model_copy(update={"smoothing": 0})

    def participant_settings(self, glms: Mapping[str, Glm], smoothed: bool = True) -> dict[str, object]:
        """To be passed on to the asking stage's `settings`."""
        scans = self.scans if smoothed else self.unsmoothed_scans
        return {"scans": scans, "glms": glms, "recoded": self._recoded, "folder": self.results / "imaging"}

    def reading_cost(self, subject: str, models: int = 1, seconds: float = 0) -> Cost:
        """Of a job that holds a participant's runs. docs/scaling-imaging.md has the measurements."""
        size = sum(scan_megabytes(self.run_files(subject), subject))
        return Cost(mb=350 + 3 * size, seconds=seconds + size * (0.05 + 0.02 * models))

    # A participant's files, with `{subject}` left open.

    def map_of(self, model: str, contrast: str, stat: str, scans: Scans | None = None) -> Path:
        """`scans` select the runs that it comes from, if they are not the study's usual ones."""
        return self.results / "imaging" / statmap("{subject}", (scans or self.scans).select, model, contrast, stat)

    def contrast_maps(self, model: str, contrasts: Contrasts) -> list[Path]:
        return [self.map_of(model, name, stat) for name, rows in contrasts.items() for stat in stats_of(rows)]

    def effect_maps(self, model: str, contrasts: Contrasts) -> dict[str, Path]:
        """By contrast. An F contrast has none."""
        signed = (name for name, rows in contrasts.items() if "effect" in stats_of(rows))
        return {name: self.map_of(model, name, "effect") for name in signed}

    def design_of(self, model: str) -> Path:
        return results.DESIGN.path(self.results, desc=bids_label(model))

    def of_everyone(self, *paths: Path) -> list[Path]:
        return for_subjects(paths, self.subjects)

    def by_subject(self, path: Path) -> dict[str, Path]:
        return dict(zip(self.subjects, self.of_everyone(path), strict=True))

    # This stage's own jobs.

    def offered_maps(self) -> dict[str, Path]:
        return {
            f"{name}/{contrast}": path
            for name, glm in self.imaging.glms.items()
            for contrast, path in self.effect_maps(name, glm.contrasts).items()
        }

    @cached_property
    def _effect_unit(self) -> str:
        """The checks see to it that all runs have the first one's."""
        return PERCENT if self.makes_own_scans else glimpse(self.found.runs[self.subjects[0]][0].bold).unit

    def map_unit(self) -> str:
        return f"Contrast ({self._effect_unit})"

    def _maps(self) -> list[Path]:
        return [path for name, glm in self.imaging.glms.items() for path in self.contrast_maps(name, glm.contrasts)]

    def fit_inputs(self) -> JobInputs:
        return self.participant_inputs(self.imaging.glms.values())

    def fit_outputs(self) -> JobInputs:
        tables = {name: table.path(self.results) for name, table in results.OWN_SUMMARIES.items()}
        return {"maps": self._maps(), "designs": list(map(self.design_of, self.imaging.glms)), **tables}

    def fit_settings(self) -> JobSettings:
        return self.settings("first_level", **self.participant_settings(self.imaging.glms))

    def fit_cost(self, subject: str) -> Cost:
        return self.reading_cost(subject, models=len(self.imaging.glms))

    def summary_inputs(self) -> JobInputs:
        tables = {name: self.of_everyone(table.path(self.results)) for name, table in results.OWN_SUMMARIES.items()}
        return {"maps": self.of_everyone(*self._maps()), **tables}

    def summary_outputs(self) -> dict[str, Path]:
        return {name: table.path(self.results) for name, table in results.SUMMARIES.items()}

    def summary_settings(self) -> JobSettings:
        return self.settings("first_level_summary", left_out=self.found.left_out)

    def targets(self) -> list[Path]:
        return list(self.summary_outputs().values()) if self.imaging.glms else []

    def _design_drawing(self, subject: str, picture: Path | None = None) -> Drawing:
        designs = {x: results.DESIGN.at(self.results, subject=subject, desc=bids_label(x)) for x in self.imaging.glms}
        tables: Tables = {"designs": designs, "regressors": results.OWN_REGRESSORS.at(self.results, subject=subject)}
        return Drawing("First level", "design", tables=tables, arguments={"subject": subject}, picture=picture)

    def drawings(self) -> list[Drawing]:
        """Everyone's design is a picture among their files. The first participant's is a figure too."""
        if not self.imaging.glms:
            return []
        pictures = self.by_subject(self.results / f"{results.OF_SUBJECT}design.png")
        quality = {"runs": results.RUNS.at(self.results), "regressors": results.REGRESSORS.at(self.results)}
        return [
            self._design_drawing(self.subjects[0]),
            Drawing("First level", "quality", tables=quality),
            *(self._design_drawing(subject, picture) for subject, picture in pictures.items()),
        ]

    def report_inputs(self) -> list[Path]:
        """The methods name the program that preprocessed the scans."""
        derivatives = self.imaging.derivatives
        if self.study.simulate or self.imaging.preprocessing or not isinstance(derivatives, Path):
            return []
        description = derivatives / "dataset_description.json"
        return [description] if description.is_file() else []
