"""The jobs that draw the stages' figures, one for each category."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from latentbold.config.study import Study
from latentbold.core.fingerprint import fingerprint
from latentbold.core.result_tables import Stored
from latentbold.paths import PACKAGE
from latentbold.render.drawing import FigureJob, StoredFiles, StoredTables
from latentbold.render.style import require_font
from latentbold.stages.data.plan import DataPlan
from latentbold.stages.drawings import Drawing, Tables
from latentbold.stages.plans import JobSettings, Plans, note
from latentbold.workflow.unused_names import unused_names

PICTURE_DPI = 120
TABLE_CAPTION = PACKAGE / "render/table.rst"

type Reported = Callable[..., object]
"""Snakemake's `report`, which marks a file for `snakemake --report`."""


def _resolved(tables: Tables) -> StoredTables:
    resolved: dict[str, Stored | StoredTables] = {}
    for key, table in tables.items():
        if isinstance(table, Mapping):
            resolved[key] = _resolved(table)
        else:
            resolved[key] = table if isinstance(table, Stored) else table()
    return resolved


def _paths(tree: StoredTables | StoredFiles) -> Iterator[Path]:
    for item in tree.values():
        if isinstance(item, Mapping):
            yield from _paths(item)
        else:
            yield item.path if isinstance(item, Stored) else item


@dataclass(frozen=True)
class _Figure:
    stage: str
    drawing: Drawing
    outputs: list[Path]

    def marked(self, path: Path, item: str, report: Reported) -> object:
        from snakemake.sourcecache import LocalSourceFile

        own = str(PACKAGE / f"stages/{self.stage}/captions/{self.drawing.kind}.rst")
        # Snakemake opens the caption of an output itself, but not that of a file which an input function returns.
        caption = own if item == "figure" else LocalSourceFile(str(TABLE_CAPTION))
        return report(
            path,
            caption=caption,
            category=self.drawing.category,
            labels={"name": self.drawing.stem, "item": item},
        )


class FigurePlan:
    def __init__(self, study: Study, plans: Plans) -> None:
        self.study = study
        self.plans = plans

    @cached_property
    def jobs(self) -> dict[str, list[_Figure]]:
        """By category, as it stands in a rule's name."""
        jobs: dict[str, list[_Figure]] = {}
        for stage, plan in self.plans.stages.items():
            for drawing in plan.drawings():
                files = [self.plans.results / f"figures/{drawing.stem}.{ending}" for ending in ("png", "pdf", "tsv")]
                figure = _Figure(stage, drawing, [drawing.picture] if drawing.picture else files)
                jobs.setdefault(drawing.category.lower().replace(" ", "_"), []).append(figure)
        return jobs

    def check(self) -> None:
        for kind in {figure.drawing.kind for figures in self.jobs.values() for figure in figures}:
            if len(list(PACKAGE.glob(f"stages/*/captions/{kind}.rst"))) != 1:
                raise RuntimeError(f"Exactly one stage must have captions/{kind}.rst.")
        settings = self.study.figures
        require_font(settings.font)
        if settings.labels or settings.colors:
            names = [figure.drawing.stem for figures in self.jobs.values() for figure in figures]
            names += [label for plan in self.plans.stages.values() for label in plan.labels()]
            tables = self.plans.of(DataPlan).prepared
            for text in unused_names(self.study, tables.named().values() if tables else (), names):
                note(text)

    def targets(self) -> list[Path]:
        figures = (figure for own in self.jobs.values() for figure in own if not figure.drawing.picture)
        return [path for figure in figures for path in figure.outputs]

    def inputs(self, job: str, report: Reported) -> list[object]:
        inputs: dict[Path, object] = {}
        for figure in self.jobs[job]:
            drawing, tables = figure.drawing, _resolved(figure.drawing.tables)
            for path in (*_paths(tables), *_paths(drawing.files)):
                inputs.setdefault(path, path)
            if drawing.main and isinstance(main := tables[drawing.main], Stored):
                inputs[main.path] = figure.marked(main.path, "table", report)
        return list(inputs.values())

    def outputs(self, job: str, report: Reported) -> list[object]:
        outputs: list[object] = []
        for figure in self.jobs[job]:
            png, *others = figure.outputs
            outputs += [png] if figure.drawing.picture else [figure.marked(png, "figure", report), *others]
        return outputs

    def settings(self, job: str) -> JobSettings:
        figures = [
            FigureJob(
                module=f"latentbold.stages.{figure.stage}.figures",
                function=figure.drawing.kind,
                tables=_resolved(figure.drawing.tables),
                files=figure.drawing.files,
                arguments=figure.drawing.arguments,
                outputs=figure.outputs,
                dpi=PICTURE_DPI if figure.drawing.picture else None,
                simulated=figure.drawing.simulated or self.study.is_simulated,
            )
            for figure in self.jobs[job]
        ]
        stages = dict.fromkeys(figure.stage for figure in self.jobs[job])
        readings = (self.study.data, *self.study.data.tables.values())
        values = {
            "figures": figures,
            "style": self.study.figures,
            "factors": [list(levels.values()) for reading in readings for levels in reading.levels.values()],
            "stages": [fingerprint(PACKAGE / f"stages/{stage}/figures.py") for stage in stages],
        }
        return self.plans.settings("workflow/draw", (), values)
