"""Linear support vector machines on many small sets of voxels.

The solver takes libsvm's steps (Fan, Chen & Lin 2005) and stops at its tolerance, in loops without branches, which
compile to vector instructions. Classification and regression are one problem in the trials' signed weights w:
minimise w'Kw / 2 - target'w + epsilon |w|, with sum(w) = 0 and low <= w <= high.
"""

from typing import Any

import numpy as np

from latentbold.imaging.space.compiled import compiled

TOLERANCE = 1e-3
MAX_STEPS = 10_000_000
_INDEX = 2**13 - 1
MAX_TRIALS = _INDEX + 1
_LOWEST = np.iinfo(np.int64).min
_compiled = compiled(error_model="numpy", nogil=True)


@_compiled
def _key(value: Any, index: int) -> int:
    """An integer that sorts as `value` does and ends in `index`. A maximum of integers vectorises; argmax does not."""
    bits: Any = np.float64(value).view(np.int64)
    return (bits ^ ((bits >> 63) & ~_LOWEST)) & ~_INDEX | index


@_compiled
def _costs(weight: float, low: float, high: float, epsilon: float) -> tuple[float, float]:
    """What to add to a trial's residual for the gain from raising its weight, and for the loss from lowering it."""
    up = -np.inf if weight >= high else epsilon if weight < 0 else -epsilon
    down = np.inf if weight <= low else -epsilon if weight > 0 else epsilon
    return up, down


@_compiled
def _solve(gram: np.ndarray, target: np.ndarray, low: np.ndarray, high: np.ndarray, epsilon: float) -> np.ndarray:
    """Every trial's decision value. One whose bounds are both zero is held out: it has no say in the solution."""
    count = len(target)
    weights, up, down, diagonal = np.zeros(count), np.empty(count), np.empty(count), np.empty(count)
    residuals = target.copy()
    for t in range(count):
        up[t], down[t] = _costs(0.0, low[t], high[t], epsilon)
        diagonal[t] = gram[t, t]
    i = j = 0
    step = top = bottom = 0.0
    for _ in range(MAX_STEPS):
        first, last = _LOWEST, _LOWEST
        for t in range(count):
            residual = residuals[t] - step * (np.float64(gram[i, t]) - gram[j, t])
            residuals[t] = residual
            first = max(first, _key(residual + up[t], t))
            last = max(last, _key(-residual - down[t], t))
        i, j = first & _INDEX, last & _INDEX
        top, bottom = residuals[i] + up[i], residuals[j] + down[j]
        if top - bottom < TOLERANCE:
            break
        best, own = _LOWEST, diagonal[i]
        for t in range(count):
            gap = top - residuals[t] - down[t]
            best = max(best, _key(gap * abs(gap) / (abs(own + diagonal[t] - 2.0 * gram[i, t]) + 1e-12), t))
        j = best & _INDEX
        ceiling, floor = 0.0 if weights[i] < 0 else high[i], 0.0 if weights[j] > 0 else low[j]
        above, below = ceiling - weights[i], weights[j] - floor
        step = min((top - residuals[j] - down[j]) / (abs(own + diagonal[j] - 2.0 * gram[i, j]) + 1e-12), above, below)
        weights[i] = ceiling if step == above else weights[i] + step
        weights[j] = floor if step == below else weights[j] - step
        up[i], down[i] = _costs(weights[i], low[i], high[i], epsilon)
        up[j], down[j] = _costs(weights[j], low[j], high[j], epsilon)
    total, free = 0.0, 0
    for t in range(count):
        if up[t] == down[t] and weights[t] != 0:
            total, free = total + residuals[t] + up[t], free + 1
    intercept = total / free if free else (top + bottom) / 2
    for t in range(count):
        residuals[t] = target[t] - residuals[t] + intercept
    return residuals


@_compiled
def decision_values(
    features: np.ndarray, members: np.ndarray, targets: np.ndarray, lows: np.ndarray, highs: np.ndarray, epsilon: float
) -> np.ndarray:
    """Sets by folds by trials. `features` is voxels by trials; a row of `members` lists a set's voxels, or -1."""
    count = features.shape[1]
    values = np.empty((len(members), len(targets), count))
    chosen, gram = np.empty((members.shape[1], count), np.float32), np.empty((count, count), np.float32)
    for row in range(len(members)):
        size = 0
        for voxel in members[row]:
            if voxel >= 0:
                source, copy = features[voxel], chosen[size]
                for t in range(count):
                    copy[t] = source[t]
                size += 1
        np.dot(chosen[:size].T, chosen[:size], gram)
        for fold in range(len(targets)):
            found = _solve(gram, targets[fold], lows[fold], highs[fold], epsilon)
            for t in range(count):
                values[row, fold, t] = found[t]
    return values
