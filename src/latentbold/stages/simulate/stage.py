"""The stage, as the workflow sees it."""

from latentbold.stages.simulate.config import Config
from latentbold.stages.simulate.plan import SimulatePlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, SimulatePlan)
