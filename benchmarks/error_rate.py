"""The family-wise error of the group test, over studies in which there is nothing to find."""

import sys
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from _common import shared
from tqdm import trange

from latentbold.imaging.inference.maps import Maps, read_maps
from latentbold.imaging.inference.settings import Inference

STUDIES = 1000
# The test is valid with any number of flips; with 100, a level of exactly 5% can be reached.
INFERENCE = Inference(permutations=100)
PEOPLE = 27
HARD_LIMIT = 0.075
COMPLETE = [(maps, test, False) for maps in ("simulated", "ott2022") for test in ("hard", "mean", "covariate")]
INCOMPLETE = [*(("simulated", test, True) for test in ("hard", "mean", "covariate")), ("ott2022", "mean", True)]


def _shift_in_eta() -> np.ndarray:
    estimates = pd.read_csv(shared("reference/feng2023/published_estimates.csv"))
    return (estimates["omega_a"] - estimates["omega_i"]).to_numpy()


def _sources() -> dict[str, Callable]:
    """Ways to draw null maps."""
    from latentbold.imaging.space.smoothing import smoother
    from latentbold.simulate.bold_anatomy import template

    real = read_maps([[path] for path in sorted(shared("data/ott2022").glob("sub-*"))], min_coverage=1)
    residuals = real.data - real.data.mean(axis=0)
    _, mask, grid = template(4)
    smooth = smoother(grid, 10)

    def simulated(rng: np.random.Generator, test: str) -> Maps:
        noise = rng.standard_normal((PEOPLE, *grid.shape[::-1]), np.float32)
        return Maps(np.array([smooth(volume.T)[mask] for volume in noise], float), mask, grid)

    def ott2022(rng: np.random.Generator, test: str) -> Maps:
        if test == "covariate":  # the real maps as they are, mean effect and all
            return real
        return Maps(rng.permutation(residuals) * rng.choice([-1, 1], (PEOPLE, 1)), real.mask, real.grid)

    return {"simulated": simulated, "ott2022": ott2022}


def _with_dropout(maps: Maps, rng: np.random.Generator) -> Maps:
    """A fifth of the people each lack a third of the brain, on a side of their own towards the front and below."""
    data, places = maps.data.copy(), maps.grid.millimetres(np.argwhere(maps.mask))
    for person in rng.choice(PEOPLE, PEOPLE // 5, replace=False):
        depth = places @ rng.normal([0, 1, -1], 0.5)
        data[person, depth > np.quantile(depth, 2 / 3)] = np.nan
    return replace(maps, data=data)


def _rejections(draw: Callable, test: str, dropout: bool, rng: np.random.Generator) -> np.ndarray:
    """Whether one null study has a significant cluster, and a significant peak, by each method."""
    from latentbold.imaging.inference.covariates import group_design
    from latentbold.imaging.inference.group import group_test

    maps, covariates = draw(rng, test), pd.DataFrame(index=range(PEOPLE))
    if test != "mean":
        covariates["x"] = rng.standard_normal(PEOPLE) if test == "covariate" else _shift_in_eta()
    if test == "hard":
        # The noise's SD grows in step with the covariate, from 1 at its lowest to 4 at its highest.
        shift = covariates["x"].to_numpy()
        maps.data[:] *= 1 + 3 * (shift[:, None] - shift.min()) / np.ptp(shift)
    if dropout:
        maps = _with_dropout(maps, rng)
    clusters = group_test(maps, group_design(covariates, "mean" if test == "mean" else "x"), INFERENCE, rng).clusters
    columns = [f"{level}p_fwe_{method}" for level in ("", "peak_") for method in ("permutation", "random_field")]
    return (clusters[columns] <= INFERENCE.alpha).any().to_numpy()


def error_rate() -> None:
    """Family-wise error over 1000 null studies per case, both directions counted."""
    from scipy.stats import binom

    low, high = np.array(binom.interval(0.99, STUDIES, INFERENCE.alpha)) / STUDIES
    print(
        f"{STUDIES} or more studies of {PEOPLE} people a row. Limits: {low:.1%} to {high:.1%}; hard {HARD_LIMIT:.1%}."
    )
    print(f"{'':32}{'cluster FWE':>28}{'peak FWE':>28}")
    print(f"{'maps':10}{'test':10}{'coverage':12}" + f"{'permutation':>14}{'random field':>14}" * 2)
    rates, failed, sources = [], False, _sources()
    for row, (source, test, dropout) in enumerate(COMPLETE + INCOMPLETE):
        rng = np.random.default_rng([2023, row])
        # This row's rate lies so near the lower limit that 1000 studies cannot tell on which side.
        count = 4 * STUDIES if dropout and test == "covariate" else STUDIES
        studies = trange(count, leave=False, disable=None)
        rate = np.mean([_rejections(sources[source], test, dropout, rng) for _ in studies], axis=0)
        coverage = "dropout" if dropout else "complete"
        print(f"{source:10}{test:10}{coverage:12}" + "".join(f"{x:14.1%}" for x in rate), flush=True)
        failed |= rate[0] >= HARD_LIMIT if test == "hard" else not low <= rate[0] <= high
        rates.append(rate[0])
    print("The ratio is the default's highest error rate over the nominal 5%.")
    print(f"ratio {max(rates) / INFERENCE.alpha:.2f}")
    sys.exit(int(failed))


CASES = {"error-rate": error_rate}
