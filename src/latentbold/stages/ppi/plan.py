"""The gPPI jobs. The seeds of one analysis share a job, and so one read of a participant's runs."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from latentbold.imaging.coupling.names import seed_model
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.runs.names import bids_label
from latentbold.imaging.space.settings import defined
from latentbold.stages.drawings import Drawing
from latentbold.stages.first_level.plan import BuildsOnModels, FirstLevelPlan, MakesMaps
from latentbold.stages.plans import Cost, JobInputs, JobSettings
from latentbold.stages.ppi import results
from latentbold.stages.ppi.checks import PpiChecks
from latentbold.stages.ppi.config import Config, Imaging
from latentbold.stages.ppi.settings import Ppi
from latentbold.stages.scans.plan import ImagingPlan


class PpiPlan(ImagingPlan[Config, Imaging], MakesMaps, BuildsOnModels):
    tables = results.TABLES

    @cached_property
    def analyses(self) -> list["PpiJobs"]:
        return [PpiJobs(self, self.plans.of(FirstLevelPlan), name, ppi) for name, ppi in self.imaging.ppi.items()]

    def further_checks(self) -> PpiChecks:
        return PpiChecks(self.imaging)

    def offered_maps(self) -> dict[str, Path]:
        return {name: path for own in self.analyses for name, path in own.effect_maps().items()}

    def map_unit(self) -> str:
        return "Change in coupling (β)"

    def targets(self) -> list[Path]:
        return [own.summary for own in self.analyses]

    def drawings(self) -> list[Drawing]:
        return [own.drawing() for own in self.analyses]


@dataclass(frozen=True)
class PpiJobs:
    """The jobs of one analysis."""

    plan: PpiPlan
    first_level: FirstLevelPlan
    name: str
    ppi: Ppi

    @property
    def _glm(self) -> Glm:
        """Without its own contrasts, whose edits are no reason to fit the seeds again."""
        return self.plan.imaging.glms[self.ppi.glm].model_copy(update={"contrasts": {}})

    @property
    def _models(self) -> dict[str, str]:
        """By seed, the name of its model."""
        return {seed: seed_model(self.name, seed) for seed in self.ppi.seeds}

    def _maps(self) -> list[Path]:
        contrasts = self.ppi.contrasts
        return [path for model in self._models.values() for path in self.first_level.contrast_maps(model, contrasts)]

    def effect_maps(self) -> dict[str, Path]:
        return {
            f"{self.name}/{seed}/{contrast}": path
            for seed, model in self._models.items()
            for contrast, path in self.first_level.effect_maps(model, self.ppi.contrasts).items()
        }

    @property
    def _own_seeds(self) -> Path:
        return results.OWN_SEEDS.path(self.plan.results, desc=bids_label(self.name))

    def inputs(self) -> JobInputs:
        return self.first_level.participant_inputs([self._glm], list(defined(self.ppi.seeds).values()))

    def outputs(self) -> JobInputs:
        designs = list(map(self.first_level.design_of, self._models.values()))
        return {"maps": self._maps(), "designs": designs, "seeds": self._own_seeds}

    def settings(self) -> JobSettings:
        shared = self.first_level.participant_settings({self.ppi.glm: self._glm})
        return self.plan.settings("fit_ppi", **shared, name=self.name, ppi=self.ppi, atlas=self.plan.for_jobs.atlas)

    def cost(self, subject: str) -> Cost:
        return self.first_level.reading_cost(subject, models=len(self.ppi.seeds))

    def summary_inputs(self) -> JobInputs:
        of_everyone = self.first_level.of_everyone
        return {"maps": of_everyone(*self._maps()), "seeds": of_everyone(self._own_seeds)}

    @property
    def summary(self) -> Path:
        return results.SEEDS.path(self.plan.results, name=self.name)

    def drawing(self) -> Drawing:
        first_level = self.first_level
        designs = {seed: first_level.by_subject(first_level.design_of(x)) for seed, x in self._models.items()}
        return Drawing("Brain", "ppi", self.name, files={"designs": designs})
