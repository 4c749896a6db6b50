from importlib import import_module

from latentbold.core.jobs import Job
from latentbold.render.drawing import FigureJob, read_tables
from latentbold.render.settings import Figures
from latentbold.render.sheet import drawn
from latentbold.render.style import Style, require_font

with Job(snakemake) as job:  # type: ignore[name-defined]
    style = Style(job.get("style", Figures), job.get("factors", list[list[str]]))
    require_font(style.settings.font)
    for figure in job.progress(job.get("figures", list[FigureJob])):
        draw = getattr(import_module(figure.module), figure.function)
        arguments = {**read_tables(figure.tables), **figure.files, **figure.arguments}
        with drawn(draw, style, figure.simulated, **arguments) as sheet:
            sheet.save(figure.outputs, figure.dpi)
