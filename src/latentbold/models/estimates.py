"""Tables of a fit's estimates: by participant, by group, and the differences between levels and groups."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats

from latentbold.models.draws import Draws, flat
from latentbold.models.layout import Layout
from latentbold.models.problem import Problem

HDI = 0.95
NEAR_BOUND, PILED = 0.1, 0.2
"""Estimates are piled on a bound when the second share of participants lie within the first share of the range."""


def describe(values: np.ndarray) -> dict[str, np.ndarray]:
    """Mean, SD and highest-density interval over the first axis."""
    low, high = np.moveaxis(array_stats.hdi(values, HDI, axis=0), -1, 0)
    return {"mean": values.mean(axis=0), "sd": values.std(axis=0, ddof=1), "hdi_low": low, "hdi_high": high}


def by_subject(layout: Layout, **values: np.ndarray) -> pd.DataFrame:
    """Arrays of slots by units, as a table with a row per participant and slot."""
    rows = [(subject, slot.parameter, slot.level) for subject in layout.subjects for slot in layout.slots]
    table = pd.DataFrame(rows, columns=["subject", "parameter", "level"])
    return table.assign(**{name: array[:, layout.unit_of].T.ravel() for name, array in values.items()})


def subject_table(problem: Problem, draws: Draws) -> pd.DataFrame:
    """Each participant's estimates, with the number of trials behind each and whether their responses ever vary."""
    layout, trials = problem.layout, problem.trials[problem.trials.answered | problem.trials.feedback]
    counts = np.zeros(layout.n_free, int)
    for index, stride in zip(trials.index.T, problem.option_stride, strict=True):
        used = (index[:, None] + stride * np.arange(len(problem.options)))[trials.offered] if stride else index
        counts += np.bincount(used[used < layout.n_free], minlength=layout.n_free)
    table = by_subject(layout, **describe(flat(draws.values)), trials=counts.reshape(len(layout.slots), -1))
    responses = pd.Series(trials.response if problem.continuous else trials.choice).groupby(trials.subject)
    table["responses_vary"] = np.repeat(responses.nunique().to_numpy() > 1, len(layout.slots))
    table["group"] = np.repeat(np.array(layout.groups)[layout.group_of], len(layout.slots))
    return table


def level_pairs(layout: Layout) -> Iterator[tuple[str, str, int, int]]:
    """For each two levels of a parameter: its name, 'later - earlier', and those two slots."""
    for name, slots in layout.parameters.items():
        for earlier, later in combinations(slots, 2):
            yield name, f"{layout.slots[later].level} - {layout.slots[earlier].level}", later, earlier


def group_effects(draws: Draws) -> pd.DataFrame:
    """Each group-level quantity with its `draws`, and the participants' posterior means behind it as `samples`."""
    layout, values = draws.layout, flat(draws.group_values)
    means = flat(draws.values).mean(axis=0)[:, layout.unit_of]
    within = [(slot.parameter, slot.level, "estimate", values[:, i], means[i]) for i, slot in enumerate(layout.slots)]
    within += [
        (name, level, "difference", values[:, a] - values[:, b], means[a] - means[b])
        for name, level, a, b in level_pairs(layout)
    ]
    rows = []
    for name, level, kind, effect, own in within:
        split = [own[layout.group_of == g] for g in range(len(layout.groups))]
        rows += [(name, level, group, kind, effect[:, g], [split[g]]) for g, group in enumerate(layout.groups)]
        for b, a in combinations(range(len(layout.groups)), 2):
            between = f"{layout.groups[a]} - {layout.groups[b]}"
            rows.append((name, level, between, "difference", effect[:, a] - effect[:, b], [split[a], split[b]]))
    return pd.DataFrame(rows, columns=["parameter", "level", "group", "kind", "draws", "samples"])


def group_table(draws: Draws) -> pd.DataFrame:
    """Group estimates and differences. Beside a difference's posterior stands the t test on posterior means."""
    effects = group_effects(draws)
    values = np.column_stack(effects["draws"].tolist())
    table = effects.drop(columns=["draws", "samples"]).assign(**describe(values))
    table["p_positive"] = np.where(table["kind"] == "difference", (values > 0).mean(axis=0), np.nan)
    table[["t", "df", "p"]] = np.nan
    for row, samples in effects.loc[effects["kind"] == "difference", "samples"].items():
        if draws.layout.pooling != "pooled" and min(map(len, samples)) > 1:
            test = stats.ttest_1samp(samples[0], 0) if len(samples) == 1 else stats.ttest_ind(*samples, equal_var=False)
            table.loc[row, ["t", "df", "p"]] = test.statistic, test.df, test.pvalue
    return table


def bounds_table(draws: Draws) -> pd.DataFrame:
    """Per slot its bounds, the share of participants near each, and the bound that they pile on, if any."""
    layout = draws.layout
    low, width = layout.bounds
    place = (flat(draws.values).mean(axis=0) - low) / width
    table = pd.DataFrame(layout.slots).assign(
        near_low=(place < NEAR_BOUND).mean(axis=1), near_high=(place > 1 - NEAR_BOUND).mean(axis=1)
    )
    # Zero, and both ends of a proportion, are limits of meaning that no setting should move.
    proportion = (table["low"] == 0) & (table["high"] == 1)
    table["piled_on"] = None
    table.loc[(table["near_low"] >= PILED) & (table["low"] < 0), "piled_on"] = "low"
    table.loc[(table["near_high"] >= PILED) & ~proportion, "piled_on"] = "high"
    return table
