"""The stage, as the workflow sees it."""

from latentbold.stages.checks import findings, methods
from latentbold.stages.checks.config import Config
from latentbold.stages.checks.plan import ChecksPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, ChecksPlan, findings.sections, methods.paragraphs, amend=findings.flag_doubtful_winner)
