"""What can be checked of the gPPI analyses before any job starts."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from latentbold.stages.first_level.checks import FurtherChecks, check_contrasts, terms_of
from latentbold.stages.ppi.config import Imaging
from latentbold.stages.ppi.settings import SEED


@dataclass(frozen=True)
class PpiChecks(FurtherChecks):
    imaging: Imaging

    def terms(self, glm: str) -> list[str]:
        coupled = (ppi for ppi in self.imaging.ppi.values() if ppi.glm == glm)
        return [term for ppi in coupled for term in terms_of(ppi.contrasts) if term != SEED]

    def check_regressors(self, regressors: Mapping[str, Collection[str]]) -> None:
        for name, ppi in self.imaging.ppi.items():
            check_contrasts(ppi.contrasts, [*regressors[ppi.glm], SEED], f"imaging.ppi.{name}")
