from pathlib import Path

from latentbold.core.jobs import Job
from latentbold.render.drawing import drawn, read_tables
from latentbold.render.settings import Figures
from latentbold.render.style import Style, require_font

with Job(snakemake) as job:  # type: ignore[name-defined]
    style = Style(job.get("style", Figures), job.settings["factors"])
    require_font(style.settings.font)
    for figure in job.progress(job.settings["figures"]):
        arguments = read_tables(figure["kind"], figure["tables"]) | figure["files"] | figure["arguments"]
        with drawn(figure["kind"], style, figure["simulated"], **arguments) as sheet:
            sheet.save([Path(path) for path in figure["outputs"]], figure["dpi"])
