"""TODO"""

from latentbold.stages.first_level.config import Config
from latentbold.stages.plans import Plan


class FirstLevelPlan(Plan[Config]):
    pass
