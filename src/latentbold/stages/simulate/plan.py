"""The job that simulates a study's choices."""

from functools import cached_property
from pathlib import Path

from latentbold.core.errors import mistakes_in
from latentbold.core.reruns.aliases import literal
from latentbold.models.spec.card import Card
from latentbold.simulate.behavior import generator
from latentbold.stages.plans import JobInputs, JobSettings, Plan
from latentbold.stages.programs.plan import UsesPrograms, program_path
from latentbold.stages.simulate import results
from latentbold.stages.simulate.config import Config


class SimulatePlan(Plan[Config], UsesPrograms):
    tables = results.TABLES

    @cached_property
    def _cards(self) -> list[Card]:
        with mistakes_in("simulate"):
            return [generator(self.study.simulate)[0].card] if self.study.simulate else []

    def cards(self) -> list[Card]:
        return self._cards

    def inputs(self) -> JobInputs:
        assert self.study.simulate
        template = self.study.simulate.template
        return {
            "program": program_path(self.results, self._cards[0]),
            "template": [literal(template)] if template else [],
        }

    def outputs(self) -> dict[str, Path]:
        return {
            "trials": results.TRIALS.path(self.results),
            "participants": results.PARTICIPANTS.path(self.results),
            "parameters": results.TRUE_PARAMETERS.path(self.results),
            "latents": results.TRUE_LATENTS.path(self.results),
        }

    def simulation_settings(self) -> JobSettings:
        assert self.study.simulate
        return self.settings("simulate_behavior", simulation=self.study.simulate.model_copy(update={"bold": None}))
