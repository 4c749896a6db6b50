"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.scans.config import Config


class ScansPlan(Plan[Config]):
    pass
