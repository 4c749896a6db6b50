"""The stage, as the workflow sees it."""

from latentbold.stages.stage import Stage
from latentbold.stages.time_courses import findings, methods
from latentbold.stages.time_courses.config import Config
from latentbold.stages.time_courses.plan import TimeCoursesPlan

STAGE = Stage(Config, TimeCoursesPlan, findings.sections, methods.paragraphs)
