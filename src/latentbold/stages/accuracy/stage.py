"""The stage, as the workflow sees it."""

from latentbold.stages.accuracy import findings, methods
from latentbold.stages.accuracy.config import Config
from latentbold.stages.accuracy.plan import AccuracyPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, AccuracyPlan, findings.sections, methods.paragraphs)
