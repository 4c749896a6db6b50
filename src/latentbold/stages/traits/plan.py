"""TODO"""

from latentbold.stages.plans import Plan
from latentbold.stages.traits.config import Config


class TraitsPlan(Plan[Config]):
    pass
