"""The `accuracy` section."""

from pydantic import Field

from latentbold.core.settings import Name
from latentbold.models.checks.settings import AccuracyGrid
from latentbold.stages.models import config as models


class Config(models.Config):
    accuracy: dict[Name, AccuracyGrid] = Field({}, description="What learning parameters mean under a schedule.")
