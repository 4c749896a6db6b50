"""The Stan program's inputs, under the names that stan/engine declares. Positions count from 1, as in Stan."""

from typing import TypedDict

import numpy as np


class CellData(TypedDict):
    """The trials and what to compute from them; see program.stan and choice.stan."""

    model_number: int
    computation: int
    n_result: int
    n_parameters: int
    n_columns: int
    continuous: int
    n_cells: int
    n_options: int
    all_offered: int
    cell_index: np.ndarray
    cell_column: np.ndarray
    option: np.ndarray
    offered: np.ndarray
    chosen: np.ndarray
    response: np.ndarray
    result_of: np.ndarray


class NodeData(TypedDict):
    """The tree of a learner's states; see learning.stan."""

    n_nodes: int
    n_generations: int
    generation_start: np.ndarray
    parent: np.ndarray
    node_index: np.ndarray
    node_column: np.ndarray
    node_option: np.ndarray


class LearnerData(CellData, NodeData):
    """A learner's trials and states, with what a replay needs; see learning.stan."""

    cell_node: np.ndarray
    n_steps: int
    step_start: np.ndarray
    chance: np.ndarray
    feedback: np.ndarray
    outcomes: np.ndarray


class HierarchyData(TypedDict):
    """The priors and the link; see hierarchy.stan. `basis` is a sparse matrix."""

    n_units: int
    n_slots: int
    n_theta: int
    n_means: int
    n_scales: int
    basis_size: int
    basis_values: np.ndarray
    basis_columns: np.ndarray
    basis_starts: np.ndarray
    lowest: np.ndarray
    width: np.ndarray
    design: np.ndarray
    in_slot: np.ndarray
    has_scale: np.ndarray
    mean_basis: np.ndarray
    mu_scale: float
    sigma_scale: float
    sigma_is_cauchy: int


class GibbsData(TypedDict):
    """The starts, length and proposals of some chains; see gibbs/loop.stan."""

    n_starts: int
    n_draws: int
    passes_per_draw: int
    tuning: int
    first_b: np.ndarray
    first_population: np.ndarray
    relaxation: np.ndarray
    n_moves: int
    schedule: np.ndarray
    n_directions: int
    direction: np.ndarray
    curvature: np.ndarray
    slope: np.ndarray
    n_bumps: int
    bump_share: np.ndarray
    bump_centre: np.ndarray
    bump_root: np.ndarray
    population_share: np.ndarray
    walk_share: np.ndarray
    slide_share: np.ndarray
    n_axes: int
    axis: np.ndarray
    walk_lengths: np.ndarray
    slide_lengths: np.ndarray


class NutsData(TypedDict):
    """The coordinates of Stan's own sampler; see nuts.stan."""

    n_coordinates: int
    slot_of: np.ndarray
    information: np.ndarray
    pull: np.ndarray
    warp: np.ndarray
    stretch: np.ndarray
    stretch_origin: float


UNUSED = {"n_given": 0} | {
    name: 0
    for part in (HierarchyData, GibbsData, NutsData)
    for name, kind in part.__annotations__.items()
    if kind is not np.ndarray
}
"""The data of the parts that a run does not use. Their arrays then have no entries, and Stan does not ask for those."""
