"""The stage, as the workflow sees it."""

from latentbold.stages.scans.config import Config
from latentbold.stages.scans.plan import ScansPlan
from latentbold.stages.stage import Stage

STAGE = Stage(Config, ScansPlan)
