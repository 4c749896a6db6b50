"""One participant's quality page: a single HTML file."""

import base64
from collections.abc import Sequence
from io import BytesIO
from pathlib import Path

import pandas as pd
from jinja2 import Template
from matplotlib.figure import Figure
from nibabel.affines import apply_affine

from latentbold.imaging.preprocessing.alignment import Alignment, failures
from latentbold.imaging.preprocessing.derivative import RunQuality
from latentbold.imaging.preprocessing.interpolation import points_of
from latentbold.imaging.space.template import brain_mask, mni_grid, template
from latentbold.stages.preprocessing.quality_pictures import outlines, run_quality

_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>{{ name }}: preprocessing</title>
<style>
body { font: 15px/1.5 system-ui, sans-serif; max-width: 70rem; margin: 2rem auto; padding: 0 1rem }
img { width: 100% } table { border-collapse: collapse; margin: 1rem 0; border: 0 }
th, td { text-align: left; padding: .15rem .7rem; border: 0; border-bottom: 1px solid #ddd }
.failed { background: #fde3d3; padding: .5rem 1rem }
</style>
<h1>{{ name }}{{ " (simulated data)" if simulated }}</h1>
{% for failure in failures %}<p class="failed">Registration failed its check: {{ failure }}.</p>
{% else %}<p>Every registration passed its check.</p>{% endfor %}
{% for note in notes %}<p>{{ note }}</p>{% endfor %}
{% for table in tables %}{{ table.to_html(index=False, float_format="{:.2f}".format) | safe }}{% endfor %}
<p>The orange line is the edge of the template's brain, and the blue line that of its white matter.
Both should follow the image beneath them.</p>
{% for title, png in pictures %}<h2>{{ title }}</h2><img alt="{{ title }}" src="data:image/png;base64,{{ png }}">
{% endfor %}</html>
"""


def _png(figure: Figure) -> str:
    figure.savefig(file := BytesIO(), format="png", dpi=110)
    return base64.b64encode(file.getvalue()).decode()


def write_quality_page(
    path: Path, name: str, alignment: Alignment, runs: Sequence[RunQuality], simulated: bool
) -> None:
    """`runs` is empty for a participant who was stopped before resampling."""
    grid = mni_grid(2)
    points, lines = alignment.normalization.forward(points_of(grid)), (brain_mask(grid), template("wm", grid))
    moved = {"T1": alignment.anatomy.at(points)} if alignment.has_t1 else {}
    notes = [] if alignment.has_t1 else ["No T1 was used: the mean EPI was normalised directly."]
    for run, to_run in zip(alignment.runs, alignment.to_runs, strict=True):
        moved[run.raw.run.name] = run.mean.at(apply_affine(to_run, points))
        if not run.raw.slices:
            notes.append(f"Slice timing was not corrected in {run.raw.run.name}.")
    pictures = [
        (f"{key} in MNI space", _png(outlines(x.reshape(grid.shape), grid, *lines))) for key, x in moved.items()
    ]
    pictures += [(f"{run.summary['run']}: motion and signal", _png(run_quality(run))) for run in runs]
    tables = [alignment.checks, *([pd.DataFrame(run.summary for run in runs)] if runs else [])]
    values = {"failures": failures(alignment.checks), "notes": notes, "tables": tables, "pictures": pictures}
    page = Template(_PAGE, autoescape=True).render(values, name=name, simulated=simulated)
    path.write_text(page, encoding="utf-8")
