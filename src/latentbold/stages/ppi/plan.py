"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.ppi.config import Config


class PpiPlan(Plan[Config]):
    pass
