"""One design fitted to many voxels, each on the participants who have it. NaN marks those who do not."""

from dataclasses import dataclass

import numpy as np
from scipy import special

MIN_DF = 2
"""So that any one participant can still be left out."""
_NEGLIGIBLE = 1e-9


def orthonormal(design: np.ndarray) -> tuple[np.ndarray, float]:
    """A basis whose first k columns span the design's first k, and the length of what the last column adds."""
    basis, triangle = np.linalg.qr(design)
    return basis * np.sign(np.diag(triangle)), abs(triangle[-1, -1])


def gram_matrices(basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`basis.T @ diag(w) @ basis` for each column `w` of `weights`."""
    people, terms = basis.shape
    products = (basis[:, :, None] * basis[:, None, :]).reshape(people, terms**2)
    return (weights.T @ products).reshape(-1, terms, terms)


def _gram_schmidt(gram: np.ndarray) -> np.ndarray:
    """Per voxel, rows that combine the basis into orthonormal columns. A column that adds nothing gets zeros."""
    rows = np.zeros_like(gram)
    for term in range(gram.shape[1]):
        overlaps = np.einsum("vij,vj->vi", rows, gram[:, term])
        row = -np.einsum("vi,vij->vj", overlaps, rows)
        row[:, term] = 1
        squared_length = gram[:, term, term] - (overlaps**2).sum(axis=1)
        adds = squared_length > _NEGLIGIBLE
        rows[adds, term] = row[adds] / np.sqrt(squared_length[adds, None])
    return rows


def _rests_on_one(basis: np.ndarray, to_own: np.ndarray, present: np.ndarray) -> np.ndarray:
    """Per voxel, whether the tested effect fits someone exactly, as it does the only member of a group."""
    alone = np.zeros(len(to_own), bool)
    for person, has in zip(basis, present, strict=True):
        shares = np.einsum("vij,j->vi", to_own, person) ** 2
        alone |= has & (shares.sum(axis=1) > 1 - _NEGLIGIBLE) & (shares[:, -1] > _NEGLIGIBLE)
    return alone


@dataclass(frozen=True, eq=False)
class Gaps:
    """The `voxels` that some participants lack. `present` is participants by those voxels.

    Among those present at the v-th, `basis @ to_own[v].T` is orthonormal, with the tested effect last. So one product
    with the shared basis serves every voxel, however many different sets of participants there are.
    """

    voxels: np.ndarray
    present: np.ndarray
    to_own: np.ndarray
    df: np.ndarray

    @classmethod
    def of(cls, basis: np.ndarray, data: np.ndarray) -> "Gaps":
        voxels = np.flatnonzero(np.isnan(data.sum(axis=0)))
        present = ~np.isnan(data[:, voxels])
        gram = gram_matrices(basis, present)
        to_own = _gram_schmidt(gram)
        if np.ptp(basis[:, -1]) < _NEGLIGIBLE:
            # Where a whole site is absent, the mean over all sites is unknown. Centring the covariates on those
            # present, by taking the constant first, tests the mean of the sites that are there.
            lost = to_own[:, -1, -1] == 0
            to_own[lost] = _gram_schmidt(gram[lost, ::-1, ::-1])[:, ::-1, ::-1]
        else:
            to_own[_rests_on_one(basis, to_own, present)] = 0
        df = present.sum(axis=0) - to_own.any(axis=2).sum(axis=1)
        to_own[df < MIN_DF] = 0
        return cls(voxels, present, to_own, df.clip(MIN_DF))

    @property
    def testable(self) -> np.ndarray:
        """Whether those present can estimate the tested effect and its error."""
        return self.to_own[:, -1, -1] != 0

    def filled(self, data: np.ndarray) -> np.ndarray:
        """These voxels' data, with zero for the absent."""
        return np.where(self.present, data[:, self.voxels], 0)


def equivalent_t(t: np.ndarray, df: np.ndarray, full_df: int) -> np.ndarray:
    """The t that has the same p with `full_df`, so that one threshold and one maximum suit all voxels."""
    fewer = np.flatnonzero(df != full_df)
    tail = special.stdtr(df[fewer], -np.abs(t[fewer])).clip(1e-100)
    equivalent = t.copy()
    equivalent[fewer] = -special.stdtrit(full_df, tail) * np.sign(t[fewer])
    return equivalent


@dataclass(frozen=True, eq=False)
class LeastSquares:
    """The fit of a design to each column of some data, for the design's last column.

    `df` is that of complete data, and `own_df` each column's. Where nothing can be tested, t is 0 and the effect NaN.
    """

    basis: np.ndarray
    effect: np.ndarray
    t: np.ndarray
    residuals: np.ndarray
    variance: np.ndarray
    df: int
    own_df: np.ndarray
    gaps: Gaps

    @classmethod
    def of(cls, design: np.ndarray, data: np.ndarray) -> "LeastSquares":
        basis, length = orthonormal(design)
        gaps, df = Gaps.of(basis, data), design.shape[0] - design.shape[1]
        own_df = np.full(data.shape[1], df)
        own_df[gaps.voxels] = gaps.df
        coordinates = basis.T @ data
        own = np.einsum("vij,jv->iv", gaps.to_own, basis.T @ gaps.filled(data))
        coordinates[:, gaps.voxels] = np.einsum("vij,iv->jv", gaps.to_own, own)
        residuals = basis @ coordinates
        np.subtract(data, residuals, out=residuals)
        squares = np.einsum("ij,ij->j", residuals, residuals)
        squares[gaps.voxels] = np.square(gaps.filled(residuals)).sum(axis=0)
        variance = (squares / own_df).clip(1e-300)
        tested = coordinates[-1]
        tested[gaps.voxels] = own[-1]
        effect = tested / length
        effect[gaps.voxels] *= np.where(gaps.testable, gaps.to_own[:, -1, -1], np.nan)
        return cls(basis, effect, tested / np.sqrt(variance), residuals, variance, df, own_df, gaps)

    @property
    def heights(self) -> np.ndarray:
        """t on the scale of complete data."""
        return equivalent_t(self.t, self.own_df, self.df)

    def t_without_each(self) -> np.ndarray:
        """Participants by columns: t with that participant left out, by the deletion formulas. NaN for the absent."""
        bases = np.repeat(self.basis[:, :, None], len(self.t), axis=2)
        bases[:, :, self.gaps.voxels] = np.einsum("vij,pj->piv", self.gaps.to_own, self.basis)
        tested, free = bases[:, -1], (1 - (bases**2).sum(axis=1)).clip(1e-12)
        variance = (self.variance * self.own_df - self.residuals**2 / free).clip(1e-300) / (self.own_df - 1)
        coordinate = self.t * np.sqrt(self.variance) - tested * self.residuals / free
        return coordinate / np.sqrt(variance * (1 + tested**2 / free))
