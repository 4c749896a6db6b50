"""Logistic regression without random effects, which gives starting values and reveals separation."""

import numpy as np
from scipy.special import expit


def plain_regression(fixed: np.ndarray, successes: np.ndarray, trials: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Coefficients of whitened columns without random effects, and the rows whose log odds grow without end."""
    beta = np.zeros(fixed.shape[1])
    for _ in range(30):
        eta = fixed @ beta
        hit, miss = expit(eta), expit(-eta)
        information = (fixed.T * (trials * hit * miss)) @ fixed
        score = (successes * miss - (trials - successes) * hit) @ fixed
        step = np.linalg.solve(information + 1e-12 * np.eye(len(beta)), score)
        beta += step
        if np.abs(step).max(initial=0) < 1e-6:
            break
    # Where outcomes overlap, Newton's steps vanish. Where they do not, each adds about 1 to the log odds.
    return beta, np.abs(fixed @ step) > 1e-3
