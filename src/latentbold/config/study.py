"""One study's whole config, and how it is read."""

from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import Any

from pydantic import Field, ValidationError, model_validator

from latentbold.config.files import likely_causes, read_config
from latentbold.core.errors import InputError, unknown
from latentbold.core.preparation.settings import Data
from latentbold.core.settings import Name, Settings
from latentbold.imaging.glm.settings import distinct_labels
from latentbold.imaging.preprocessing.settings import Preprocessing
from latentbold.models.spec.settings import AccuracyGrid, Model, Preset, Sampler, Task
from latentbold.render.settings import Figures
from latentbold.simulate.settings import Simulation
from latentbold.stages.checks.config import Recovery, Validation
from latentbold.stages.mixed.config import MixedModel
from latentbold.stages.planning.config import Planning
from latentbold.stages.published.config import Published
from latentbold.stages.robustness.config import CrossValidation, ModelRecovery, Sensitivity
from latentbold.stages.scans.config import Imaging
from latentbold.stages.time_courses.config import TimeCourse
from latentbold.stages.traits.config import Traits
from latentbold.stages.uncertainty.config import Uncertainty


class Study(Settings):
    """A section left out is a stage not run."""

    seed: int = Field(2023, ge=0, description="Every random number derives from this one.")
    results: Path = Field(Path("results"), description="The folder for all outputs.")
    simulate: Simulation | None = Field(None, description="Simulate the study's data instead of reading it.")
    data: Data = Field(default_factory=Data, description="The trial and participant tables.")
    mixed_models: dict[Name, MixedModel] = Field({}, description="Mixed models by name.")
    task: Task = Field(default_factory=Task, description="The task's options and constants.")
    models: dict[Name, Model] = Field({}, description="Candidate choice models by name.")
    winner: str | None = Field(None, description="A preregistered model to use downstream, whatever the ranking.")
    priors: Preset = Field("default", description="The prior preset.")
    sampler: Sampler = Field(default_factory=Sampler, description="Settings of Stan's sampler.")
    validation: Validation = Field(default_factory=Validation, description="Predictive checks of the winner.")
    recovery: Recovery | None = Field(None, description="Parameter recovery of the winner.")
    model_recovery: ModelRecovery | None = Field(None, description="Whether the ranking finds the true model.")
    sensitivity: Sensitivity | None = Field(None, description="What other priors would change.")
    cross_validation: CrossValidation | None = Field(None, description="Exact K-fold ranking over participants.")
    planning: Planning | None = Field(None, description="Recovery and power of a study that has no data yet.")
    accuracy: dict[Name, AccuracyGrid] = Field({}, description="What learning parameters mean under a schedule.")
    traits: Traits | None = Field(None, description="Links between parameters and traits.")
    time_courses: dict[Name, TimeCourse] = Field({}, description="Tests of whether a signal is a prediction error.")
    imaging: Imaging | None = Field(None, description="The fMRI analyses.")
    uncertainty: Uncertainty | None = Field(None, description="Whether clusters survive the parameters' uncertainty.")
    figures: Figures = Field(default_factory=Figures, description="Widths, font, colours and labels of the figures.")
    published: Published | None = Field(None, description="A paper's values, to be set beside this study's.")

    @model_validator(mode="after")
    def _consistent(self) -> "Study":
        if "winner" in self.models:
            raise ValueError("models: 'winner' stands for the best model, so give this one another name")
        if self.winner and self.winner not in self.models:
            raise unknown("model", self.winner, self.models, "winner")
        for key in ("recovery", "model_recovery", "sensitivity", "cross_validation", "uncertainty"):
            if getattr(self, key) and not self.models:
                raise ValueError(f"{key} needs at least one entry under `models`")
        if self.simulate and (self.data.trials or self.data.participants):
            raise ValueError("`simulate` makes the tables: remove it, or remove data.trials and data.participants")
        if self.imaging and self.imaging.bids and not self.data.trials and (self.models or self.mixed_models):
            self.data = self.data.model_copy(update={"trials": Path("events")})
        return self

    @model_validator(mode="after")
    def _decoded_levels(self) -> "Study":
        for name, decoding in self.imaging.decoding.items() if self.imaging else ():
            if decoding.by and not decoding.levels:
                decoding.levels = list(dict.fromkeys(self.data.levels.get(decoding.by, {}).values()))
                if not decoding.levels:
                    raise ValueError(f"imaging.decoding.{name}: list the levels of '{decoding.by}' under `levels`")
            distinct_labels(decoding.levels, f"imaging.decoding.{name}.levels")
        return self

    @model_validator(mode="after")
    def _scanned_time_courses(self) -> "Study":
        imaging = self.imaging or Imaging()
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
        scanned = (self.imaging and self.imaging.bids) or (self.simulate and self.simulate.bold)
        return {name: test for name, test in self.time_courses.items() if test.series or scanned}

    @model_validator(mode="after")
    def _raw_scans(self) -> "Study":
        if not self.imaging:
            return self
        bold = self.simulate and self.simulate.bold
        if bold and bold.raw:
            self.imaging.preprocessing = self.imaging.preprocessing or Preprocessing()
        elif bold and self.imaging.preprocessing:
            raise ValueError("imaging.preprocessing needs raw scans: add `raw: {}` to simulate.bold")
        if self.imaging.preprocessing and self.imaging.derivatives:
            raise ValueError("imaging.derivatives says that the scans are preprocessed: remove it to preprocess here")
        return self


def _merged(base: Any, override: Any) -> Any:
    if isinstance(base, Mapping) and isinstance(override, Mapping):
        return {**base, **{key: _merged(base.get(key), value) for key, value in override.items()}}
    return None if override == "null" else override  # as --config passes it


def load_study(files: Iterable[Path | str], overrides: Mapping[str, Any] | None = None) -> Study:
    """The study that the files describe; later files, then `overrides`, replace single keys."""
    files = list(files)
    given: Any = reduce(_merged, [*map(read_config, files), overrides or {}], {})
    try:
        return parse_study(given)
    except InputError as error:
        raise InputError(f"{error}{''.join(map(likely_causes, files))}") from None


def parse_study(given: Any) -> Study:
    """A validated study, or one message that lists every mistake."""
    try:
        return Study.model_validate(given)
    except ValidationError as error:
        raise InputError("\n".join(["The config has a mistake.", *map(_explain, error.errors())])) from None


def _explain(error: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in error["loc"] if str(part).strip() and "[" not in str(part))
    if error["type"] == "value_error":
        problem = str(error["ctx"]["error"])
    elif error["type"] == "missing":
        problem = "this key is required"
    else:
        problem = f"{error['msg']}, not {error['input']!r}"
    return f"  {place}: {problem}" if place else f"  {problem}"
