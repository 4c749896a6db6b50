"""The jobs that check the winner's predictions, and recover its parameters from simulated studies."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np

from latentbold.core.errors import mistakes_in
from latentbold.models.checks.replay import known_to_follow, require_simulable
from latentbold.models.spec.schedule import chances
from latentbold.stages.checks import results
from latentbold.stages.checks.config import Config, Recovery
from latentbold.stages.drawings import Drawing
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.plans import Cost, JobSettings, Plan

POOLINGS = 3
"""A data set that compares them is fitted hierarchically, individually and pooled."""


def batches(simulations: int, per_job: int) -> Iterator[tuple[int, int]]:
    """The numbers of each job's first and last simulation, counted from 1."""
    for first in range(1, simulations + 1, per_job):
        yield first, min(first + per_job - 1, simulations)


class ChecksPlan(Plan[Config]):
    tables = results.TABLES

    @property
    def _models(self) -> ModelsPlan:
        return self.plans.of(ModelsPlan)

    @property
    def _recovery(self) -> Recovery:
        assert self.study.recovery
        return self.study.recovery

    @cached_property
    def follows_choice(self) -> dict[str, bool]:
        """What the config says of the columns that may depend on the responses."""
        return known_to_follow(self.study.task, self.study.data.derived)

    def require_simulable(self, model: str) -> None:
        """For a stage's `check`: refuse to simulate new studies from this model if they would be wrong."""
        require_simulable(self._models.bound_models[model], self.follows_choice, recorded=not self.study.simulate)

    def check(self) -> None:
        for model in self.study.possible_winners:
            # Drawing a schedule once shows whether it suits the trials.
            chances(self._models.bound_models[model], np.random.default_rng(0))
            if self.study.recovery:
                with mistakes_in("recovery"):
                    self.require_simulable(model)

    def fits(self) -> dict[str, int]:
        fits = {}
        if recovery := self.study.recovery:
            fits["parameter recovery"] = recovery.simulations
            if recovery.pooling:
                fits["comparing poolings"] = POOLINGS * recovery.pooling
        return fits

    def validation_settings(self) -> JobSettings:
        return self.settings(
            "validate_winner",
            candidate=self._models.candidate("winner"),
            replicates=self.study.validation.replicates,
            follows_choice=self.follows_choice,
        )

    @property
    def _per_job(self) -> int:
        return 1 if self._models.is_large else 5

    def batch_files(self, kind: str, simulations: int) -> list[Path]:
        """`kind` is `parameters` or `pooling`."""
        numbers = batches(simulations, self._per_job)
        return [results.BATCH.path(self.results, kind=kind, first=first, last=last) for first, last in numbers]

    def refit_settings(self) -> JobSettings:
        candidate, sampler = self._models.candidate("winner"), self.study.sampler
        return self.settings("refit_simulations", candidate=candidate, sampler=sampler, draws=self._recovery.draws)

    def refit_cost(self) -> Cost:
        return self._models.refit_cost(POOLINGS * self._per_job, self._recovery.draws)

    def recovery_outputs(self) -> dict[str, Path]:
        return {key: table.path(self.results) for key, table in results.RECOVERY_TABLES.items()}

    def targets(self) -> list[Path]:
        tables = [results.SUMMARY] if self.study.models else []
        if recovery := self.study.recovery:
            tables.append(results.PARAMETERS)
            if recovery.pooling:
                tables.append(results.POOLING)
        return [table.path(self.results) for table in tables]

    def drawings(self) -> list[Drawing]:
        if not self.study.models:
            return []
        predicted = {"summary": results.SUMMARY.at(self.results), "points": results.POINTS.at(self.results)}
        drawings = [Drawing("Validation", "validation", tables=predicted, main="summary")]
        if recovery := self.study.recovery:
            recovered = {key: table.at(self.results) for key, table in results.RECOVERY_TABLES.items()}
            drawings.append(Drawing("Checks", "recovery", tables=recovered, main="parameters"))
            if recovery.pooling:
                drawings.append(Drawing("Checks", "pooling", tables={"pooling": results.POOLING.at(self.results)}))
        return drawings
