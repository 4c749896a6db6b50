"""A parametric bootstrap of a logistic model's likelihood-ratio test."""

from collections.abc import Iterator
from itertools import islice

import numpy as np
from scipy.special import expit

from latentbold.mixed.fitting.laplace import Laplace
from latentbold.mixed.fitting.logistic import LogisticModel
from latentbold.mixed.fitting.optimum import Optimum
from latentbold.mixed.fitting.random_structure import RandomStructure

BATCH_ENTRIES, MAX_BATCH = 100_000, 125
MAX_ITERATIONS = 300
MODE_TOLERANCE = 1e-6
DEVIANCE_TOLERANCE = 1e-5
TIE = 1e-3  # in deviance
START_SD = 0.2


def bootstrap_p(
    model: LogisticModel,
    tested: np.ndarray,
    null: Optimum,
    chisq: float,
    samples: int,
    alpha: float,
    rng: np.random.Generator,
) -> tuple[float, int]:
    """The p value of the `tested` columns, from data drawn from the fit without them; and the samples that it took.

    Drawing stops as soon as p can no longer fall below alpha, which leaves it valid (Besag and Clifford, 1991).
    """
    enough, exceeding = int(np.ceil(alpha * (samples + 1))), 0
    for drawn, statistic in enumerate(islice(null_statistics(model, tested, null, rng), samples), start=1):
        exceeding += not statistic < chisq - TIE  # A fit that failed counts against the term.
        if exceeding == enough:
            return exceeding / drawn, drawn
    return (exceeding + 1) / (samples + 1), samples


def null_statistics(
    model: LogisticModel, tested: np.ndarray, null: Optimum, rng: np.random.Generator
) -> Iterator[float]:
    """The likelihood-ratio statistics of new participants and outcomes, drawn from the null fit."""
    structure, laplace, k = model.structure, model.laplace, len(model.structure.identity)
    # With the tested columns last, the whitened columns begin with those of the null fit.
    full_columns = model.whitened(np.argsort(tested, kind="stable"))
    null_columns = full_columns[:, : np.count_nonzero(~tested)]
    entries = max(len(model.trials), structure.size * (structure.local + structure.shared))
    sets = int(np.clip(BATCH_ENTRIES // entries, 1, MAX_BATCH))
    truth = np.tile(null.point, (sets, 1))
    truth[:, :k] = _widened(structure, truth[:, :k], 0)
    guess = None
    while True:
        modes = rng.standard_normal((sets, structure.size))
        chances = expit(laplace.log_odds(null_columns, truth, modes))
        successes = rng.binomial(model.trials.astype(int)[:, None], chances).astype(float)
        if guess is None:
            guess = _inverse_hessian(laplace, full_columns, successes, _start(structure, truth, tested.sum()), modes)
        size = truth.shape[1]
        null_guess = np.linalg.inv(np.linalg.inv(guess)[:size, :size])
        without, points, modes = _descend(laplace, null_columns, successes, _start(structure, truth), modes, null_guess)
        with_term, _, _ = _descend(
            laplace, full_columns, successes, _start(structure, points, tested.sum()), modes, guess
        )
        yield from np.maximum(without - with_term, 0)


def _widened(structure: RandomStructure, thetas: np.ndarray, sd: float) -> np.ndarray:
    """The symmetric factors of the same covariances, with sd squared added to each variance."""
    roots = []
    for factor in structure.term_factors(thetas):
        axes, spread, _ = np.linalg.svd(factor)
        root = (axes * np.hypot(spread, sd)[:, None]) @ axes.mT
        roots.append(root.reshape(len(thetas), -1))
    return np.hstack(roots)


def _start(structure: RandomStructure, points: np.ndarray, added_columns: int = 0) -> np.ndarray:
    """Points near these but off the boundary, where the gradient is zero whether or not the optimum lies there."""
    thetas, betas = np.hsplit(points, [len(structure.identity)])
    return np.hstack([_widened(structure, thetas, START_SD), betas, np.zeros((len(points), added_columns))])


def _inverse_hessian(
    laplace: Laplace, fixed: np.ndarray, successes: np.ndarray, points: np.ndarray, modes: np.ndarray
) -> np.ndarray:
    """A positive definite first guess for all sets, from the mean curvature of a few."""
    few, step = slice(16), 1e-3
    _, gradient, modes = laplace.evaluate(fixed, successes[:, few], points[few], modes[few], MODE_TOLERANCE)
    shifted = [
        laplace.evaluate(fixed, successes[:, few], points[few] + shift, modes, MODE_TOLERANCE)[1]
        for shift in step * np.eye(points.shape[1])
    ]
    hessian = (shifted - gradient).mean(axis=1) / step
    curvature, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return (axes / np.maximum(np.abs(curvature), 1)) @ axes.T


def _descend(
    laplace: Laplace, fixed: np.ndarray, successes: np.ndarray, points: np.ndarray, modes: np.ndarray, guess: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each set's lowest deviance, with its point and modes, by BFGS on all sets at once."""
    deviance, gradient, modes = laplace.evaluate(fixed, successes, points, modes, MODE_TOLERANCE)
    inverse, stride = np.tile(guess, (len(points), 1, 1)), np.ones(len(points))
    for _ in range(MAX_ITERATIONS):
        steps = -stride[:, None] * np.einsum("sij,sj->si", inverse, gradient)
        promised = -(steps * gradient).sum(axis=1)
        active = np.flatnonzero(promised > DEVIANCE_TOLERANCE)
        if not len(active):
            break
        shrink = 1 / np.maximum(np.abs(steps[active]).max(axis=1), 1)
        step = steps[active] * shrink[:, None]
        new_deviance, new_gradient, new_modes = laplace.evaluate(
            fixed, successes[:, active], points[active] + step, modes[active], MODE_TOLERANCE
        )
        lower = new_deviance < deviance[active] - 1e-4 * shrink * promised[active]
        stride[active] = np.where(lower, 1, stride[active] * shrink / 3)
        moved = active[lower]
        inverse[moved] = _updated(inverse[moved], step[lower], new_gradient[lower] - gradient[moved])
        points[moved] += step[lower]
        deviance[moved], gradient[moved], modes[moved] = new_deviance[lower], new_gradient[lower], new_modes[lower]
    return deviance, points, modes


def _updated(inverse: np.ndarray, step: np.ndarray, change: np.ndarray) -> np.ndarray:
    """The BFGS update of inverse Hessians. Where the deviance curves down, it is left out."""
    curvature = (step * change).sum(axis=1)
    scaled = step / np.where(curvature > 1e-12, curvature, np.inf)[:, None]
    projection = np.eye(step.shape[1]) - scaled[:, :, None] * change[:, None, :]
    return projection @ inverse @ projection.mT + scaled[:, :, None] * step[:, None, :]
