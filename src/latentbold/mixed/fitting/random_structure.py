"""The random effects of all terms as one vector, and their covariances as one parameter vector."""

from collections.abc import Sequence

import numpy as np
from scipy import linalg, sparse

from latentbold.mixed.fitting.blocks import RandomBlock, choose_cluster, sizes, slots_within


def whitener(values: np.ndarray) -> np.ndarray:
    """The matrix that makes the columns orthogonal with unit mean square."""
    return np.linalg.inv(np.linalg.qr(values, mode="r")) * np.sqrt(len(values))


class RandomStructure:
    """Where each row's random effects sit, and how `theta` fills the factors L of their covariances L L'.

    Each term's columns are whitened, which leaves the model unchanged and the optimiser indifferent to units. L is a
    full square: a triangle has false minima and long flat valleys wherever an early variance is near zero.
    """

    def __init__(self, blocks: Sequence[RandomBlock]) -> None:
        self.cluster = choose_cluster(blocks)
        self.clusters, self.local, self.shared = sizes(blocks, self.cluster)
        self.whiteners = [whitener(block.values) for block in blocks]
        self.values = np.hstack([block.values @ w for block, w in zip(blocks, self.whiteners, strict=True)])
        self.rows, self.columns = np.nonzero(linalg.block_diag(*(np.ones_like(w) for w in self.whiteners)))
        self.identity = (self.rows == self.columns).astype(float)

        self.spans: list[tuple[bool, slice]] = []  # whether each term is local, and its place among such effects
        positions, cells, free, first = [], [], {True: 0, False: self.local}, 0
        for block in blocks:
            slots = slots_within(block.groups, self.cluster)
            is_local, width = slots is not None, block.values.shape[1]
            copies = block.groups if slots is None else slots
            starts = free[is_local] + width * np.arange(copies.max() + 1)
            positions.append(starts[copies, None] + np.arange(width))
            for entry, (row, column) in enumerate(np.ndindex(width, width), start=first):
                cells.append(np.stack([starts + row, starts + column, np.full_like(starts, entry)]))
            first += width**2
            free[is_local] = starts[-1] + width
            offset = 0 if is_local else self.local
            self.spans.append((is_local, slice(starts[0] - offset, free[is_local] - offset)))
        self._cells = np.hstack(cells)
        # `position` counts within one cluster's local effects and then the shared ones; `index` counts all effects.
        self.position = np.hstack(positions)
        self.is_local = self.position[0] < self.local
        self.index = self.position + self.local * np.where(self.is_local, self.cluster[:, None], self.clusters - 1)
        self.size = self.clusters * self.local + self.shared

    def factor(self, theta: np.ndarray) -> np.ndarray:
        """The terms' factors along one diagonal, to multiply `values` by."""
        factor = np.zeros((self.values.shape[1],) * 2)
        factor[self.rows, self.columns] = theta
        return factor

    def term_factors(self, thetas: np.ndarray) -> list[np.ndarray]:
        """Each term's factor for several rows of theta: rows x effects x effects."""
        widths = [len(w) for w in self.whiteners]
        terms = np.hsplit(thetas, np.cumsum(np.square(widths))[:-1])
        return [term.reshape(-1, width, width) for term, width in zip(terms, widths, strict=True)]

    def expand(self, theta: np.ndarray) -> np.ndarray:
        """The factor of one cluster's local effects and all shared effects."""
        factor = np.zeros((self.local + self.shared,) * 2)
        factor[self._cells[0], self._cells[1]] = theta[self._cells[2]]
        return factor

    def contract(self, gradient: np.ndarray) -> np.ndarray:
        """Carry a gradient with respect to `expand(theta)` back to theta."""
        return np.bincount(self._cells[2], gradient[self._cells[0], self._cells[1]])

    def covariances(self, theta: np.ndarray) -> list[np.ndarray]:
        """Each term's covariance in the units of its own columns, relative to the residual variance."""
        factor = linalg.block_diag(*self.whiteners) @ self.factor(theta)
        terms = np.split(factor, np.cumsum([len(w) for w in self.whiteners])[:-1])
        return [term @ term.T for term in terms]

    def is_singular(self, theta: np.ndarray) -> bool:
        return bool(linalg.svdvals(self.factor(theta))[-1] < 1e-3)

    def matrix(self, values: np.ndarray, compact: bool = False) -> sparse.csr_array:
        """Rows x all effects; or, if compact, with every cluster's local effects in the same columns."""
        index, width = (self.position, self.local + self.shared) if compact else (self.index, self.size)
        starts = np.arange(0, values.size + 1, values.shape[1])
        return sparse.csr_array((values.ravel(), index.ravel(), starts), shape=(len(values), width))

    def split(self, stacked: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An array with a row per effect, as (clusters x local x columns) and (shared x columns)."""
        end = self.clusters * self.local
        return stacked[:end].reshape(self.clusters, self.local, -1), stacked[end:]

    def cross_products(self) -> np.ndarray:
        """The cross-products of the effects' columns, as all effects x compact effects."""
        values = self.values
        # Summing per cluster against a dense matrix is several times faster when no effect has a second position.
        if self.local + self.shared == values.shape[1]:
            return self.matrix(values).T @ values
        return (self.matrix(values).T @ self.matrix(values, compact=True)).toarray()
