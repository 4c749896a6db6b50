"""The jobs that carry the uncertainty of a model's parameters into the group tests that use them."""

from pathlib import Path

from latentbold.core.errors import unknown
from latentbold.stages.group.plan import GroupPlan
from latentbold.stages.group.results import CLUSTERS
from latentbold.stages.models.results import LINKED_DRAWS
from latentbold.stages.plans import Cost, JobInputs, JobSettings, Plan
from latentbold.stages.uncertainty import results
from latentbold.stages.uncertainty.config import Config, Uncertainty

_OF_A_TEST = {"clusters": results.OWN_CLUSTERS, "reliability": results.OWN_RELIABILITY}
_GATHERED = {"clusters": results.CLUSTERS, "reliability": results.RELIABILITY}


class UncertaintyPlan(Plan[Config]):
    tables = results.TABLES
    target = "imaging"

    @property
    def _wanted(self) -> Uncertainty:
        assert self.study.uncertainty
        return self.study.uncertainty

    @property
    def _group(self) -> GroupPlan:
        return self.plans.of(GroupPlan)

    def check(self) -> None:
        if not self.study.uncertainty:
            return
        possible = self.study.models_by_test
        for name in self.study.carried_tests or ["any"]:
            if name not in possible:
                raise unknown("group test with a model's parameter as covariate", name, possible, "uncertainty")

    def targets(self) -> list[Path]:
        return [results.CLUSTERS.path(self.results)] if self.study.uncertainty else []

    def carry_inputs(self, name: str) -> JobInputs:
        draws = [LINKED_DRAWS.path(self.results, model=model) for model in self.study.models_by_test[name]]
        return {**self._group.inputs(name), "draws": draws, "clusters": CLUSTERS.path(self.results, name=name)}

    def carry_outputs(self) -> JobInputs:
        return {key: table.path(self.results) for key, table in _OF_A_TEST.items()}

    def carry_settings(self, name: str) -> JobSettings:
        inference = self._group.imaging.inference_of(name)
        own = {
            "inference": inference.model_copy(update={"permutations": self._wanted.permutations}),
            "draws": self._wanted.draws,
        }
        return self.settings("carry_uncertainty", **self._group.shared_settings(name) | own)

    def carry_cost(self, name: str) -> Cost:
        return self._group.cost(name, self._wanted.draws * self._wanted.permutations)

    def gather_inputs(self) -> JobInputs:
        names = self.study.carried_tests
        return {key: [table.path(self.results, name=name) for name in names] for key, table in _OF_A_TEST.items()}

    def gather_outputs(self) -> JobInputs:
        return {key: table.path(self.results) for key, table in _GATHERED.items()}
