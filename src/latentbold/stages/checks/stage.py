"""The stage, as the workflow sees it."""

from latentbold.stages.checks.config import Config
from latentbold.stages.checks.plan import ChecksPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, ChecksPlan)
