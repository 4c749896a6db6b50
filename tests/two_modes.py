"""Learners whose posterior has two modes, and their exact posterior means, from grids in plain NumPy."""

from functools import cache

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, log_expit, ndtr

PROBIT = np.linspace(-4.5, 4.5, 181)
ALPHA, TAU = ndtr(PROBIT), 10 * ndtr(PROBIT)
FAST, SLOW = (0.85, 2.0), (0.02, 9.0)
"""Rate and inverse temperature."""


def play(share_fast, n_trials, rng):
    """A drifting bandit, played by one who follows a fast learner in some trials and a slow one in the others."""
    chance = 0.5 + 0.3 * np.sin(np.arange(n_trials)[:, None] / [37, 59] + rng.uniform(0, 7, 2))
    rates, temperatures = np.array([FAST, SLOW]).T
    values, choices, outcomes = np.full((2, 2), 0.5), [], []
    for trial in range(n_trials):
        learner = int(rng.random() > share_fast)
        choice = int(rng.random() < expit(temperatures[learner] * (values[learner, 1] - values[learner, 0])))
        outcome = int(rng.random() < chance[trial, choice])
        values[:, choice] += rates * (outcome - values[:, choice])
        choices.append(choice)
        outcomes.append(outcome)
    return choices, outcomes


def likelihood(choices, outcomes):
    """Of Rescorla-Wagner, by alpha and tau, scaled to a maximum of 1."""
    values, log_lik = np.full((2, len(ALPHA)), 0.5), 0
    for choice, outcome in zip(choices, outcomes, strict=True):
        log_lik += log_expit(np.outer(values[choice] - values[1 - choice], TAU))
        values[choice] += ALPHA * (outcome - values[choice])
    return np.exp(log_lik - log_lik.max())


def has_two_modes(density):
    """Whether a tenth of the mass lies on each side of a valley that is a twentieth as high as either peak."""
    below = np.cumsum(density) / density.sum()
    lower_peak = np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1])
    return bool(((density < lower_peak / 20) & (below > 0.1) & (below < 0.9)).any())


@cache
def study(n_mixed=4, n_pure=6, n_trials=300):
    """The trials and each participant's likelihood. The first have two modes, and the others are fast or slow."""
    rng, prior, people = np.random.default_rng(0), stats.norm.pdf(PROBIT), []
    while len(people) < n_mixed + n_pure:
        is_mixed = len(people) < n_mixed
        played = play(0.5 if is_mixed else len(people) % 2, n_trials, rng)
        grid = likelihood(*played)
        if not is_mixed or has_two_modes(prior * (grid @ prior)):
            people.append((*played, grid))
    tables = [
        pd.DataFrame({"subject": f"s{number}", "trial": range(n_trials), "choice": choices, "outcome": outcomes})
        for number, (choices, outcomes, _) in enumerate(people)
    ]
    return pd.concat(tables, ignore_index=True), np.array([grid for *_, grid in people])


@cache
def exact_posteriors(pooling):
    """By participant, alpha and tau, under the default priors."""
    grids = study()[1]
    if pooling == "individual":
        joint = grids * np.outer(stats.norm.pdf(PROBIT), stats.norm.pdf(PROBIT))
        return joint / joint.sum(axis=(1, 2), keepdims=True)
    mu, sigma = (x.ravel() for x in np.meshgrid(np.arange(-3, 3.01, 0.15), np.arange(0.05, 4, 0.1)))
    populations = stats.norm.pdf(PROBIT, mu[:, None], sigma[:, None])
    hyperprior = stats.norm.pdf(mu) * stats.norm.pdf(sigma)
    # Each is by the population of alpha and that of tau.
    evidence = [populations @ grid @ populations.T + 1e-300 for grid in grids]
    log_weight = np.log(np.outer(hyperprior, hyperprior)) + sum(map(np.log, evidence))
    weight = np.exp(log_weight - log_weight.max())
    joint = grids * np.array([populations.T @ (weight / own) @ populations for own in evidence])
    return joint / joint.sum(axis=(1, 2), keepdims=True)


def exact_means(pooling):
    """By parameter and participant."""
    posteriors = exact_posteriors(pooling)
    return np.array([posteriors.sum(axis=2) @ ALPHA, posteriors.sum(axis=1) @ TAU])
