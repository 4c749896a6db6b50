"""The stage, as the workflow sees it."""

from latentbold.stages.published import findings
from latentbold.stages.published.config import Config
from latentbold.stages.published.plan import PublishedPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, PublishedPlan, findings.sections)
