"""The jobs that simulate learners over a grid of parameters."""

from functools import cached_property
from pathlib import Path

import numpy as np

from latentbold.core.errors import InputError, mistakes_in, unknown
from latentbold.models.checks.settings import AccuracyGrid
from latentbold.models.spec.card import Card, read_card
from latentbold.models.spec.schedule import draw_schedule
from latentbold.stages.accuracy import results
from latentbold.stages.accuracy.config import Config
from latentbold.stages.drawings import Drawing
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.models.results import SUBJECTS
from latentbold.stages.plans import JobSettings, Plan
from latentbold.stages.programs.plan import UsesPrograms, program_path


class AccuracyPlan(Plan[Config], UsesPrograms):
    tables = results.TABLES

    @cached_property
    def _learner(self) -> Card:
        return read_card("rescorla_wagner")

    def cards(self) -> list[Card]:
        return [self._learner] if self.study.accuracy else []

    def check(self) -> None:
        for name, grid in self.study.accuracy.items():
            with mistakes_in(f"accuracy.{name}"):
                self._check_grid(grid)

    def _check_grid(self, grid: AccuracyGrid) -> None:
        schedule, models = grid.schedule or self.study.task.schedule, self.study.models
        if not schedule:
            raise InputError("this needs a `schedule`, here or under `task`.")
        options = draw_schedule(schedule, 1, 1, np.random.default_rng(0)).shape[2]
        if options < 2:
            raise InputError("the schedule needs at least two options.")
        if grid.show and not (models and grid.show in ("winner", *models)):
            raise unknown("model", grid.show, models, "show")

    def program(self) -> Path:
        return program_path(self.results, self._learner)

    def trials(self) -> list[Path]:
        """Where a model learns, the study's own outcomes set the scale of the inverse temperature."""
        models = self.plans.of(ModelsPlan)
        return models.trial_tables() if any(card.states for card in models.cards()) else []

    def grid_settings(self, name: str) -> JobSettings:
        grid = self.study.accuracy[name]
        # `show` changes only the figure.
        simulated = grid.model_copy(update={"schedule": grid.schedule or self.study.task.schedule, "show": None})
        return self.settings("accuracy_grid", grid=simulated, task=self.study.task)

    def targets(self) -> list[Path]:
        return [results.GRID.path(self.results, name=name) for name in self.study.accuracy]

    def drawings(self) -> list[Drawing]:
        if not self.study.accuracy:
            return []
        models = self.plans.of(ModelsPlan)
        grids = {name: results.GRID.at(self.results, name=name) for name in self.study.accuracy}
        shown = {name: models.table_of(grid.show, SUBJECTS) for name, grid in self.study.accuracy.items() if grid.show}
        return [
            Drawing("Learning", "accuracy", tables={"grids": grids, "shown": shown}),
            Drawing("Learning", "learning_curves", tables={"curves": results.CURVES.at(self.results)}),
        ]
