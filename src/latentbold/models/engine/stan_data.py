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
    """The priors and the sampler's coordinates; see hierarchy.stan. `basis` and `mixing` are sparse matrices."""

    n_given: int
    n_free: int
    n_theta: int
    n_means: int
    n_scales: int
    basis_size: int
    basis_values: np.ndarray
    basis_columns: np.ndarray
    basis_starts: np.ndarray
    mean_basis: np.ndarray
    mean_of: np.ndarray
    scale_of: np.ndarray
    lowest: np.ndarray
    width: np.ndarray
    mu_scale: float
    sigma_scale: float
    sigma_is_cauchy: int
    information: np.ndarray
    pull: np.ndarray
    mixing_size: int
    mixing_values: np.ndarray
    mixing_columns: np.ndarray
    mixing_starts: np.ndarray
    warp: np.ndarray
    stretch: np.ndarray
    stretch_origin: float
