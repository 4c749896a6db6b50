"""Posterior predictive checks by participant, by trial and overall."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse, stats

from latentbold.models.engine.evaluate import simulate
from latentbold.models.sampling.criteria import MISSES_P, OVERALL_P
from latentbold.models.sampling.draws import Draws
from latentbold.models.sampling.estimates import HDI, describe
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.schedule import chances, is_exact


def measure(bound_model: BoundModel, chance: np.ndarray | None) -> tuple[str, np.ndarray | None]:
    """What is averaged: its name, and with choices each option's score in each trial."""
    trials, task = bound_model.trials, bound_model.candidate.task
    if bound_model.continuous:
        return f"mean {task.response}", None
    if chance is not None and bound_model.outcomes and task.schedule and is_exact(task.schedule):
        offered = np.where(trials.offered, chance, -1)
        return "rate of choosing the best option", offered == offered.max(axis=1, keepdims=True)
    positions = np.arange(len(bound_model.options))
    if not bound_model.card.states and (trials.amounts != positions).any():
        return "mean choice", trials.amounts
    target = 1 if len(positions) == 2 else np.bincount(trials.choice[trials.answered]).argmax()
    return f"rate of choosing {bound_model.options[target]}", np.broadcast_to(positions == target, trials.offered.shape)


def validate(
    program: Path,
    bound_model: BoundModel,
    draws: Draws,
    replicates: int,
    rng: np.random.Generator,
    obstacle: str | None = None,
) -> dict[str, pd.DataFrame]:
    """The tables `summary` and `points`. A learner is checked one step ahead and, if it can be, by full replay.

    With an `obstacle` to running the model on its own responses, any model is checked only one step ahead.
    """
    chance, theta = chances(bound_model, rng), draws.theta(replicates)
    schemes: dict[str, np.ndarray | None] = {"one_step" if bound_model.card.states or obstacle else "static": None}
    if chance is not None and not obstacle:
        schemes["replay"] = chance
    name, scores = measure(bound_model, chance)
    summaries, points = [], []
    for scheme, given in schemes.items():
        summary, table = _check(program, bound_model, theta, scores, given, rng)
        summaries.append(
            summary.assign(scheme=scheme, measure=name, replicates=len(theta), model=bound_model.candidate.name)
        )
        points.append(table.assign(scheme=scheme))
    return {"summary": pd.concat(summaries).assign(not_replayed=obstacle), "points": pd.concat(points)}


def _check(
    program: Path,
    bound_model: BoundModel,
    theta: np.ndarray,
    scores: np.ndarray | None,
    chance: np.ndarray | None,
    rng: np.random.Generator,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    trials, answered = bound_model.trials, np.flatnonzero(bound_model.trials.answered)
    observed = trials.response if scores is None else scores[np.arange(len(trials)), trials.choice].astype(float)
    levels = {"subject": trials.subject, "trial": trials.position, "overall": np.zeros(len(trials), int)}
    averagers = {level: _averager(labels, answered) for level, labels in levels.items()}
    replicated = {level: np.zeros((len(theta), len(labels))) for level, (labels, _) in averagers.items()}
    expected = np.zeros(len(trials))
    for rows, drawn in simulate(program, bound_model, theta, rng, chance):
        values = drawn["response"] if scores is None else scores[rows, drawn["choice"]].astype(float)
        expected[rows] = values.mean(axis=0)
        for level, (_, averager) in averagers.items():
            replicated[level] += values @ averager[rows]

    summary, points = [], []
    for level, (labels, averager) in averagers.items():
        seen, made = observed[answered] @ averager[answered], replicated[level]
        names = np.array(bound_model.parameters.subjects)[labels] if level == "subject" else labels + 1
        table = pd.DataFrame({"level": level, "label": names, "observed": seen, **describe(made)})
        misses = int(((seen < table["hdi_low"] - 1e-9) | (seen > table["hdi_high"] + 1e-9)).sum())
        row = {
            "level": level,
            "r": _r(seen, table["mean"]),
            "msd": np.mean((seen - table["mean"]) ** 2),
            "bayes_p": np.nan,
        }
        if level == "overall":
            # Ties count half, or a response that never varies would fail a model that predicts just that.
            below, tied = np.mean(made < seen - 1e-9), np.mean(np.abs(made - seen) <= 1e-9)
            bayes_p = below + tied / 2
            row["bayes_p"] = bayes_p
            passed = OVERALL_P <= bayes_p <= 1 - OVERALL_P
            points.append(pd.DataFrame({"level": "replicate", "mean": made[:, 0]}))
        else:
            passed = stats.binom.sf(misses - 1, len(seen), 1 - HDI) >= MISSES_P
        single = _r(observed[answered], expected[answered]) if level == "trial" else np.nan
        extra = {"observed": seen.mean(), "predicted": made.mean(), "points": len(seen), "outside": misses}
        summary.append(row | extra | {"r_single_trials": single, "passed": bool(passed)})
        points.append(table)
    return pd.DataFrame(summary), pd.concat(points)


def _averager(labels: np.ndarray, answered: np.ndarray) -> tuple[np.ndarray, sparse.csr_array]:
    """The labels that occur, and the matrix of trials by labels that takes their means."""
    present, place, counts = np.unique(labels[answered], return_inverse=True, return_counts=True)
    return present, sparse.csr_array((1 / counts[place], (answered, place)), shape=(len(labels), len(present)))


def _r(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if len(x) > 2 and np.ptp(x) > 0 and np.ptp(y) > 0 else np.nan
