"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.robustness.config import Config


class RobustnessPlan(Plan[Config]):
    pass
