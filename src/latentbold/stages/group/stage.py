"""The stage, as the workflow sees it."""

from latentbold.stages.group import findings, methods
from latentbold.stages.group.config import Config
from latentbold.stages.group.plan import GroupPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, GroupPlan, findings.sections, methods.paragraphs)
