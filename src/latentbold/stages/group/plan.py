"""TODO"""

from latentbold.stages.group.config import Config
from latentbold.stages.plans import Plan


class GroupPlan(Plan[Config]):
    pass
