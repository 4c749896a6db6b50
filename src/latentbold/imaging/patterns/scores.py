"""How well one fold's trials were predicted. Every score is zero at chance, whatever the balance of the classes.

Each function takes decision values, sets of voxels by trials, and the trials' truth; a class is +1 or -1.
"""

from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import special


@cache
def _d_primes(signal: int, noise: int) -> np.ndarray:
    """d' by the numbers of hits and of false alarms."""
    hits, alarms = np.ogrid[: signal + 1, : noise + 1]
    pseudo = 1 / (signal + noise)
    plain = special.ndtri((hits / signal + pseudo) / (1 + 2 * pseudo))
    plain = plain - special.ndtri((alarms / noise + pseudo) / (1 + 2 * pseudo))
    # The smaller class has the noisier rate, and z is curved, so guessing does not average zero. Take off its mean
    # among all the ways to give that many positive answers; with equal classes that mean is zero.
    answers = hits + alarms
    chance = np.exp(_log_ways(signal, hits) + _log_ways(noise, alarms) - _log_ways(signal + noise, answers))
    return (plain - np.bincount(answers.ravel(), (chance * plain).ravel())[answers]).round(12)


def _log_ways(n: int, k: np.ndarray) -> np.ndarray:
    return special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)


def d_prime(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    signal, noise = values[:, truth > 0] > 0, values[:, truth < 0] > 0
    return _d_primes(signal.shape[1], noise.shape[1])[signal.sum(axis=1), noise.sum(axis=1)]


def balanced_accuracy(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    return ((values[:, truth > 0] > 0).mean(axis=1) - (values[:, truth < 0] > 0).mean(axis=1)) / 2


def auc(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    noise = values[:, truth < 0]
    return np.mean([np.sign(signal[:, None] - noise).mean(axis=1) for signal in values[:, truth > 0].T], axis=0) / 2


def fisher_z(values: np.ndarray, truth: np.ndarray) -> np.ndarray:
    values, truth = values - values.mean(axis=1, keepdims=True), truth - truth.mean()
    r = values @ truth / np.linalg.norm(truth) / np.linalg.norm(values, axis=1).clip(1e-9)
    return np.arctanh(r.clip(-0.9999, 0.9999))


SCORES: dict[str, Callable[[np.ndarray, np.ndarray], np.ndarray]] = {
    function.__name__: function for function in (d_prime, balanced_accuracy, auc, fisher_z)
}
