"""The stage, as the workflow sees it."""

from latentbold.stages.preprocessing import findings, methods
from latentbold.stages.preprocessing.config import Config
from latentbold.stages.preprocessing.plan import PreprocessingPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, PreprocessingPlan, findings.sections, methods.paragraphs)
