"""The report: one HTML file that needs nothing else."""

import base64
import re
from collections.abc import Mapping
from io import BytesIO
from pathlib import Path

import jinja2
from PIL import Image

from latentbold.render import viewer
from latentbold.render.section import Section

LIMITS = {"most_rows": 1000, "open_rows": 25, "most_cautions": 6}
SHOWN_DPI, STORED_DPI = 125, 220
"""Figures are shown somewhat larger than in print, and stored at what a dense screen needs for that."""
WEBP_SIDE = 16383
# Pillow's guard is against strangers' files; it would refuse our own at the highest `figures.dpi`.
Image.MAX_IMAGE_PIXELS = None


def _caption(name: str, captions: Mapping[str, Path]) -> list[str]:
    """The caption that `snakemake --report` shows too, in parts of which every second is bold."""
    kinds = [kind for kind in captions if f"{name}_".startswith(f"{kind}_")]
    return captions[max(kinds, key=len)].read_text(encoding="utf-8").split("**")


def _picture(path: Path) -> tuple[str, int, int]:
    """A figure as a data address, and its width and height on the page."""
    with Image.open(path) as image:
        dpi = image.info["dpi"][0]
        kept = min(dpi, STORED_DPI, WEBP_SIDE * dpi / max(image.size))
        stored, shown = ([round(side * x / dpi) for side in image.size] for x in (kept, SHOWN_DPI))
        small = image.convert("RGB").resize((stored[0], stored[1]), Image.Resampling.LANCZOS)
    small.save(file := BytesIO(), "webp", quality=85)
    return f"data:image/webp;base64,{base64.b64encode(file.getvalue()).decode()}", shown[0], shown[1]


def page(
    sections: list[Section],
    methods: Mapping[str, list[str]],
    figures: Path,
    captions: Mapping[str, Path],
    simulated: bool,
) -> str:
    """`figures` is their folder, and `captions` has a file for each kind."""
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    # A statistic stays on one line with its value.
    templates.filters["unbroken"] = lambda text: re.sub(r" ([=<>≤≥]) ", "\N{NO-BREAK SPACE}\\1\N{NO-BREAK SPACE}", text)
    return templates.get_template("page.html").render(
        LIMITS,
        sections=sections,
        methods=methods,
        simulated=simulated,
        caption=lambda name: _caption(name, captions),
        picture=lambda name: _picture(figures / f"{name}.png"),
        background=viewer.background,
    )
