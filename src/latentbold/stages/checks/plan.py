"""TODO"""

from latentbold.stages.checks.config import Config
from latentbold.stages.plans import Plan


class ChecksPlan(Plan[Config]):
    pass
