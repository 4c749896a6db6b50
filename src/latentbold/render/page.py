"""The report: one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import jinja2
from PIL import Image

from latentbold.config.study import Study
from latentbold.core.links import models_named
from latentbold.paths import WORKFLOW
from latentbold.render import viewer
from latentbold.render.section import Section
from latentbold.stages.checks import findings as checks
from latentbold.stages.data import findings as data
from latentbold.stages.group import findings as imaging
from latentbold.stages.mixed import findings as mixed
from latentbold.stages.models import findings as models
from latentbold.stages.preprocessing import findings as preprocessing
from latentbold.stages.published import findings as published
from latentbold.stages.robustness import findings as belief
from latentbold.stages.time_courses import findings as timecourse
from latentbold.stages.traits import findings as traits

STAGES = (
    *(stage.sections for stage in (data, mixed, models, checks, belief, traits, preprocessing, imaging)),
    *(belief.uncertainty_sections, timecourse.sections, published.sections),
)
LIMITS = {"most_rows": 1000, "open_rows": 25, "most_cautions": 6}
CAPTIONS = WORKFLOW / "rules/captions"
SHOWN_DPI, STORED_DPI = 125, 220
"""Figures are shown somewhat larger than in print, and stored at what a dense screen needs for that."""
WEBP_SIDE = 16383
# Pillow's guard is against strangers' files; it would refuse our own at the highest `figures.dpi`.
Image.MAX_IMAGE_PIXELS = None


def sections_of(study: Study) -> list[Section]:
    """Every stage's part of the report."""
    sections = [section for stage in STAGES for section in stage(study)]
    winner, failed = checks.failed_checks(study) if study.models else ("", [])
    for section in sections if failed else ():
        if {"winner", winner} & set(models_named(section.uses, study.models)):
            flag = f"These results rest on {winner}, which fails a predictive check."
            (section.findings or section.notes).append(flag)
    return sections


def _caption(name: str) -> list[str]:
    """The caption that `snakemake --report` shows too, in parts of which every second is bold."""
    (path,) = (path for path in CAPTIONS.glob("*.rst") if f"{name}_".startswith(f"{path.stem}_"))
    return path.read_text(encoding="utf-8").split("**")


def _picture(path: Path) -> tuple[str, int, int]:
    """A figure as a data address, and its width and height on the page."""
    with Image.open(path) as image:
        dpi = image.info["dpi"][0]
        kept = min(dpi, STORED_DPI, WEBP_SIDE * dpi / max(image.size))
        stored, shown = ([round(side * x / dpi) for side in image.size] for x in (kept, SHOWN_DPI))
        small = image.convert("RGB").resize((stored[0], stored[1]), Image.Resampling.LANCZOS)
    small.save(file := BytesIO(), "webp", quality=85)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}", shown[0], shown[1]


def page(study: Study, methods: Mapping[str, list[str]]) -> str:
    """The report of a finished study."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    # A statistic stays on one line with its value.
    templates.filters["unbroken"] = lambda text: re.sub(r" ([=<>≤≥]) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)
    return templates.get_template("page.html").render(
        LIMITS,
        sections=sections_of(study),
        methods=methods,
        simulated=bool(study.simulate),
        caption=_caption,
        picture=lambda name: _picture(study.results / f"figures/{name}.png"),
        brain_map=viewer.brain_map,
        background=viewer.background,
    )
