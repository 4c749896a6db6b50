"""The report: one HTML file that needs nothing else."""

import base64
from pathlib import Path

import jinja2
import pandas as pd

from latentbold.config.study import Study
from latentbold.links import models_named
from latentbold.report import belief, checks, data, imaging, mixed, models, preprocessing, timecourse, traits
from latentbold.report.section import Section

STAGES = (data, mixed, models, checks, belief, traits, preprocessing, imaging, timecourse)
MOST_ROWS = 200


def page(study: Study) -> str:
    """The report of a finished study."""
    sections = [section for stage in STAGES for section in stage.sections(study)]
    _flag_doubtful_winner(study, sections)

    def image(name: str) -> str:
        return (
            "data:image/png;base64," + base64.b64encode((study.results / f"figures/{name}.png").read_bytes()).decode()
        )

    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template("page.html").render(
        sections=sections, simulated=bool(study.simulate), image=image, cells=_cells, most_rows=MOST_ROWS
    )


def _flag_doubtful_winner(study: Study, sections: list[Section]) -> None:
    winner, failed = checks.failed_checks(study) if study.models else ("", [])
    for section in sections if failed else ():
        if {"winner", winner} & set(models_named(section.uses, study.models)):
            section.findings = [
                f"{text} (This rests on {winner}, which fails a predictive check.)" for text in section.findings
            ]
            section.notes.insert(0, f"These results rest on {winner}, which fails these checks: {'; '.join(failed)}.")


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    """A table's first rows as text, without the columns that say nothing."""

    def text(value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.1f}".removesuffix(".0") if abs(value) >= 100 else f"{value:.4g}"
        return "" if value is None else str(value)

    shown = table.drop(columns=table.filter(regex="^simulated").select_dtypes(bool).columns).head(MOST_ROWS)
    return (shown.dropna(how="all", axis="columns") if len(shown) else shown).astype(object).map(text)
