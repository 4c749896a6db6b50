"""Every kind of figure, and the one way to draw it."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import matplotlib.style

from latentbold.core.results import LABELS, read_result
from latentbold.render.sheet import Sheet
from latentbold.render.style import Style
from latentbold.stages.accuracy import figures as accuracy
from latentbold.stages.checks import figures as checks
from latentbold.stages.decoding import figures as decoding
from latentbold.stages.first_level import figures as design
from latentbold.stages.group import figures as brain
from latentbold.stages.group import region_figures as regions
from latentbold.stages.mixed import figures as mixed
from latentbold.stages.models import figures as models
from latentbold.stages.ppi import figures as ppi
from latentbold.stages.preprocessing import figures as quality
from latentbold.stages.robustness import figures as belief
from latentbold.stages.time_courses import figures as timecourse
from latentbold.stages.traits import figures as traits


class Kind(NamedTuple):
    draw: Callable[..., None]
    """Takes a sheet, then its tables and options by name."""
    text: tuple[str, ...] = LABELS
    """The columns of its tables that stay text even when they look like numbers."""


KINDS = {
    "mixed": Kind(mixed.mixed, (*LABELS, "x", "success")),
    "ranking": Kind(models.ranking),
    "parameters": Kind(models.parameters),
    "validation": Kind(checks.validation),
    "recovery": Kind(checks.recovery),
    "pooling": Kind(checks.pooling),
    "confusion": Kind(belief.confusion),
    "sensitivity": Kind(belief.sensitivity),
    "prior_predictive": Kind(belief.prior_predictive),
    "planning": Kind(belief.planning),
    "accuracy": Kind(accuracy.accuracy),
    "learning_curves": Kind(accuracy.learning_curves),
    "correlations": Kind(traits.correlations, ("subject",)),
    "mediation": Kind(traits.mediation),
    "preprocessing": Kind(quality.preprocessing),
    "quality": Kind(quality.quality),
    "design": Kind(design.design, ("subject",)),
    "decoding": Kind(decoding.decoding),
    "ppi": Kind(ppi.ppi),
    "group": Kind(brain.group),
    "regions": Kind(regions.regions),
    "time_course": Kind(timecourse.time_course),
}


def read_tables(kind: str, paths: Mapping[str, Any]) -> dict[str, Any]:
    """The same mapping, however nested, with tables in place of their paths."""
    return {
        key: read_tables(kind, path) if isinstance(path, Mapping) else read_result(path, KINDS[kind].text)
        for key, path in paths.items()
    }


@contextmanager
def drawn(kind: str, style: Style, simulated: bool, **arguments: Any) -> Iterator[Sheet]:
    """A finished sheet, to be saved while its style holds. No matplotlibrc has a say in it."""
    with matplotlib.style.context(["default", style.rc()]):
        sheet = Sheet(style, simulated)
        KINDS[kind].draw(sheet, **arguments)
        sheet.arrange()
        yield sheet
