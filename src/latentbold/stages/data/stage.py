"""The stage, as the workflow sees it."""

from latentbold.stages.data import findings, methods
from latentbold.stages.data.config import Config
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, DataPlan, findings.sections, methods.paragraphs)
