"""The keys that every study has. Each stage's `Config` adds its own, and inherits those of the stages that it uses."""

from pathlib import Path

from pydantic import Field

from latentbold.core.settings import Settings


class StudyConfig(Settings):
    """A section left out is a stage not run."""

    seed: int = Field(2023, ge=0, description="Every random number derives from this one.")
    results: Path = Field(Path("results"), description="The folder for all outputs.")

    @property
    def is_simulated(self) -> bool:
        return False
