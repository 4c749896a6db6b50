"""Our scoring against ArviZ's."""

from functools import partial

import numpy as np
from _common import cpu_seconds

SEED = 1


def psis() -> None:
    """The terms of LOO and WAIC for 20 million log-likelihoods, against ArviZ's smoothing."""
    from arviz_stats.base import array_stats
    from scipy.special import log_expit, logsumexp

    from latentbold.models.checks.psis import criteria

    def by_arviz(log_lik: np.ndarray) -> dict[str, np.ndarray]:
        values = log_lik.T.copy()
        log_weights, _ = array_stats.psislw(values)
        lppd = logsumexp(values, axis=1) - np.log(len(log_lik))
        return {"elpd_loo": logsumexp(values + log_weights, axis=1), "elpd_waic": lppd - values.var(axis=1, ddof=1)}

    rng = np.random.default_rng(SEED)
    for draws, choices in ((4000, 5000), (1000, 20_000)):
        log_lik = log_expit(rng.normal(1, 1.5, choices) + rng.normal(0, 0.5, (draws, choices)))
        ours, our_seconds = cpu_seconds(partial(criteria, log_lik))
        theirs, their_seconds = cpu_seconds(partial(by_arviz, log_lik))
        print(f"{draws} draws of {choices} choices: ratio {their_seconds / our_seconds:.1f}")
        for name, terms, seconds in (("latentbold", ours, our_seconds), ("ArviZ", theirs, their_seconds)):
            print(f"  {name}: LOOIC {-2 * terms['elpd_loo'].sum():.2f} in {seconds:.2f} CPU s")


CASES = {"psis": psis}
