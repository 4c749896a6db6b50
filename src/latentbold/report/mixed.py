"""The report's sections from `rules/mixed.smk`."""

from latentbold.config.study import Study
from latentbold.report.section import Section


def sections(study: Study) -> list[Section]:
    """Read the stage's results under `study.results`; no section if the stage did not run."""
    return []
