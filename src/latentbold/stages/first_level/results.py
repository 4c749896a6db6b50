"""The first level's tables: each participant's own, and everyone's together."""

from latentbold.core.result_tables import ResultTable
from latentbold.imaging.glm.columns import CONTRAST_COLUMNS, EVENT_COLUMNS, REGRESSOR_COLUMNS, RUN_COLUMNS

OF_SUBJECT = "imaging/sub-{subject}/sub-{subject}_"
"""How the path of a participant's file begins. In such a path, `{desc}` is the `bids_label` of an analysis."""


def _own_and_gathered(name: str, columns: list[str], text: str) -> tuple[ResultTable, ResultTable]:
    names = " ".join(columns)
    return ResultTable(OF_SUBJECT + name, names, text), ResultTable(f"imaging/{name}", names, text)


OWN_RUNS, RUNS = _own_and_gathered("runs", RUN_COLUMNS, text="left_out")
OWN_EVENTS, EVENTS = _own_and_gathered("events", EVENT_COLUMNS, text="event missed left_out")
OWN_REGRESSORS, REGRESSORS = _own_and_gathered("regressors", REGRESSOR_COLUMNS, text="regressor")
OWN_CONTRASTS, CONTRASTS = _own_and_gathered("contrasts", CONTRAST_COLUMNS, text="contrast left_out")
DESIGN = ResultTable(OF_SUBJECT + "desc-{desc}_design", "run ...")

OWN_SUMMARIES = {"runs": OWN_RUNS, "events": OWN_EVENTS, "regressors": OWN_REGRESSORS, "contrasts": OWN_CONTRASTS}
SUMMARIES = {"runs": RUNS, "events": EVENTS, "regressors": REGRESSORS, "contrasts": CONTRASTS}
TABLES = (*OWN_SUMMARIES.values(), *SUMMARIES.values(), DESIGN)
