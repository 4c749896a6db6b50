"""TODO"""

from latentbold.stages.models import config as models


class Config(models.Config):
    pass
