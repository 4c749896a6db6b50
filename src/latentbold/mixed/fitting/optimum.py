"""Find a deviance's minimum, and confirm it from other starting points."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import optimize

from latentbold.core.errors import InputError

Objective = Callable[[np.ndarray], tuple[float, np.ndarray]]

AGREEMENT = 1e-4  # in deviance
CONFIRMATIONS = 3
MAX_STARTS = 20


@dataclass(frozen=True)
class Optimum:
    deviance: float
    point: np.ndarray


@dataclass(frozen=True)
class Estimates:
    """Fixed effects, with what is needed to test any contrast of them."""

    beta: np.ndarray
    covariance: np.ndarray
    degrees_of_freedom: Callable[[np.ndarray], np.ndarray]  # of each row of a contrast matrix
    theta: np.ndarray
    residual_variance: float | None


def minimise(objective: Objective, starts: Sequence[np.ndarray], scale: float) -> Optimum:
    """Descend from each start, then from random ones, until several have reached the same lowest deviance.

    The search is unconstrained: a bound at zero is where other optimisers stall. `scale` is the rough
    curvature of the deviance, the number of groups.
    """

    def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
        deviance, gradient = objective(point)
        return deviance / scale, gradient / scale

    rng = np.random.default_rng(0)  # The optimum does not depend on the starts, so neither does it on the study's seed.
    options = {"maxcor": 40, "ftol": 1e-14, "gtol": 1e-6, "maxiter": 2000}
    found: list[Optimum] = []
    for attempt in range(MAX_STARTS):
        start = starts[attempt] if attempt < len(starts) else starts[0] + rng.normal(0, 0.3, len(starts[0]))
        result = optimize.minimize(scaled, start, jac=True, method="L-BFGS-B", options=options)
        if np.isfinite(result.fun):
            found.append(Optimum(result.fun * scale, result.x))
        found.sort(key=lambda optimum: optimum.deviance)
        agreeing = sum(optimum.deviance - found[0].deviance < AGREEMENT for optimum in found)
        if attempt + 1 >= len(starts) and agreeing >= CONFIRMATIONS:
            return found[0]
    raise InputError(
        f"The mixed model has no clear optimum: {MAX_STARTS} starting points did not agree on one. "
        "Simplify the random terms, and check that the predictors do not determine the outcome exactly."
    )


def jacobian(function: Callable[[np.ndarray], np.ndarray], point: np.ndarray) -> np.ndarray:
    """Central differences, with the point's coordinates on the first axis."""
    steps = np.diag(1e-4 * np.maximum(np.abs(point), 0.1))
    return np.array([(function(point + step) - function(point - step)) / (2 * step.sum()) for step in steps])


def sampling_covariance(objective: Objective, point: np.ndarray) -> np.ndarray:
    """Twice the inverse Hessian of a deviance, ignoring the directions in which it is flat."""
    hessian = jacobian(lambda x: objective(x)[1], point)
    curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    keep = curvature > 1e-7 * curvature[-1]
    return 2 * (axes[:, keep] / curvature[keep]) @ axes[:, keep].T
