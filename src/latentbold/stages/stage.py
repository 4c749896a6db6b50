"""What a stage exports: each has one `STAGE`, in its own `stage.py`."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from latentbold.render.section import Section
from latentbold.stages.config import StudyConfig
from latentbold.stages.plans import Plan

type Paragraphs = Mapping[str, Iterator[str] | list[str]]
"""Plain text by heading. Several stages can write under one heading."""


@dataclass(frozen=True)
class Stage[C: StudyConfig]:
    """Every function here is called for every study, and gives nothing if the config leaves the stage out."""

    config: type[C]
    plan: type[Plan[C]]
    findings: Callable[[C], list[Section]] = lambda study: []
    methods: Callable[[C], Paragraphs] = lambda study: {}
    amend: Callable[[C, list[Section]], None] = lambda study, sections: None
    """Adds to other stages' sections, once all are written."""
