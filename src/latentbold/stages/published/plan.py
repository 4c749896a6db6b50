"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.published.config import Config


class PublishedPlan(Plan[Config]):
    pass
