"""The participants that one analysis can use."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError


def complete_cases(values: pd.DataFrame, names: Sequence[str], minimum: int) -> tuple[pd.DataFrame, str | None]:
    """The participants with all these variables, and the others' IDs as a list in words."""
    complete = np.isfinite(values[list(names)]).all(axis=1)
    cases = values.loc[complete, list(names)]
    if len(cases) < minimum:
        raise InputError(
            f"Only {len(cases)} participants have all of {', '.join(names)}; the analysis needs {minimum}. "
            "Check that the IDs in the tables match."
        )
    for name in names:
        if np.ptp(cases[name].to_numpy()) <= 1e-12 * cases[name].abs().max():
            raise InputError(f"'{name}' is {cases[name].iloc[0]:g} for every participant, so it cannot be correlated.")
    return cases, ", ".join(map(str, values.index[~complete])) or None
