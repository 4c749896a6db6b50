"""The report, gathered from every stage."""

from collections.abc import Mapping
from pathlib import Path

from latentbold.config.study import Study
from latentbold.paths import PACKAGE
from latentbold.render.page import page
from latentbold.render.section import Section
from latentbold.stages.listed import STAGES


def sections_of(study: Study) -> list[Section]:
    sections = [section for stage in STAGES.values() for section in stage.findings(study)]
    for stage in STAGES.values():
        stage.amend(study, sections)
    return sections


def captions() -> dict[str, Path]:
    """By kind of figure."""
    return {path.stem: path for path in PACKAGE.glob("stages/*/captions/*.rst")}


def report(study: Study, methods: Mapping[str, list[str]]) -> str:
    """The page for a finished study."""
    return page(sections_of(study), methods, study.results / "figures", captions(), study.is_simulated)
