"""The priors and the sampler's coordinates as the Stan program's data; see stan/engine/hierarchy.stan.

Stan's vectors run through the units within each slot: with 3 units, slot 1 of unit 2 is at 1 * 3 + 2, counting from 0.
The group means run through the groups in the same way.
"""

import numpy as np
from scipy import sparse

from latentbold.models.engine.geometry import STRETCH_ORIGIN, Geometry
from latentbold.models.engine.stan_data import HierarchyData
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.parameters import Parameters


def hierarchy_data(bound_model: BoundModel, geometry: Geometry) -> HierarchyData:
    """The data that make the program sample this model's posterior."""
    parameters, prior = bound_model.parameters, bound_model.prior
    n_slots, n_units, n_groups = len(parameters.slots), parameters.n_units, parameters.n_group_means
    group = parameters.group_of if parameters.hierarchical else np.zeros(n_units, int)
    mean_of = np.arange(n_slots)[:, None] * n_groups + group
    low, width = parameters.bounds
    fixed = list(parameters.fixed.values())
    basis, mixing = _basis(parameters), _mixing(geometry)
    return HierarchyData(
        n_given=0,
        n_free=parameters.n_free,
        n_theta=parameters.n_free + len(fixed),
        n_means=n_slots * n_groups,
        n_scales=parameters.scale_of.max() + 1 if parameters.hierarchical else 0,
        basis_size=basis.nnz,
        basis_values=basis.data,
        basis_columns=basis.indices + 1,
        basis_starts=basis.indptr + 1,
        mean_basis=np.kron(parameters.basis, np.eye(n_groups)),
        mean_of=mean_of.ravel() + 1,
        scale_of=np.repeat(parameters.scale_of, n_units) + 1,
        lowest=np.concatenate([np.repeat(low, n_units), fixed]),
        width=np.concatenate([np.repeat(width, n_units), np.zeros(len(fixed))]),
        mu_scale=prior.mu_scale,
        sigma_scale=prior.sigma_scale,
        sigma_is_cauchy=int(prior.sigma_is_cauchy),
        information=geometry.information.ravel(),
        pull=geometry.pull.ravel(),
        mixing_size=mixing.nnz,
        mixing_values=mixing.data,
        mixing_columns=mixing.indices + 1,
        mixing_starts=mixing.indptr + 1,
        warp=geometry.warp.reshape(3, -1),
        stretch=np.repeat(geometry.stretch, n_units),
        stretch_origin=STRETCH_ORIGIN,
    )


def _basis(parameters: Parameters) -> sparse.csr_array:
    """From all units' components to `theta` on the probit scale. The rows of the fixed values are empty."""
    basis = sparse.kron(parameters.basis, sparse.eye(parameters.n_units), format="csr")
    basis.resize(parameters.n_free + len(parameters.fixed), parameters.n_free)
    basis.eliminate_zeros()
    return basis


def _mixing(geometry: Geometry) -> sparse.csr_array:
    """Every unit's own matrix, within one for the whole vector."""
    n_units = len(geometry.mixing)
    unit, row, column = np.nonzero(geometry.mixing)
    return sparse.csr_array((geometry.mixing[unit, row, column], (row * n_units + unit, column * n_units + unit)))


def no_hierarchy(n_given: int) -> HierarchyData:
    """The data that make the program take its parameter values as given."""
    empty, no_rows = np.empty(0), np.ones(1, int)
    return HierarchyData(
        n_given=n_given,
        n_free=0,
        n_theta=0,
        n_means=0,
        n_scales=0,
        basis_size=0,
        basis_values=empty,
        basis_columns=empty,
        basis_starts=no_rows,
        mean_basis=empty,
        mean_of=empty,
        scale_of=empty,
        lowest=empty,
        width=empty,
        mu_scale=0,
        sigma_scale=0,
        sigma_is_cauchy=0,
        information=empty,
        pull=empty,
        mixing_size=0,
        mixing_values=empty,
        mixing_columns=empty,
        mixing_starts=no_rows,
        warp=np.empty((3, 0)),
        stretch=empty,
        stretch_origin=0,
    )
