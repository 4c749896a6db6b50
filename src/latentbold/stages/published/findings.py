"""The report's section that sets this study's values beside a paper's."""

from latentbold.render.section import Section
from latentbold.render.wording import counted
from latentbold.stages.published.config import Config
from latentbold.stages.published.journal import comparison


def sections(study: Config) -> list[Section]:
    if not study.published:
        return []
    table, missing = comparison(study)
    finding = f"A table sets {counted(len(table.rows), 'value')} beside {study.published.paper}."
    return [Section("Beside the published values", [finding], missing, tables=[table])]
