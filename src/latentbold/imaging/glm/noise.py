"""SPM12's model of serial correlation: AR(1) expanded around 0.2, fitted by restricted maximum likelihood."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy import linalg

from latentbold.imaging.space.banded import Banded

_SMALL = np.exp(-8)
_LAGS = np.arange(6)


def _components() -> np.ndarray:
    """The two components' covariances by lag, as rows."""
    centre = 0.2**_LAGS
    slope = ((0.2 + _SMALL) ** _LAGS - centre) / _SMALL
    return centre + np.outer([-0.2, 0.2], slope)


def _toeplitz(by_lag: np.ndarray, scans: int) -> np.ndarray:
    return linalg.toeplitz(np.pad(by_lag, (0, scans))[:scans])


def _is_positive_definite(by_lag: np.ndarray, scans: int) -> bool:
    return linalg.lapack.dpbtrf(np.repeat(by_lag[:scans, None], scans, axis=1), lower=True)[1] == 0


def _inverse_root(covariance: np.ndarray) -> np.ndarray:
    values, vectors = np.linalg.eigh(covariance)
    return vectors / np.sqrt(values) @ vectors.T


def _of_covariance(
    function: Callable[[np.ndarray], np.ndarray], by_lag: np.ndarray, scans: int, negligible: float
) -> np.ndarray:
    """The inverse, or its root, of a run's covariance, with negligible entries as zero.

    Such a matrix fades away from its diagonal, and far from the ends its rows are alike. A short run's therefore holds
    all that a long run's does, without the cubic cost.
    """
    size = 128
    while True:
        short = function(_toeplitz(by_lag, min(size, scans)))
        short[np.abs(short) < negligible] = 0
        half = size // 2
        if size >= scans:
            return short
        if not np.triu(short, half // 2).any():
            break
        size *= 2
    matrix = _toeplitz(short[half, half:], scans)
    matrix[:half, :half], matrix[-half:, -half:] = short[:half, :half], short[half:, half:]
    return matrix


def reml(sample: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """The two components' weights, given the sample covariance of a run's scans and a basis of its fixed effects.

    The damping and the early stop are SPM's. Running on to convergence would move t by about 0.01.
    """
    scans, components = len(sample), _components()
    bands = [Banded(_toeplitz(by_lag, scans)) for by_lag in components]
    weights, log_step, last_gain = np.array([1.0, 0.0]), 4.0, np.inf
    for _ in range(32):
        projector = _of_covariance(linalg.inv, weights @ components, scans, 1e-13)
        precision = Banded(projector)
        weighted = precision @ basis
        fitted = np.linalg.solve(basis.T @ weighted, weighted.T)
        projector -= weighted @ fitted
        products = [band @ projector for band in bands]
        projected = precision @ sample
        projected -= weighted @ (fitted @ sample)
        gradient = np.array([np.vdot(x, projected) - np.trace(x) for x in products]) / 2 - _SMALL * weights
        turned = [x.T.copy() for x in products]
        information = np.array([[np.vdot(a, b) for a in turned] for b in products]) / 2 + _SMALL * np.eye(2)
        damping = linalg.expm(-np.exp(log_step) / np.sqrt(np.linalg.det(information)) * information)
        step = (np.eye(2) - damping) @ np.linalg.solve(information, gradient)
        while not _is_positive_definite((weights + step) @ components, scans):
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
    by_lag = np.array(weights) @ _components()
    by_lag /= np.average(by_lag[:, 0], weights=scans)
    return [_of_covariance(_inverse_root, own, count, 1e-6) for own, count in zip(by_lag, scans, strict=True)]
