"""TODO"""

from latentbold.stages.planning.config import Config
from latentbold.stages.plans import Plan


class PlanningPlan(Plan[Config]):
    pass
