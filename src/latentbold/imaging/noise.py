"""SPM12's model of serial correlation: AR(1) expanded around 0.2, fitted by restricted maximum likelihood."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

_SMALL = np.exp(-8)
_LAGS = np.arange(6)


def _components(scans: int) -> list[sparse.csr_array]:
    centre = 0.2**_LAGS
    slope = ((0.2 + _SMALL) ** _LAGS - centre) / _SMALL
    rows = (np.pad(centre + sign * 0.2 * slope, (0, scans))[:scans] for sign in (-1, 1))
    return [sparse.csr_array(linalg.toeplitz(row)) for row in rows]


def _covariance(weights: np.ndarray, components: list[sparse.csr_array]) -> np.ndarray:
    return (weights[0] * components[0] + weights[1] * components[1]).toarray()


def _is_positive_definite(matrix: np.ndarray) -> bool:
    return linalg.lapack.dpotrf(matrix)[1] == 0


def reml(sample: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The two components' weights, given the sample covariance of a run's scans and a basis of its fixed effects.

    The damping and the early stop are SPM's. Running on to convergence would move t by about 0.01.
    """
    components = _components(len(sample))
    weights, log_step, last_gain = np.array([1.0, 0.0]), 4.0, np.inf
    for _ in range(32):
        precision = linalg.inv(_covariance(weights, components))
        weighted = precision @ basis
        projector = precision - weighted @ np.linalg.solve(basis.T @ weighted, weighted.T)
        products = [component @ projector for component in components]
        misfit = projector @ sample - np.eye(len(sample))
        gradient = np.array([np.vdot(product, misfit) for product in products]) / 2 - _SMALL * weights
        information = np.array([[np.vdot(a.T, b) for a in products] for b in products]) / 2 + _SMALL * np.eye(2)
        damping = linalg.expm(-np.exp(log_step) / np.sqrt(np.linalg.det(information)) * information)
        step = (np.eye(2) - damping) @ np.linalg.solve(information, gradient)
        while not _is_positive_definite(_covariance(weights + step, components)):
            step /= 2
        weights = weights + step
        gain = gradient @ step
        log_step = max(log_step - 1, -8) if gain > last_gain else min(log_step + 0.25, 8)
        if gain < 0.1:
            break
        last_gain = gain
    return weights


def whitening_matrices(weights: Sequence[np.ndarray], scans: Sequence[int]) -> list[np.ndarray]:
    """Each run's inverse square root of covariance. Runs are scaled jointly, so that noisier runs weigh less."""
    covariances = [_covariance(h, _components(n)) for h, n in zip(weights, scans, strict=True)]
    scale = sum(scans) / sum(np.trace(covariance) for covariance in covariances)
    matrices = []
    for covariance in covariances:
        values, vectors = np.linalg.eigh(covariance * scale)
        root = vectors / np.sqrt(values) @ vectors.T
        matrices.append(np.where(np.abs(root) < 1e-6, 0, root))
    return matrices
