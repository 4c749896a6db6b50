"""TODO"""

from latentbold.stages.accuracy.config import Config
from latentbold.stages.plans import Plan


class AccuracyPlan(Plan[Config]):
    pass
