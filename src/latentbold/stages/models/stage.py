"""The stage, as the workflow sees it."""

from latentbold.stages.models import findings, methods
from latentbold.stages.models.config import Config
from latentbold.stages.models.plan import ModelsPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, ModelsPlan, findings.sections, methods.paragraphs)
