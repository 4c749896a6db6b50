"""How often a mixed model of few participants finds an effect that is not there."""

import time

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from latentbold.mixed.analysis import analyse
from latentbold.mixed.formula import parse_formula
from latentbold.mixed.model_data import build_model_data

STUDIES, TRIALS, ALPHA = 1000, 48, 0.05
FORMULA = "y ~ condition * group + (1 + condition | subject)"
ADDITIVE = FORMULA.replace("*", "+")


def null_study(people: int, logistic: bool, rng: np.random.Generator) -> pd.DataFrame:
    """People differ in their mean and in their effect of the condition. Neither predictor has a mean effect."""
    subject = np.repeat(np.arange(people), TRIALS)
    is_second = rng.random(len(subject)) < 0.5
    mean, effect = rng.normal(0, 0.8, (2, people))
    latent = 0.4 + mean[subject] + effect[subject] * (is_second - 0.5) + rng.logistic(size=len(subject))
    labels = {"condition": np.where(is_second, "b", "a"), "group": np.where(subject % 2, "old", "young")}
    return pd.DataFrame({"subject": subject, **labels, "y": (latent > 0).astype(int) if logistic else latent})


def rates(formula: str, people: int, logistic: bool) -> float:
    """Print each term's rate of false positives; return the highest of the deciding test."""
    rng, start, found = np.random.default_rng([people, logistic]), time.process_time(), []
    for _ in range(STUDIES):
        tables = analyse(build_model_data(parse_formula(formula), null_study(people, logistic, rng)), rng=rng)
        tests, estimates = tables["tests"], tables["estimates"][1:]
        found.append([tests["significant"], tests["p_chisq"] < ALPHA, estimates["p_wald"] < ALPHA])
    deciding, chisq, interval = (" ".join(f"{rate:.3f}" for rate in own) for own in np.mean(found, axis=0))
    seconds = (time.process_time() - start) / STUDIES
    family = "logistic" if logistic else "linear"
    print(f"{family:9}{people:3}  {deciding:19}{chisq:19}{interval:19}{seconds:.2f} s a study", flush=True)
    return np.mean(found, axis=0)[0].max()


def error_rate() -> None:
    """False positives of mixed models on 8 and 16 participants; the highest rate."""
    error = np.sqrt(ALPHA * (1 - ALPHA) / STUDIES)
    print(f"{FORMULA}; {STUDIES} studies a row, standard error {error:.3f}. A rate per term.")
    print(f"{'people':>12}  {'deciding test':19}{'chi-square':19}interval")
    with threadpool_limits(1):
        highest = max(rates(FORMULA, people, logistic) for people in (8, 16) for logistic in (False, True))
        print(f"{ADDITIVE}, about which the report cautions:")
        for people in (8, 16):
            rates(ADDITIVE, people, logistic=False)
    print(f"error rate {highest:.3f}")


CASES = {"mixed_error_rate": error_rate}
