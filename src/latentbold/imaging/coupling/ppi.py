"""Generalised psychophysiological interactions (McLaren et al. 2012), with SPM12's seed series and deconvolution."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy import fft, linalg

from latentbold.imaging.glm.design import Decomposition, Design, convolved, hrf, neural_inputs
from latentbold.imaging.runs.timing import MICROTIME, Condition, Timing
from latentbold.imaging.space.banded import Banded

_LEAD = 128  # microtime bins before the first scan that the deconvolution covers
_NOISE_VARIANCE, _CONFOUND_VARIANCE = 1 / 4, 1e6


@lru_cache(maxsize=1)
def _convolved_cosines(timing: Timing) -> np.ndarray:
    """Scans by cosines: the BOLD response to each of the slowest cosines in microtime, at the start of each scan."""
    response, length = hrf(timing.dt), _LEAD + timing.scans * MICROTIME
    speeds, bins = np.pi * np.arange(timing.scans) / length, np.arange(_LEAD, length, MICROTIME)
    # Convolving a cosine only scales and shifts it. The first scans have seen only the start of the response.
    gains = np.cumsum(response[:, None] * np.exp(-1j * np.outer(np.arange(len(response)), speeds)), axis=0)
    seen = bins.clip(max=len(response) - 1)
    rows = np.abs(gains)[seen] * np.cos(np.outer(bins + 0.5, speeds) + np.angle(gains)[seen])
    return rows * np.sqrt(np.where(speeds, 2, 1) / length)


@dataclass(frozen=True, eq=False)
class SeedModel:
    """What one run's seeds share: the task model, its whitening, and a basis of its whitened confounds."""

    design: Design
    whitening: np.ndarray
    timing: Timing
    confounds: np.ndarray

    @classmethod
    def of(cls, design: Design, whitening: np.ndarray, timing: Timing) -> "SeedModel":
        confounds = Decomposition.of(design.nuisance, whitening).basis
        return cls(design, whitening, timing, np.hstack([confounds, design.drift]))

    def series(self, voxels: np.ndarray, summary: str) -> np.ndarray:
        """The `mean` or `eigenvariate` of scans by voxels, whitened and without confounds. Task effects stay in."""
        adjusted = self.whitening @ (voxels.mean(axis=1, keepdims=True) if summary == "mean" else voxels)
        adjusted -= self.confounds @ (self.confounds.T @ adjusted)
        left, sizes, right = np.linalg.svd(adjusted, full_matrices=False)
        return left[:, 0] * np.copysign(sizes[0], right[0].sum()) / np.sqrt(adjusted.shape[1])

    @cached_property
    def _ridge(self) -> tuple[np.ndarray, tuple]:
        """The deconvolution's regressors, and the Cholesky factor of its normal equations."""
        cosines, scans = _convolved_cosines(self.timing), self.timing.scans
        model = np.hstack([Banded(self.whitening) @ cosines, self.confounds])
        priors = np.repeat([scans / (cosines**2).sum(), _CONFOUND_VARIANCE], [scans, self.confounds.shape[1]])
        return model, linalg.cho_factor(model.T @ model + np.diag(_NOISE_VARIANCE / priors))

    def neural(self, series: np.ndarray) -> np.ndarray:
        """The centred neural signal behind a seed's series, in microtime from the first scan."""
        (model, factor), scans = self._ridge, self.timing.scans
        weights = linalg.cho_solve(factor, series @ model)
        neural = fft.idct(weights[:scans], n=_LEAD + scans * MICROTIME, norm="ortho")[_LEAD:]
        return neural - neural.mean()


def psychological_terms(
    conditions: Iterable[Condition], timing: Timing, *, orthogonalize: bool = False, center: bool = True
) -> pd.DataFrame:
    """Each event's boxcar and each modulator, in microtime from the first scan, unless it is zero throughout."""
    inputs = [neural_inputs(own, timing, orthogonalize=orthogonalize, center=center) for own in conditions]
    terms = pd.concat([pd.DataFrame(index=range(timing.bins)), *inputs], axis=1).iloc[timing.lead :]
    return terms.loc[:, terms.any()]


def interactions(neural: np.ndarray, terms: pd.DataFrame, timing: Timing, center: bool = True) -> pd.DataFrame:
    """A regressor for the product of the neural signal with each psychological term."""
    response, columns = hrf(timing.dt), {}
    for name, term in (terms - center * terms.mean()).items():
        bold = convolved(np.pad(neural * term.to_numpy(), (timing.lead, 0)), response, timing)
        columns[name] = bold - bold.mean()
    return pd.DataFrame(columns, index=range(timing.scans))
