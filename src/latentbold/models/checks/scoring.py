"""How well a model predicts each left-out trial and participant."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from latentbold.models.checks.psis import criteria
from latentbold.models.engine.evaluate import batches, log_likelihood
from latentbold.models.sampling.draws import Draws
from latentbold.models.spec.bound_model import BoundModel

FEWEST_DRAWS, BUDGET = 1000, 20_000_000
"""Large studies are scored on fewer draws: as many as keep draws x trials within the budget, but at least the first."""


def pointwise(
    program: Path, bound_model: BoundModel, draws: Draws, progress: Callable[[list], Iterable] = iter
) -> pd.DataFrame:
    """The criteria's terms for each answered trial and each participant. Equal trials are scored once."""
    theta = draws.theta(max(FEWEST_DRAWS, BUDGET // len(bound_model.trials)))
    subjects, parts = np.array(bound_model.parameters.subjects), []
    for rows in progress(batches(bound_model.trials, len(theta))):
        log_lik, cells = log_likelihood(program, bound_model, theta, rows)
        rows, cell = rows[cells.of_trial >= 0], cells.of_trial[cells.of_trial >= 0]
        subject = bound_model.trials.subject[rows]
        by_trial = criteria(log_lik).iloc[cell].assign(unit="trial", subject=subjects[subject])
        counts = sparse.csr_array((np.ones(len(cell)), (cell, subject)))
        totals = log_lik @ counts[:, np.unique(subject)]
        by_subject = criteria(totals).assign(unit="subject", subject=subjects[np.unique(subject)])
        parts += [by_trial.assign(row=bound_model.table["row"].to_numpy()[rows]), by_subject]
    table = pd.concat(parts).sort_values("unit", ascending=False, kind="stable").assign(draws=len(theta))
    return table.set_index(["unit", "subject", "row"]).reset_index()
