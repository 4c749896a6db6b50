"""The priors and the sampler's coordinates as the Stan program's data; see stan/engine/hierarchy.stan."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from latentbold.models.spec.problem import Problem

WIDE_SD, STRETCH, STRETCH_ORIGIN = 1.6, 0.4, -0.6
MAX_SKEW = 0.8
"""Below 1, so that the warp is monotonic."""
FULL_QUADRATIC = 8
"""With more slots than this, a short pilot run cannot estimate their correlations."""


@dataclass(frozen=True)
class Geometry:
    """A normal approximation to each unit's likelihood. A poor one slows the sampler but cannot bias it."""

    information: np.ndarray
    """Precision, by slot and unit."""
    pull: np.ndarray
    """Precision times mean."""
    mixing: np.ndarray
    """Per unit, the Cholesky factor of the components' posterior correlation."""
    warp: np.ndarray
    """The weights of 1, u and sqrt(1 + u^2) that turn a normal u into each component's skewed remainder."""
    stretch: np.ndarray
    """By slot, the weight of the cubic that the result then passes through."""

    @classmethod
    def around(cls, mean: np.ndarray, information: np.ndarray | float) -> Self:
        """Independent normal likelihoods with these means, by slot and unit."""
        ones = np.ones_like(mean)
        mixing = np.tile(np.eye(len(mean)), (mean.shape[1], 1, 1))
        return cls(
            information * ones, information * mean, mixing, np.multiply.outer([0, 1, 0], ones), np.zeros(len(mean))
        )

    @classmethod
    def learn(cls, component: np.ndarray, log_lik: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> Self:
        """From draws of the components (draws, slots, units), their prior's mean and SD, and `log_lik` by unit."""
        precision = sd**-2.0
        information = _information(component, log_lik, (sd**2).mean(axis=0)[:, 0] ** -1)
        # A group this wide lies largely against the bounds, where the likelihood is flat over a long way.
        # A few draws from a long tail of sigma do not make it so.
        wide = np.quantile(sd[..., 0], 0.1, axis=0) > WIDE_SD
        component = np.where(wide[:, None], _unstretched(component), component)
        information[wide] = 1e4  # centred
        pull = information * component.mean(axis=0)
        total = precision + information
        remainder = (component - (mean * precision + pull) / total) * np.sqrt(total)

        # A Gaussian copula: the remainders' quantiles give the warp, and their normal scores the correlation.
        scores = ndtri((np.arange(len(component)) + 0.5) / len(component))
        curve = np.column_stack([np.ones_like(scores), scores, np.hypot(1, scores)])
        warp = np.tensordot(np.linalg.pinv(curve), np.sort(remainder, axis=0), 1)
        warp[1] = warp[1].clip(1e-3)
        warp[2] = warp[2].clip(-MAX_SKEW * warp[1], MAX_SKEW * warp[1])
        u = scores[remainder.argsort(axis=0).argsort(axis=0)].transpose(2, 0, 1)
        doubt = min(0.5, 2 * u.shape[2] / len(scores))
        correlation = (1 - doubt) * u.mT @ u / (scores @ scores) + doubt * np.eye(u.shape[2])
        return cls(information, pull, np.linalg.cholesky(correlation), warp, STRETCH * wide)


def _unstretched(b: np.ndarray) -> np.ndarray:
    """The v for which b = v + STRETCH * (v - STRETCH_ORIGIN)^3."""
    scale = 2 / np.sqrt(3 * STRETCH)
    return STRETCH_ORIGIN + scale * np.sinh(np.arcsinh(3 * (b - STRETCH_ORIGIN) / scale) / 3)


def _information(component: np.ndarray, log_lik: np.ndarray, precision: np.ndarray) -> np.ndarray:
    """What the data add to each component's prior precision, from a quadratic fitted to each unit's log-likelihood."""
    n_slots = component.shape[1]
    spread = component.std(axis=0).T + 1e-9
    x = (component - component.mean(axis=0)).transpose(2, 0, 1) / spread[:, None]
    i, j = np.triu_indices(n_slots) if n_slots <= FULL_QUADRATIC else np.diag_indices(n_slots)
    terms = np.concatenate([x, x[..., i] * x[..., j]], axis=2)
    terms -= terms.mean(axis=1, keepdims=True)
    weights = np.linalg.solve(terms.mT @ terms + 1e-3 * np.eye(terms.shape[2]), terms.mT @ log_lik.T[..., None])
    hessian = np.zeros((len(x), n_slots, n_slots))
    hessian[:, i, j] = weights[:, n_slots:, 0]
    values, vectors = np.linalg.eigh(-(hessian + hessian.mT))
    curvature = (vectors * values.clip(0)[:, None]) @ vectors.mT / (spread[:, :, None] * spread[:, None])
    variance = np.diagonal(np.linalg.inv(curvature + np.diag(precision)), axis1=1, axis2=2)
    return (1 / variance - precision).clip(0).T


def hierarchy_data(problem: Problem, geometry: Geometry) -> dict[str, Any]:
    """The data that make the program sample this model's posterior."""
    layout, prior = problem.layout, problem.prior
    n_slots, n_units, n_fixed = len(layout.slots), layout.n_units, len(layout.fixed)
    n_groups = len(layout.groups) * layout.hierarchical
    low, width = (np.repeat(values, n_units) for values in layout.bounds)
    basis = sparse.kron(layout.basis, sparse.eye(n_units), format="csr")
    basis.resize(layout.n_free + n_fixed, layout.n_free)
    unit, row, column = np.nonzero(geometry.mixing)
    mixing = sparse.csr_array((geometry.mixing[unit, row, column], (row * n_units + unit, column * n_units + unit)))
    group = layout.group_of if layout.hierarchical else np.zeros(n_units, int)
    return {
        "n_given": 0,
        "n_free": layout.n_free,
        "n_theta": layout.n_free + n_fixed,
        "n_means": n_slots * n_groups,
        "n_scales": (layout.scale_of.max() + 1) * layout.hierarchical,
        "mean_basis": np.kron(layout.basis, np.eye(n_groups)),
        "mean_of": (np.arange(n_slots)[:, None] * n_groups + group).ravel() + 1,
        "scale_of": np.repeat(layout.scale_of, n_units) + 1,
        "lowest": [*low, *layout.fixed.values()],
        "width": [*width, *[0] * n_fixed],
        "mu_scale": prior.mu_scale,
        "sigma_scale": prior.sigma_scale,
        "sigma_is_cauchy": int(prior.sigma_is_cauchy),
        "information": geometry.information.ravel(),
        "pull": geometry.pull.ravel(),
        "warp": geometry.warp.reshape(3, -1),
        "stretch": np.repeat(geometry.stretch, n_units),
        "stretch_origin": STRETCH_ORIGIN,
        **_sparse("basis", basis),
        **_sparse("mixing", mixing),
    }


def no_hierarchy(n_given: int) -> dict[str, Any]:
    """The data that make the program take its parameter values as given."""
    zero = ("n_free", "n_theta", "n_means", "n_scales", "mu_scale", "sigma_scale", "sigma_is_cauchy", "stretch_origin")
    empty = ("mean_basis", "mean_of", "scale_of", "lowest", "width", "information", "pull", "stretch")
    nothing = sparse.csr_array((0, 0))
    return (
        {"n_given": n_given, "warp": [[], [], []], **dict.fromkeys(zero, 0), **{name: [] for name in empty}}
        | _sparse("basis", nothing)
        | _sparse("mixing", nothing)
    )


def _sparse(name: str, matrix: sparse.csr_array) -> dict[str, Any]:
    matrix.eliminate_zeros()
    parts = {"size": matrix.nnz, "values": matrix.data, "columns": matrix.indices + 1, "starts": matrix.indptr + 1}
    return {f"{name}_{key}": value for key, value in parts.items()}
