"""Tables of a fit's estimates: by participant, by group, and the differences between levels and groups."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pandas as pd
from arviz_stats.base import array_stats
from scipy import stats

from latentbold.models.sampling.diagnostics import Diagnostics
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.parameters import Parameters

HDI = 0.95
NEAR_BOUND, PILED = 0.1, 0.2
"""Estimates are piled on a bound when the second share of participants lie within the first share of the range."""


def describe(values: np.ndarray) -> dict[str, np.ndarray]:
    """Mean, SD and highest-density interval over the first axis."""
    low, high = np.moveaxis(array_stats.hdi(values, HDI, axis=0), -1, 0)
    return {"mean": values.mean(axis=0), "sd": values.std(axis=0, ddof=1), "hdi_low": low, "hdi_high": high}


def fit_tables(bound_model: BoundModel, draws: Draws, diagnostics: Diagnostics) -> dict[str, pd.DataFrame]:
    """The tables that stand beside a posterior. Each says whether the fit converged, since each is read alone."""
    tables = {
        "subjects": subject_table(bound_model, draws),
        "group": group_table(draws),
        "bounds": bounds_table(draws),
        "diagnostics": pd.DataFrame([{**diagnostics, **bound_model.coding}]),
    }
    return {name: table.assign(converged=diagnostics["converged"]) for name, table in tables.items()}


def by_subject(parameters: Parameters, **values: np.ndarray) -> pd.DataFrame:
    """Arrays of slots by units, as a table with a row per participant and slot."""
    rows = [(subject, slot.parameter, slot.level) for subject in parameters.subjects for slot in parameters.slots]
    table = pd.DataFrame(rows, columns=["subject", "parameter", "level"])
    return table.assign(**{name: array[:, parameters.unit_of].T.ravel() for name, array in values.items()})


def subject_table(bound_model: BoundModel, draws: Draws) -> pd.DataFrame:
    """Each participant's estimates, with the number of trials behind each and whether their responses ever vary."""
    parameters, trials = (
        bound_model.parameters,
        bound_model.trials[bound_model.trials.answered | bound_model.trials.feedback],
    )
    counts = np.zeros(parameters.n_free, int)
    for index, stride in zip(trials.index.T, bound_model.option_stride, strict=True):
        used = (index[:, None] + stride * np.arange(len(bound_model.options)))[trials.offered] if stride else index
        counts += np.bincount(used[used < parameters.n_free], minlength=parameters.n_free)
    table = by_subject(parameters, **describe(flat(draws.values)), trials=counts.reshape(len(parameters.slots), -1))
    responses = pd.Series(trials.response if bound_model.continuous else trials.choice).groupby(trials.subject)
    table["responses_vary"] = np.repeat(responses.nunique().to_numpy() > 1, len(parameters.slots))
    table["group"] = np.repeat(np.array(parameters.groups)[parameters.group_of], len(parameters.slots))
    return table


def slot_quantities(parameters: Parameters, values: np.ndarray) -> Iterator[tuple[str, str | None, str, np.ndarray]]:
    """Parameter, level, kind and values of each slot and each difference of two levels. Slots are the first axis."""
    for slot, own in zip(parameters.slots, values, strict=True):
        yield slot.parameter, slot.level, "estimate", own
    for name, slots in parameters.slots_of.items():
        for a, b in combinations(slots, 2):
            yield (
                name,
                f"{parameters.slots[b].level} - {parameters.slots[a].level}",
                "difference",
                values[b] - values[a],
            )


def group_quantities(parameters: Parameters, values: np.ndarray) -> pd.DataFrame:
    """From values by draw, slot and group: each quantity in each group and each difference of two, with its `draws`.

    `members` are the positions of the group, or of the two.
    """
    rows = []
    for name, level, kind, effect in slot_quantities(parameters, values.transpose(1, 2, 0)):
        rows += [(name, level, group, kind, effect[g], [g]) for g, group in enumerate(parameters.groups)]
        for a, b in combinations(range(len(parameters.groups)), 2):
            rows.append(
                (
                    name,
                    level,
                    f"{parameters.groups[b]} - {parameters.groups[a]}",
                    "difference",
                    effect[b] - effect[a],
                    [b, a],
                )
            )
    return pd.DataFrame(rows, columns=["parameter", "level", "group", "kind", "draws", "members"])


def _has_t_tests(parameters: Parameters) -> bool:
    """Whether participants' posterior means are tested.

    A hierarchy draws them toward their group's mean. That keeps a chance difference between groups or levels, and takes
    away the spread that it would be judged by. The one exception is Feng's paired test, under that paper's priors.
    """
    as_in_feng = parameters.hierarchical and not parameters.coupled and len(parameters.groups) == 1
    return parameters.pooling == "individual" or as_in_feng


def group_table(draws: Draws) -> pd.DataFrame:
    """Group estimates and differences, and beside some differences the t test on participants' posterior means."""
    parameters = draws.parameters
    table = group_quantities(parameters, flat(draws.group_values))
    values, members = np.column_stack(table.pop("draws").tolist()), table.pop("members")
    table = table.assign(**describe(values), t=np.nan, df=np.nan, p=np.nan)
    table["p_positive"] = np.where(table["kind"] == "difference", (values > 0).mean(axis=0), np.nan)
    means = [own for *_, own in slot_quantities(parameters, flat(draws.values).mean(axis=0)[:, parameters.unit_of])]
    # The table has a run of rows for each of those quantities: one for each group and each pair of groups.
    rows_per_quantity = len(table) // len(means)
    for row in table.index[table["kind"] == "difference"] if _has_t_tests(parameters) else ():
        samples = [means[row // rows_per_quantity][parameters.group_of == g] for g in members[row]]
        if min(map(len, samples)) > 1:
            test = stats.ttest_1samp(samples[0], 0) if len(samples) == 1 else stats.ttest_ind(*samples, equal_var=False)
            table.loc[row, ["t", "df", "p"]] = test.statistic, test.df, test.pvalue
    return table


def bounds_table(draws: Draws) -> pd.DataFrame:
    """Per slot its bounds, the share of participants near each, and the bound that they pile on, if any."""
    parameters = draws.parameters
    low, width = parameters.bounds
    place = (flat(draws.values).mean(axis=0) - low) / width
    table = pd.DataFrame(parameters.slots).assign(
        near_low=(place < NEAR_BOUND).mean(axis=1), near_high=(place > 1 - NEAR_BOUND).mean(axis=1)
    )
    # Zero, and both ends of a proportion, are limits of meaning that no setting should move.
    proportion = (table["low"] == 0) & (table["high"] == 1)
    table["piled_on"] = None
    table.loc[(table["near_low"] >= PILED) & (table["low"] < 0), "piled_on"] = "low"
    table.loc[(table["near_high"] >= PILED) & ~proportion, "piled_on"] = "high"
    return table
