"""The priors and the link as the Stan program's data; see stan/engine/hierarchy.stan.

Stan's vectors run through the units within each slot: with 3 units, slot 1 of unit 2 is at 1 * 3 + 2, counting from 0.
The group means run through the groups in the same way.
"""

import numpy as np
from scipy import sparse

from latentbold.models.engine.stan_data import HierarchyData
from latentbold.models.spec.bound_model import Prior
from latentbold.models.spec.parameters import Parameters


def hierarchy_data(parameters: Parameters, prior: Prior) -> HierarchyData:
    """The data that define this model's prior."""
    n_slots, n_units, n_groups = len(parameters.slots), parameters.n_units, parameters.n_group_means
    low, width = parameters.bounds
    fixed = list(parameters.fixed.values())
    basis = _basis(parameters)
    return HierarchyData(
        n_units=n_units,
        n_slots=n_slots,
        n_theta=parameters.n_free + len(fixed),
        n_means=parameters.n_means,
        n_scales=parameters.n_scales,
        basis_size=basis.nnz,
        basis_values=basis.data,
        basis_columns=basis.indices + 1,
        basis_starts=basis.indptr + 1,
        lowest=np.concatenate([np.repeat(low, n_units), fixed]),
        width=np.concatenate([np.repeat(width, n_units), np.zeros(len(fixed))]),
        design=np.tile(parameters.design, n_slots),
        in_slot=np.repeat(np.eye(n_slots), n_groups, axis=0),
        has_scale=np.eye(n_slots)[parameters.scale_of, : parameters.n_scales],
        mean_basis=np.kron(parameters.basis, np.eye(n_groups)),
        mu_scale=prior.mu_scale,
        sigma_scale=prior.sigma_scale,
        sigma_is_cauchy=int(prior.sigma_is_cauchy),
    )


def _basis(parameters: Parameters) -> sparse.csr_array:
    """From all units' components to `theta` on the probit scale. The rows of the fixed values are empty."""
    basis = sparse.kron(parameters.basis, sparse.eye(parameters.n_units), format="csr")
    basis.resize(parameters.n_free + len(parameters.fixed), parameters.n_free)
    basis.eliminate_zeros()
    return basis
