"""Everyone's scans side by side, so that the odd one stands out."""

import pandas as pd

from latentbold.render.marks import DOT, Look, dodge
from latentbold.render.panel import Panel
from latentbold.render.sheet import Sheet
from latentbold.render.style import INK, MARKERS, shortened

LEFT_OUT = "Run left out"


def by_participant(sheet: Sheet, subjects: pd.Series, label: str, series: dict[str, pd.DataFrame]) -> Panel:
    """A panel of each series' `value`, with the participants along the x axis."""
    [ax], places = sheet.row(1, height=9), {subject: index for index, subject in enumerate(subjects.unique())}
    size = 3.5 if len(places) < 100 else 2
    for index, (name, own) in enumerate(series.items()):
        look: Look = {
            "color": sheet.style.color(index) if len(series) > 1 else INK,
            "marker": MARKERS[index % len(MARKERS)],
        }
        [line] = ax.plot(
            own["subject"].map(places) + 0.5 * dodge(index, len(series)), own["value"], markersize=size, **DOT | look
        )
        if len(series) > 1 or name == LEFT_OUT:
            ax.key(shortened(name), line)
        ax.record(name, own[[column for column in ("subject", "run", "value") if column in own]])
    ax.name_columns(shortened(subject, 20) for subject in places)
    ax.set(xlabel="Participant", ylabel=label, ylim=(min(0, ax.get_ylim()[0]), 1.08 * ax.get_ylim()[1]))
    sheet.legend(ax)
    return ax


def preprocessing(sheet: Sheet, registration: pd.DataFrame, runs: pd.DataFrame) -> None:
    """Each participant's registration matches and temporal SNR."""
    steps = dict(list(registration[registration["measure"] == "match"].groupby("step", sort=False)))
    by_participant(sheet, runs["subject"], "Registration match (0 to 1)", steps).set_ylim(0, 1.05)
    by_participant(sheet, runs["subject"], "Median temporal SNR", {"tsnr": runs.rename(columns={"tsnr": "value"})})
