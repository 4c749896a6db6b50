"""Exact cross-validation over participants: refit without some, and predict each of them as a new person."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import logsumexp

from latentbold.models.engine.evaluate import unit_log_likelihood
from latentbold.models.sampling.criteria import fastest
from latentbold.models.sampling.draws import Draws, flat
from latentbold.models.sampling.fit import fit
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.settings import Sampler

PROPOSALS, POPULATIONS = 6000, 500
FROM_POPULATION = 0.2
"""The share of proposals that come from the population. It bounds the importance weights."""


def fold_of(n_subjects: int, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Each participant's fold, from 0."""
    return rng.permutation(n_subjects) % folds


def held_out(
    program: Path,
    bound_model: BoundModel,
    full: Draws,
    held: np.ndarray,
    sampler: Sampler,
    rng: np.random.Generator,
    threads: int = 1,
) -> pd.DataFrame:
    """The log predictive density of each `held` participant. The `full` fit only says where to look for their mass."""
    parameters, trials = bound_model.parameters, bound_model.trials
    refit = None
    if parameters.pooling != "individual":
        training = replace(bound_model, trials=trials[~np.isin(trials.subject, held)])
        refit = fit(program, training, fastest(sampler), rng, threads=threads)
    rows = []
    for subject in held:
        own = replace(bound_model, trials=trials[trials.subject == subject])
        log_weights = _log_weights(program, own, subject, full, refit.draws if refit else None, rng)
        log_weights -= own.trials.answered.sum() * np.log(bound_model.response_scale[1])
        total = logsumexp(log_weights)
        ess = np.exp(2 * total - logsumexp(2 * log_weights))
        rows.append(
            {"subject": parameters.subjects[subject], "elpd": total - np.log(len(log_weights)), "integration_ess": ess}
        )
    return pd.DataFrame(rows).assign(
        model=bound_model.candidate.name, converged=not refit or refit.diagnostics["converged"]
    )


def _log_weights(
    program: Path, own: BoundModel, subject: int, full: Draws, trained: Draws | None, rng: np.random.Generator
) -> np.ndarray:
    """Terms whose mean is the likelihood of one participant's trials, integrated over the parameters of a new one."""
    parameters = own.parameters
    unit, n_slots = parameters.unit_of[subject], len(parameters.slots)

    def log_likelihood(component: np.ndarray) -> np.ndarray:
        values = parameters.natural(parameters.basis @ component[..., None])
        # Every unit's positions point at the one participant, so theta holds nobody else.
        index = np.where(
            own.trials.index < parameters.n_free,
            own.trials.index // parameters.n_units,
            own.trials.index - parameters.n_free + n_slots,
        )
        alone = replace(parameters, subjects=[""], groups=[None], group_of=np.zeros(1, int))
        single = replace(
            own, parameters=alone, trials=replace(own.trials, index=index, subject=np.zeros_like(own.trials.subject))
        )
        return unit_log_likelihood(program, single, parameters.theta(values))[:, 0]

    if trained and not parameters.hierarchical:
        return log_likelihood(flat(trained.component)[..., unit])
    mean, sd = np.zeros((1, n_slots)), np.ones((1, n_slots))
    if trained:
        mean = flat(trained.mu, POPULATIONS)[..., parameters.group_of[subject]]
        sd = flat(trained.sigma, POPULATIONS)[:, parameters.scale_of]
    posterior = flat(full.component)[..., unit]
    near = stats.multivariate_t(posterior.mean(axis=0), np.cov(posterior.T), df=4, seed=rng)
    picks = rng.integers(len(mean), size=round(FROM_POPULATION * PROPOSALS))
    points = np.vstack([rng.normal(mean[picks], sd[picks]), near.rvs(PROPOSALS - len(picks)).reshape(-1, n_slots)])
    # The normal densities of every point under every population, as two matrix products.
    exponent = (
        points @ (mean / sd**2).T - points**2 @ (0.5 / sd**2).T - (0.5 * (mean / sd) ** 2 + np.log(sd)).sum(axis=1)
    )
    population = logsumexp(exponent, axis=1) - np.log(len(mean)) - n_slots / 2 * np.log(2 * np.pi)
    proposal = np.logaddexp(np.log(FROM_POPULATION) + population, np.log(1 - FROM_POPULATION) + near.logpdf(points))
    return np.nan_to_num(log_likelihood(points), nan=-np.inf, neginf=-np.inf) + population - proposal
