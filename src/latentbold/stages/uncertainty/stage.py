"""The stage, as the workflow sees it."""

from latentbold.stages.stage import Stage
from latentbold.stages.uncertainty import findings, methods
from latentbold.stages.uncertainty.config import Config
from latentbold.stages.uncertainty.plan import UncertaintyPlan

STAGE = Stage(Config, UncertaintyPlan, findings.sections, methods.paragraphs)
