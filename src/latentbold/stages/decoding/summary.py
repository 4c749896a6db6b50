"""Decoding across participants: score maps made ready for the group test, and the tests of regions' scores."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd
from nibabel import Nifti1Image
from scipy import special

from latentbold.imaging.inference.least_squares import LeastSquares
from latentbold.imaging.space.images import as_image, description_of, read_volume
from latentbold.imaging.space.in_memory import Source
from latentbold.imaging.space.smoothing import smoother
from latentbold.stages.decoding.results import TESTS


def smoothed_scores(source: Source, fwhm: float) -> Nifti1Image:
    """A map that is NaN outside the brain, smoothed among its own voxels so that its edge does not fade."""
    scores, grid = read_volume(source)
    smooth, known = smoother(grid, fwhm), np.isfinite(scores)
    total, weight = smooth(np.where(known, scores, np.float32(0))), smooth(known.astype(np.float32))
    return as_image(
        np.divide(total, weight, out=np.full_like(total, np.nan), where=known), grid, description_of(source)
    )


def region_tests(scores: pd.DataFrame, circular: Collection[str]) -> pd.DataFrame:
    """Per region, two-sided t tests of each level against chance and of each pair of levels. None if it is circular."""
    rows = []
    for region, own in scores.groupby("region", sort=False):
        levels = {
            key: part.set_index("subject")["score"].astype(float) for key, part in own.groupby("level", sort=False)
        }
        differences = {f"{b} minus {a}": levels[b] - levels[a] for a, b in combinations(levels, 2)}
        for level, values in (levels | differences).items():
            known = values.dropna()
            row = {"region": region, "level": level, "n": len(known), "score": known.mean(), "se": known.sem()}
            if known.nunique() > 1 and region not in circular:
                fit = LeastSquares.of(np.ones((len(known), 1)), known.to_numpy()[:, None])
                row |= {"t": fit.t[0], "df": fit.df, "p": 2 * special.stdtr(fit.df, -abs(fit.t[0]))}
            rows.append(row | {"circular": region in circular})
    return pd.DataFrame(rows, columns=TESTS.columns)
