"""The stage, as the workflow sees it."""

from latentbold.stages.stage import Stage
from latentbold.stages.traits import findings, methods
from latentbold.stages.traits.config import Config
from latentbold.stages.traits.plan import TraitsPlan

STAGE = Stage(Config, TraitsPlan, findings.sections, methods.paragraphs)
