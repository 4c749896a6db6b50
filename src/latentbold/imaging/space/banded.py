"""Products with band matrices, as a few dense blocks that BLAS runs at full speed."""

import numpy as np


class Banded:
    """A square matrix that is zero away from its diagonal. A product costs time linear in its length."""

    def __init__(self, matrix: np.ndarray, rows_at_once: int = 16) -> None:
        self._blocks = []
        for start in range(0, len(matrix), rows_at_once):
            rows = slice(start, start + rows_at_once)
            used = np.flatnonzero(matrix[rows].any(axis=0))
            columns = slice(used[0], used[-1] + 1)
            self._blocks.append((rows, columns, matrix[rows, columns].copy()))

    def __matmul__(self, values: np.ndarray) -> np.ndarray:
        product = np.empty_like(values)
        for rows, columns, block in self._blocks:
            np.matmul(block, values[..., columns, :], out=product[..., rows, :])
        return product
