"""The stage, as the workflow sees it."""

from latentbold.stages.mixed import findings, methods
from latentbold.stages.mixed.config import Config
from latentbold.stages.mixed.plan import MixedPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, MixedPlan, findings.sections, methods.paragraphs)
