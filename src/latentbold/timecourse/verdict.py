"""Test the effects across participants, and say whether the signal is a prediction error."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from latentbold.imaging.inference.permutation import sign_flips
from latentbold.timecourse.effects import Effects, lag_effects
from latentbold.timecourse.run import Run

SHIFTS = np.arange(-2, 2.1, 0.5)  # seconds by which the window is moved
WIDTHS = (0.5, 1.0, 1.5)  # and factors by which it is stretched
SHARE_OF_FULL_EFFECT = 0.5


def _p_positive(values: np.ndarray, flips: np.ndarray) -> float:
    sums = flips @ values
    return float(np.mean(sums >= sums[0] - 1e-12))


def _window_mean(effects: Effects, start: float, end: float) -> np.ndarray:
    """Participants x (observed, expected): the mean of the lags inside the window, or the lag nearest to it."""
    distance = np.abs(effects.lags - (start + end) / 2)
    return effects.betas[..., distance <= max((end - start) / 2, distance.min()) + 1e-9].mean(axis=-1)


def _judge(betas: np.ndarray, sd_ratio: np.ndarray, bound: float | None, alpha: float, flips: np.ndarray) -> dict:
    observed, expected = betas.T
    # A pure prediction error weighs both alike in their own units, which fixes the standardised effect to expect.
    full = observed * sd_ratio
    margin = SHARE_OF_FULL_EFFECT * full if bound is None else np.full(len(betas), bound)
    p_observed, p_expected = _p_positive(observed, flips), _p_positive(-expected, flips)
    p_equivalence = max(_p_positive(margin + expected, flips), _p_positive(margin - expected, flips))
    if p_observed < alpha and p_expected < alpha:
        verdict = "prediction error"
    elif p_observed < alpha and p_equivalence < alpha:
        verdict = "outcome only"
    else:
        verdict = "inconclusive"
    se = betas.std(axis=0, ddof=1) / np.sqrt(len(betas))
    return {
        "verdict": verdict,
        "observed": observed.mean(),
        "observed_se": se[0],
        "p_observed": p_observed,
        "expected": expected.mean(),
        "expected_se": se[1],
        "p_expected": p_expected,
        "expected_if_pure": -full.mean(),
        "bound": margin.mean(),
        "p_equivalence": p_equivalence,
    }


def _course(effects: Effects) -> pd.DataFrame:
    n = len(effects.betas)
    mean, se = effects.betas.mean(axis=0).ravel(), effects.betas.std(axis=0, ddof=1).ravel() / np.sqrt(n)
    margin = special.stdtrit(n - 1, 0.975) * se
    index = pd.MultiIndex.from_product([["observed", "expected"], effects.lags], names=["regressor", "lag"])
    columns = {"mean": mean, "se": se, "ci_low": mean - margin, "ci_high": mean + margin}
    return pd.DataFrame(columns, index=index).reset_index()


def untested(reason: str) -> dict[str, pd.DataFrame]:
    """The tables of a test that has no series to work on."""
    verdict = pd.DataFrame([{"verdict": "not tested", "not_tested": reason}])
    return {"verdict": verdict} | {name: pd.DataFrame() for name in ("windows", "course", "subjects", "trials")}


def time_course_test(
    runs: Sequence[Run],
    rng: np.random.Generator,
    window: tuple[float, float] = (3.0, 7.0),
    bound: float | None = None,
    alpha: float = 0.05,
    permutations: int = 5000,
    everyone: Sequence[str] = (),
) -> dict[str, pd.DataFrame]:
    """The tables `verdict`, `windows`, `course`, `subjects` and `trials`.

    `bound` is the standardised effect of the expected value that counts as negligible. By default it is half of what
    a pure prediction error would give, so that a weak prediction error is not mistaken for an outcome signal.
    Those of `everyone` who have no run are listed as left out.
    """
    centre, half = (window[0] + window[1]) / 2, (window[1] - window[0]) / 2
    others = [(centre + shift - half * width, centre + shift + half * width) for width in WIDTHS for shift in SHIFTS]
    effects = lag_effects(runs, max(end for _, end in others) + 2, everyone)
    included = effects.subjects[effects.subjects.left_out.isna()]
    flips = np.vstack([np.ones(len(included)), sign_flips(len(included), permutations, False, rng)])

    def judge(start: float, end: float) -> dict:
        betas = _window_mean(effects, start, end)
        return {"start": start, "end": end} | _judge(betas, included.sd_ratio.to_numpy(), bound, alpha, flips)

    collinearity = included[["r_observed_expected", "r_observed_error", "r_expected_error"]].mean().to_dict()
    own = pd.DataFrame(_window_mean(effects, *window), columns=["observed", "expected"], index=included.index)
    return {
        "verdict": pd.DataFrame([judge(*window) | {"n": len(included), "alpha": alpha} | collinearity]),
        "windows": pd.DataFrame([judge(start, end) for start, end in others if start >= 0]),
        "course": _course(effects),
        "subjects": effects.subjects.join(own),
        "trials": effects.trials,
    }
