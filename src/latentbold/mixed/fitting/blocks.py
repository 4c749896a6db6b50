"""Arrange random effects so that the work grows with the number of groups, not with its cube.

One grouping factor, the cluster, splits the rows. Terms nested in it are *local*: a small block per cluster. Terms
crossed with it are *shared*: one dense block, solved after the local blocks are eliminated.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from latentbold.core.errors import InputError

MAX_SHARED = 2000
MAX_ENTRIES = 30_000_000


@dataclass(frozen=True)
class RandomBlock:
    """One random term: its columns (rows x effects) and each row's group, numbered from 0."""

    values: np.ndarray
    groups: np.ndarray


def slots_within(groups: np.ndarray, cluster: np.ndarray) -> np.ndarray | None:
    """Each row's group numbered within its cluster, or None if a group spans clusters."""
    owner = np.zeros(groups.max() + 1, dtype=int)
    owner[groups] = cluster
    if (owner[groups] != cluster).any():
        return None
    order = np.argsort(owner, kind="stable")
    slots = np.empty_like(owner)
    slots[order] = np.arange(len(owner)) - np.searchsorted(owner[order], owner[order])
    return slots[groups]


def sizes(blocks: Sequence[RandomBlock], cluster: np.ndarray) -> tuple[int, int, int]:
    """The number of clusters, of local effects in each, and of shared effects."""
    local = shared = 0
    for block in blocks:
        slots = slots_within(block.groups, cluster)
        if slots is None:
            shared += int(block.groups.max() + 1) * block.values.shape[1]
        else:
            local += int(slots.max() + 1) * block.values.shape[1]
    return int(cluster.max() + 1), local, shared


def choose_cluster(blocks: Sequence[RandomBlock]) -> np.ndarray:
    """The grouping factor that makes the cheapest arrangement. Refuses a model that is too large in all of them."""
    costs = []
    for block in blocks:
        clusters, local, shared = sizes(blocks, block.groups)
        fits = shared <= MAX_SHARED and clusters * local * (local + shared) <= MAX_ENTRIES
        costs.append(clusters * local * (local + shared) ** 2 + shared**3 if fits else np.inf)
    if min(costs) == np.inf:
        raise InputError(
            f"The random effects are too large: at most {MAX_SHARED} may be crossed with the main grouping factor, "
            f"and their cross-products may hold at most {MAX_ENTRIES:,} numbers. Drop a crossed term or its slopes."
        )
    return blocks[int(np.argmin(costs))].groups
