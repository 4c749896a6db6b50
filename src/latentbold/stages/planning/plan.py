"""The jobs that simulate and fit a planned study at each of its sizes."""

import math
from functools import cached_property
from pathlib import Path

from latentbold.core.errors import mistakes_in
from latentbold.core.reruns.aliases import literal
from latentbold.models.spec.card import Card
from latentbold.simulate.behavior import generator
from latentbold.stages.checks.plan import batches
from latentbold.stages.drawings import Drawing
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.planning import results
from latentbold.stages.planning.config import Config, Planning
from latentbold.stages.plans import Cost, JobInputs, JobSettings, Plan
from latentbold.stages.programs.plan import UsesPrograms, program_path

STUDIES_PER_JOB = 10


def _numbers_in(size: str) -> list[int]:
    """Participants, runs and trials, from a size as it stands in a path, such as `30x2x40`."""
    return [int(number) for number in size.split("x")]


class PlanningPlan(Plan[Config], UsesPrograms):
    tables = results.TABLES

    @property
    def _planning(self) -> Planning:
        assert self.study.planning
        return self.study.planning

    @cached_property
    def _card(self) -> Card:
        """The model is the same at every size."""
        with mistakes_in("planning"):
            smallest = self._planning.at(*self._planning.sizes[0])
            return generator(smallest)[0].card

    def cards(self) -> list[Card]:
        return [self._card] if self.study.planning else []

    def check(self) -> None:
        # Finding the model binds it to the planned trials, which shows any mistake in either.
        self.cards()

    def fits(self) -> dict[str, int]:
        planning = self.study.planning
        return {"planning": planning.simulations * len(planning.sizes)} if planning else {}

    def inputs(self) -> JobInputs:
        template = self._planning.template
        return {"program": program_path(self.results, self._card), "template": [literal(template)] if template else []}

    def batch_settings(self, size: str) -> JobSettings:
        return self.settings(
            "try_studies",
            simulation=self._planning.at(*_numbers_in(size)),
            priors=self.study.priors,
            sampler=self.study.sampler,
            draws=self._planning.draws,
            simulated=True,
        )

    def batch_cost(self, size: str) -> Cost:
        trials = math.prod(_numbers_in(size))
        return self.plans.of(ModelsPlan).refit_cost(STUDIES_PER_JOB, self._planning.draws, trials)

    def batch_files(self) -> list[Path]:
        return [
            results.BATCH.path(self.results, size="x".join(map(str, size)), first=first, last=last)
            for size in self._planning.sizes
            for first, last in batches(self._planning.simulations, STUDIES_PER_JOB)
        ]

    def targets(self) -> list[Path]:
        return [results.POWER.path(self.results)] if self.study.planning else []

    def drawings(self) -> list[Drawing]:
        if not self.study.planning:
            return []
        tables = {"power": results.POWER.at(self.results), "recovery": results.RECOVERY.at(self.results)}
        return [Drawing("Planning", "planning", tables=tables, main="power", simulated=True)]
