"""Reward schedules: each option's chance of the best outcome, trial by trial."""

import numpy as np
import pandas as pd

from latentbold.core.errors import InputError
from latentbold.core.tables.columns import bad_cell, numbers
from latentbold.models.spec.bound_model import BoundModel
from latentbold.models.spec.settings import Schedule


def draw_schedule(schedule: Schedule, n_sequences: int, n_trials: int, rng: np.random.Generator) -> np.ndarray:
    """Chances by sequence, trial and option. A reversal hands each option's chance on to the next option."""
    if isinstance(schedule.probabilities[0], str):
        raise InputError("this schedule must give its probabilities as numbers, since there are no trials to read.")
    start = np.array(schedule.probabilities, float)
    chance = np.tile(start, (n_sequences, n_trials, 1))
    if schedule.drift:
        low, high = min(schedule.drift_range[0], *start), max(schedule.drift_range[1], *start)
        chance[:, 1:] += rng.normal(0, schedule.drift, chance[:, 1:].shape).cumsum(axis=1)
        # Folding a free walk into the range is the same as reflecting it at each step.
        chance = high - np.abs((chance - low) % (2 * (high - low)) - (high - low))
    if schedule.reverse_every:
        shape = n_sequences, n_trials // (schedule.reverse_every - schedule.jitter) + 1
        ends = (schedule.reverse_every + rng.integers(-schedule.jitter, schedule.jitter + 1, shape)).cumsum(axis=1)
        reversals = np.stack([np.searchsorted(own, np.arange(n_trials), side="right") for own in ends])
        chance = np.take_along_axis(chance, (np.arange(len(start)) - reversals[..., None]) % len(start), axis=2)
    return chance


def is_exact(schedule: Schedule) -> bool:
    """Whether this says what the participants met, and not only what kind of schedule it was."""
    return isinstance(schedule.probabilities[0], str) or not (schedule.jitter or schedule.drift)


def chances(bound_model: BoundModel, rng: np.random.Generator) -> np.ndarray | None:
    """By trial and option, for a learner that can follow its own choices; None for any other model."""
    schedule, trials = bound_model.candidate.task.schedule, bound_model.trials
    if not bound_model.card.states or bound_model.continuous:
        return None
    if bound_model.outcomes is None:
        return np.zeros(trials.offered.shape)
    if schedule is None:
        return None
    if len(schedule.probabilities) != len(bound_model.options):
        raise InputError(
            f"task.schedule has {len(schedule.probabilities)} probabilities for {len(bound_model.options)} options."
        )
    if isinstance(schedule.probabilities[0], str):
        return np.column_stack(
            [_column(bound_model.table, str(name), trials.answered) for name in schedule.probabilities]
        )
    drawn = draw_schedule(schedule, trials.sequence.max() + 1, trials.position.max() + 1, rng)
    return drawn[trials.sequence, trials.position]


def _column(table: pd.DataFrame, name: str, answered: np.ndarray) -> np.ndarray:
    values = numbers(table, name, "task.schedule")
    if (bad := answered & ~values.between(0, 1)).any():
        raise bad_cell(table, name, bad, "is no probability between 0 and 1.")
    return values.fillna(0).to_numpy()
