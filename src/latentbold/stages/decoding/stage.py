"""The stage, as the workflow sees it."""

from latentbold.stages.decoding import findings, methods
from latentbold.stages.decoding.config import Config
from latentbold.stages.decoding.plan import DecodingPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, DecodingPlan, findings.sections, methods.paragraphs)
