"""TODO"""

from latentbold.stages.decoding.config import Config
from latentbold.stages.plans import Plan


class DecodingPlan(Plan[Config]):
    pass
