"""TODO"""

from latentbold.stages.mixed.config import Config
from latentbold.stages.plans import Plan


class MixedPlan(Plan[Config]):
    pass
