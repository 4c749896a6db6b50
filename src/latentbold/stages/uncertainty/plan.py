"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.uncertainty.config import Config


class UncertaintyPlan(Plan[Config]):
    pass
