"""The stage, as the workflow sees it."""

from latentbold.stages.planning import findings, methods
from latentbold.stages.planning.config import Config
from latentbold.stages.planning.plan import PlanningPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, PlanningPlan, findings.sections, methods.paragraphs)
