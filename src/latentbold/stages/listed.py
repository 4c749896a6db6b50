"""The one list of the stages, in the order of the report."""

from importlib import import_module
from typing import Any

from latentbold.stages.stage import Stage

NAMES = (
    "simulate",
    "programs",
    "scans",
    "data",
    "mixed",
    "models",
    "checks",
    "accuracy",
    "robustness",
    "planning",
    "traits",
    "preprocessing",
    "first_level",
    "decoding",
    "ppi",
    "group",
    "uncertainty",
    "time_courses",
    "published",
)
STAGES: dict[str, Stage[Any]] = {name: import_module(f"latentbold.stages.{name}.stage").STAGE for name in NAMES}
