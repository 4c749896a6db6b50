"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.preprocessing.config import Config


class PreprocessingPlan(Plan[Config]):
    pass
