"""Which of a column's values look like no response. This only words messages and `init`; the config decides."""

import numpy as np
import pandas as pd

from latentbold.core.errors import listing
from latentbold.core.tables.columns import fold, label_of

NO_RESPONSE = {"none", "[]", ".", "-", "?", "timeout", "time out", "too slow", "miss", "missed", "missing"}
NO_RESPONSE |= {"no response", "no_response", "noresponse", "noresp", "undefined"}
RARE = 0.02


def no_response_words(values: pd.Series) -> list[object]:
    """With only two values, as in go and no-go, not responding is itself an option."""
    distinct = values.dropna().unique()
    return [value for value in distinct if fold(value) in NO_RESPONSE] if len(distinct) > 2 else []


def not_options(choices: pd.Series) -> list[object]:
    """The values that are more likely to be a code or a typo than an option."""
    shares = choices.value_counts(normalize=True)
    shares = shares[shares > 0]
    if len(shares) <= 2:
        return []
    suspects = [*no_response_words(choices), *shares.index[shares < RARE / len(shares) * 2]]
    numbers = pd.to_numeric(pd.Series(shares.index.astype(object), shares.index), errors="coerce")
    if numbers.notna().sum() >= 2:
        suspects += list(numbers.index[numbers.isna()])
        ranked = numbers.dropna().sort_values()
        steps = np.diff(ranked)
        # Keys count from 1, so 0 or a negative number before them is a code; so is a number far beyond the rest.
        if len(ranked) > 2 and ranked.iloc[0] <= 0 and (ranked.iloc[0] < 0 or ranked.iloc[1] == 1):
            suspects.append(ranked.index[0])
        if len(ranked) > 2 and steps[-1] > 3 * steps[:-1].max():
            suspects.append(ranked.index[-1])
    return list(dict.fromkeys(suspects))


def options_line(choices: pd.Series) -> str:
    """The config that would settle a column of choices, by the likeliest reading."""
    suspects = not_options(choices)
    options = sorted((value for value in choices.dropna().unique() if value not in suspects), key=fold)

    def written(values: list[object]) -> str:
        return listing((repr(x) if isinstance(x, str) else label_of(x) for x in values), 50)

    codes = f" and `data: {{missing: {{choice: [{written(suspects)}]}}}}`" if suspects else ""
    return f"`task: {{options: [{written(options)}]}}`{codes}"
