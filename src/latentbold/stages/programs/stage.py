"""The stage, as the workflow sees it."""

from latentbold.stages.config import StudyConfig
from latentbold.stages.programs.plan import ProgramsPlan
from latentbold.stages.stage import Stage

STAGE = Stage(StudyConfig, ProgramsPlan)
