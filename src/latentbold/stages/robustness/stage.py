"""The stage, as the workflow sees it."""

from latentbold.stages.robustness import findings, methods
from latentbold.stages.robustness.config import Config
from latentbold.stages.robustness.plan import RobustnessPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, RobustnessPlan, findings.sections, methods.paragraphs)
