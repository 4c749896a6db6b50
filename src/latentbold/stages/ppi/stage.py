"""The stage, as the workflow sees it."""

from latentbold.stages.ppi import findings, methods
from latentbold.stages.ppi.config import Config
from latentbold.stages.ppi.plan import PpiPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, PpiPlan, findings.sections, methods.paragraphs)
