"""Seeded tables for the mixed models' tests. Run as a script, it writes the one that oracles/mixed.R reads."""

import sys

import numpy as np
import pandas as pd
from scipy.special import expit

from latentbold.mixed.analysis import analyse
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.model_data import build_model_data


def design(formula, table, **options):
    return build_model_data(parse_formula(formula), table, **options)


def fit(formula, table, test="likelihood_ratio", **options):
    """By default without the bootstrap, which these small studies would get."""
    return analyse(design(formula, table, **options), test=test)


def study(seed=0, people=12, items=6):
    """A balanced design, with participants crossed with items."""
    rng = np.random.default_rng(seed)
    index = pd.MultiIndex.from_product([range(people), range(items), ["p", "q"]], names=["subject", "item", "a"])
    table = index.to_frame(index=False)
    table["x"], table["z"] = rng.normal(3, 1, (2, len(table)))
    table["b"] = np.array(["u", "v", "w"])[table["item"] % 3]
    own = rng.normal(size=(people, 3))[table["subject"]]
    table["y"] = own[:, 0] + (0.5 + 0.5 * own[:, 1]) * (table["x"] - 3) + (0.4 + own[:, 2]) * (table["a"] == "q")
    table["y"] += rng.normal(0, 0.5, items)[table["item"]] + rng.normal(0, 0.7, len(table))
    return table.assign(hit=(table["y"] + rng.logistic(size=len(table)) > 0).astype(int))


def unbalanced():
    """With unequal cells, a logical column, counts, and an outcome that is blank wherever z is high."""
    rng = np.random.default_rng(3)
    table = study(seed=3, people=14, items=12)
    table = table[rng.random(len(table)) < np.where(table["a"] == "p", 0.9, 0.6)].reset_index(drop=True)
    table["y"] += rng.normal(0, 0.6, (14, 3))[table["subject"], table["item"] % 3]
    total = rng.integers(1, 10, len(table))
    return table.assign(
        flag=rng.random(len(table)) < 0.3,
        group=np.where(table["subject"] < 5, "Patient", "control"),
        rating=table["y"].mask(table["z"] > 3.5),
        total=total,
        hits=rng.binomial(total, expit(table["y"] / 2)),
    )


if __name__ == "__main__":
    unbalanced().to_csv(sys.stdout, index=False)
