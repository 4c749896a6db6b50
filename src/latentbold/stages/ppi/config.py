"""The key `imaging.ppi`."""

from typing import Self

from pydantic import Field, model_validator

from latentbold.core.settings import Name
from latentbold.imaging.coupling.names import seed_model
from latentbold.stages.first_level import config as first_level
from latentbold.stages.ppi.settings import SEED, Ppi
from latentbold.stages.scans.config import OwnRegions


class Imaging(first_level.Imaging):
    ppi: dict[Name, Ppi] = Field({}, description="Connectivity (gPPI) analyses by name.")

    def keys_on_scans(self) -> list[str]:
        return [*super().keys_on_scans(), "ppi"]

    def file_labels(self) -> dict[str, list[str]]:
        seeds = [seed_model(name, seed) for name, ppi in self.ppi.items() for seed in ppi.seeds]
        return super().file_labels() | {"ppi": [*self.ppi, *seeds]}

    def own_regions(self) -> list[OwnRegions]:
        own = [OwnRegions(name, f"ppi.{name}.seeds", ppi.seeds) for name, ppi in self.ppi.items()]
        return super().own_regions() + own

    def expressions_behind(self, maps: str) -> list[str]:
        ppi = self.ppi.get(first_level.analysis_of(maps))
        return self.glms[ppi.glm].expressions if ppi else super().expressions_behind(maps)

    @model_validator(mode="after")
    def _coupled_terms(self) -> Self:
        for name, ppi in self.ppi.items():
            glm = self.glm_named(ppi.glm, f"ppi.{name}.glm")
            if SEED in glm.events:
                raise ValueError(f"ppi.{name}: '{SEED}' stands for the seed's series, so rename that event")
            glm.check_terms(ppi.contrasts, f"ppi.{name}.contrasts", 0, SEED)
        return self


class Config(first_level.Config):
    imaging: Imaging | None = None
