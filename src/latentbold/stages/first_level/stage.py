"""The stage, as the workflow sees it."""

from latentbold.stages.first_level import findings, methods
from latentbold.stages.first_level.config import Config
from latentbold.stages.first_level.plan import FirstLevelPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, FirstLevelPlan, findings.sections, methods.paragraphs)
