"""The Laplace deviance of a logistic mixed model, as in lme4's glmer, and its exact gradient.

Many sets of outcomes are evaluated at once, each with its own parameters, which is what makes a bootstrap fast. Arrays
over rows are rows x sets; all others have the set on their first axis. Z holds the random effects' columns, W the
rows' weights, and L the factor that turns standard normal modes into effects.
"""

from itertools import product

import numpy as np
from scipy import sparse

from latentbold.mixed.fitting.random_structure import RandomStructure

MAX_STEPS = 100
MAX_LOG_ODDS = 300


class _Factor:
    """L for each set. It is block diagonal, so it is applied term by term, on an array's last axis."""

    def __init__(self, structure: RandomStructure, thetas: np.ndarray) -> None:
        self.structure, self._terms = structure, structure.term_factors(thetas)

    def _times(self, array: np.ndarray, local: bool, transposed: bool) -> np.ndarray:
        result = np.empty(array.shape)
        for (is_local, span), term in zip(self.structure.spans, self._terms, strict=True):
            if is_local == local:
                own = array[..., span]
                copies = own.reshape(len(term), -1, term.shape[-1])
                result[..., span] = (copies @ (term.mT if transposed else term)).reshape(own.shape)
        return result

    def left(self, block: np.ndarray, local: bool) -> np.ndarray:
        """L' times a block whose rows are local or shared effects."""
        return self._times(block.mT, local, False).mT

    def right(self, block: np.ndarray, local: bool) -> np.ndarray:
        """A block times L."""
        return self._times(block, local, False)

    def around(self, block: np.ndarray, local_rows: bool, local_columns: bool) -> np.ndarray:
        """L block L'."""
        return self._times(self._times(block.mT, local_rows, True).mT, local_columns, True)

    def apply(self, vectors: np.ndarray, transposed: bool = False) -> np.ndarray:
        """L, or L', times vectors over all effects."""
        local, shared = _split(self.structure, vectors)
        return _join(self._times(local, True, not transposed), self._times(shared, False, not transposed))

    def contract(self, left: np.ndarray, right: np.ndarray, local: bool) -> np.ndarray:
        """The gradient in theta, if that in the local or the shared part of L is left' right."""
        gradients = []
        for (is_local, span), term in zip(self.structure.spans, self._terms, strict=True):
            gradient = np.zeros_like(term)
            if is_local == local:
                first, second = (array[..., span].reshape(len(term), -1, term.shape[-1]) for array in (left, right))
                gradient = first.mT @ second
            gradients.append(gradient.reshape(len(term), -1))
        return np.hstack(gradients)

    def contract_vectors(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        (left_local, left_shared), (right_local, right_shared) = (
            _split(self.structure, left),
            _split(self.structure, right),
        )
        return self.contract(left_local, right_local, True) + self.contract(left_shared, right_shared, False)


def _split(structure: RandomStructure, vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Vectors over all effects, as (sets x clusters x local) and (sets x shared)."""
    end = structure.clusters * structure.local
    return vectors[:, :end].reshape(len(vectors), structure.clusters, structure.local), vectors[:, end:]


def _join(local: np.ndarray, shared: np.ndarray) -> np.ndarray:
    return np.hstack([local.reshape(len(local), -1), shared])


def _stacked(blocks: np.ndarray) -> np.ndarray:
    """The clusters' blocks, one below another."""
    sets, clusters, rows, columns = blocks.shape
    return blocks.reshape(sets, clusters * rows, columns)


class _Curvature:
    """H = I + L' Z' W Z L, the curvature in the modes, with the local blocks eliminated first."""

    def __init__(self, factor: _Factor, products: np.ndarray) -> None:
        """`products` is Z' W Z, as sets x all effects x compact effects."""
        self._factor, structure = factor, factor.structure
        q, end = structure.local, structure.clusters * structure.local
        by_cluster = products[:, :end].reshape(len(products), structure.clusters, q, -1)
        self._between = by_cluster[..., q:]
        # The halves L' Z' W Z are kept for the gradient.
        self._half_local = factor.left(by_cluster[..., :q], True)
        self._half_between = factor.left(self._between, True)
        self._half_shared = factor.left(products[:, end:, q:], False)

        self._blocks = factor.right(self._half_local, True) + np.eye(q)
        between = factor.right(self._half_between, False)
        self._local_inverse = np.linalg.inv(self._blocks)
        self._coupling = _stacked(self._local_inverse @ between)
        self._schur = factor.right(self._half_shared, False) + np.eye(structure.shared)
        self._schur -= _stacked(between).mT @ self._coupling

    def log_determinant(self) -> np.ndarray:
        return np.linalg.slogdet(self._blocks)[1].sum(axis=1) + np.linalg.slogdet(self._schur)[1]

    def solve(self, vectors: np.ndarray) -> np.ndarray:
        local, shared = _split(self._factor.structure, vectors)
        remainder = shared[..., None] - self._coupling.mT @ local.reshape(len(local), -1, 1)
        solved_shared = np.linalg.solve(self._schur, remainder)
        solved_local = np.einsum("scij,scj->sci", self._local_inverse, local)
        solved_local -= (self._coupling @ solved_shared).reshape(local.shape)
        return _join(solved_local, solved_shared[..., 0])

    def determinant_gradients(self) -> tuple[np.ndarray, np.ndarray]:
        """The log determinant's gradient in Z' W Z, laid out as `products`, and its gradient in theta."""
        factor = self._factor
        # The blocks of the inverse of H.
        shared = np.linalg.inv(self._schur)
        between = (-self._coupling @ shared).reshape(self._between.shape)
        local = self._local_inverse - between @ self._coupling.reshape(between.shape).mT

        by_theta = factor.contract(self._half_local, local, True) + factor.contract(self._half_shared, shared, False)
        by_theta += factor.contract(factor.left(self._between.mT, False), between.mT, True)
        by_theta += factor.contract(self._half_between, between, False)

        # The block between local and shared effects is stored once, and occurs twice.
        upper = np.concatenate([factor.around(local, True, True), 2 * factor.around(between, True, False)], axis=-1)
        unused = np.zeros((*shared.shape[:2], factor.structure.local))
        lower = np.concatenate([unused, factor.around(shared, False, False)], axis=-1)
        return np.concatenate([_stacked(upper), lower], axis=1), 2 * by_theta


def _pair_products(structure: RandomStructure) -> sparse.csr_array:
    """Each row's share in Z' W Z per unit of weight, as rows x (all effects x compact effects)."""
    compact, columns = structure.local + structure.shared, range(structure.values.shape[1])
    pairs = [(a, b) for a, b in product(columns, columns) if structure.is_local[a] or not structure.is_local[b]]
    first, second = np.transpose(pairs)
    products = structure.values[:, first] * structure.values[:, second]
    cells = structure.index[:, first] * compact + structure.position[:, second]
    starts = np.arange(0, products.size + 1, len(pairs))
    return sparse.csr_array((products.ravel(), cells.ravel(), starts), shape=(len(products), structure.size * compact))


class Laplace:
    def __init__(self, structure: RandomStructure, trials: np.ndarray) -> None:
        self.structure, self._trials = structure, trials
        self._random, self._pairs = structure.matrix(structure.values), _pair_products(structure)
        self._to_effects, self._to_products = self._random.T, self._pairs.T

    def log_odds(self, fixed: np.ndarray, points: np.ndarray, modes: np.ndarray) -> np.ndarray:
        """Rows x sets. A point holds theta and then the coefficients."""
        thetas, betas = np.hsplit(points, [len(self.structure.identity)])
        return fixed @ betas.T + self._random @ _Factor(self.structure, thetas).apply(modes).T

    def _misfit(self, eta: np.ndarray, successes: np.ndarray, modes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each set's penalised deviance, and each row's probability of failure."""
        bounded = np.clip(eta, -MAX_LOG_ODDS, MAX_LOG_ODDS)
        total = 1 + np.exp(bounded)
        deviance = 2 * (self._trials @ np.log(total) - np.einsum("rs,rs->s", successes, bounded))
        return deviance + (modes**2).sum(axis=1), 1 / total

    def evaluate(
        self, fixed: np.ndarray, successes: np.ndarray, points: np.ndarray, modes: np.ndarray, tolerance: float
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each set's deviance, gradient and conditional modes, which Newton's method finds from those given.

        The deviance is NaN where the modes do not settle.
        """
        structure, sets, trials = self.structure, len(points), self._trials[:, None]
        factor = _Factor(structure, points[:, : len(structure.identity)])
        failures = trials - successes
        eta = self.log_odds(fixed, points, modes)
        misfit, miss = self._misfit(eta, successes, modes)
        for _ in range(MAX_STEPS):
            expected_failures = trials * miss
            weights = expected_failures * (1 - miss)
            score = (self._to_effects @ (residual := expected_failures - failures)).T
            curvature = _Curvature(factor, (self._to_products @ weights).T.reshape(sets, structure.size, -1))
            step = curvature.solve(factor.apply(score, transposed=True) - modes)
            unsettled = np.abs(step).max(axis=1) > tolerance
            if not unsettled.any():
                break
            change = self._random @ factor.apply(step).T
            ceiling = misfit * (1 + 1e-12) + 1e-9
            while True:
                misfit, miss = self._misfit(new_eta := eta + change, successes, modes + step)
                if not (overshot := misfit > ceiling).any():
                    break
                step[overshot] /= 2
                change[:, overshot] /= 2
            modes, eta = modes + step, new_eta

        # The determinant depends on the parameters through the weights too, and so through the modes.
        by_products, by_theta = curvature.determinant_gradients()
        leverage = self._pairs @ by_products.reshape(sets, -1).T
        by_weights = leverage * weights * (2 * miss - 1)
        adjoint = curvature.solve(factor.apply((self._to_effects @ by_weights).T, transposed=True))
        by_eta = by_weights - weights * (self._random @ factor.apply(adjoint).T) - 2 * residual
        by_theta += factor.contract_vectors((self._to_effects @ by_eta).T, modes)
        by_theta += factor.contract_vectors(score, adjoint)
        deviance = np.where(unsettled, np.nan, misfit + curvature.log_determinant())
        return deviance, np.hstack([by_theta, by_eta.T @ fixed]), np.where(unsettled[:, None], 0, modes)
