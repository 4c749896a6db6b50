"""Whether a model can be run on its own choices.

A simulation replaces the response and a learner's `outcome`, and leaves all other columns as they were recorded. If one
of those followed from the real choices, as a payoff or the previous choice does, the simulated study is wrong.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np
import pandas as pd
from scipy import special

from latentbold.core import expressions
from latentbold.core.errors import InputError
from latentbold.core.preparation.names import ORDER
from latentbold.core.tables.columns import column, find_column, fold, lookup
from latentbold.models.engine.history import distinct
from latentbold.models.spec.bound_model import BoundModel, Trials
from latentbold.models.spec.parameters import OPTION
from latentbold.models.spec.responses import response_column
from latentbold.models.spec.schedule import chances
from latentbold.models.spec.settings import Task

OF_THE_PAST = {"prev", "previous", "last", "lag", "lagged", "stay", "stayed", "repeated", "chosen", "unchosen"}
"""Words that mark a column's name."""
LAGS, MOST_LEVELS, MOST_TRIALS = 3, 20, 10_000
SLIGHT_SHARE, TELLING_SHARE, WHOLE_SHARE, CHANCE = 0.02, 0.1, 0.99, 1e-6
"""Shares of a column's variance that responses explain, and the p value below which such a share counts."""


class Use(Enum):
    """How a model reads a column."""

    BEFORE = auto()
    """To make the trial's response, so the participant knew it by then."""
    AFTER = auto()
    """Only to learn from."""
    LEVEL = auto()
    """As the factor of a parameter that only learning uses."""
    SCHEDULE = auto()


@dataclass(frozen=True)
class Input:
    """A column that a simulation would leave as it is, under the table's spelling."""

    name: str
    use: Use


def known_to_follow(task: Task, derived: Mapping[str, str]) -> dict[str, bool]:
    """What the config says of columns, by their folded names: `task.follows_choice`, and what `derived` implies."""
    declared = {fold(name): follows for name, follows in task.follows_choice.items()}
    responses = [task.response] if task.response else ["choice", "outcome"]
    known = {fold(name): True for name in responses} | declared
    for name, text in derived.items():
        if any(known.get(fold(source)) for source in expressions.names(text)):
            known.setdefault(fold(name), True)
    return known


def obstacle(bound_model: BoundModel, known: Mapping[str, bool], *, recorded: bool = True) -> str | None:
    """Why the model cannot be run on its own responses, in full sentences, or None if nothing speaks against it.

    Responses that were not `recorded` are placeholders, and say nothing about the other columns.
    """
    inputs = list(dict.fromkeys(_inputs(bound_model)))
    for given in inputs:
        if given.use != Use.BEFORE and Input(given.name, Use.BEFORE) in inputs:
            continue  # judged once, as something that the participant knew
        if known.get(fold(given.name)):
            return _explanation(bound_model, given, "follows from the responses")
        if fold(given.name) not in known and (reason := _suspicion(bound_model, given, recorded)):
            return _explanation(bound_model, given, f"may follow from the responses, since {reason}")
    if recorded and _feedback_follows_choice(bound_model):
        return (
            "Whether a trial has an outcome depends on the choice, and a simulation would keep the recorded blanks "
            "beside other choices. If a blank means that nothing was won, write 0."
        )
    return None


def require_simulable(bound_model: BoundModel, known: Mapping[str, bool], *, recorded: bool = True) -> None:
    """Refuse to simulate new studies from a model if they would be wrong."""
    name = bound_model.candidate.name
    if why := obstacle(bound_model, known, recorded=recorded):
        raise InputError(f"{name} cannot be simulated. {why}")
    if (
        chances(bound_model, np.random.default_rng(0)) is None
        and bound_model.card.states
        and not bound_model.continuous
    ):
        raise InputError(f"simulating {name} needs `task.schedule`: what each option pays, and when.")


def _explanation(bound_model: BoundModel, given: Input, verdict: str) -> str:
    parts = [
        f"The model reads the column '{given.name}', which {verdict}.",
        "A simulation would keep its recorded values beside other responses.",
    ]
    if given.use == Use.BEFORE:
        parts.append("If it holds anything of the same trial's response, the model's fit and LOOIC are also too good.")
    if fold(given.name) != fold(response_column(bound_model.candidate.task)):
        parts.append(
            f"If the responses have no bearing on it, write `task: {{follows_choice: {{{given.name}: false}}}}`."
        )
    return " ".join(parts)


def _feedback_follows_choice(bound_model: BoundModel) -> bool:
    trials = bound_model.trials[bound_model.trials.answered]
    if bound_model.continuous or bound_model.outcomes is None or trials.feedback.all():
        return False
    baseline = np.column_stack([np.ones(len(trials)), trials.offered])
    chosen = trials.choice[:, None] == np.arange(len(bound_model.options))
    return _explained(trials.feedback[:, None].astype(float), baseline, chosen) > TELLING_SHARE


def _inputs(bound_model: BoundModel) -> Iterator[Input]:
    card, task, table = bound_model.card, bound_model.candidate.task, bound_model.table
    before = card.needs(*card.initial_functions) + card.response_needs(bound_model.continuous)
    after = card.needs(*card.update_functions)
    for argument in card.columns:
        source = bound_model.sources[argument]
        is_simulated = argument == "outcome" and bound_model.outcomes is not None
        if source and argument in before + after and not is_simulated:
            yield Input(source, Use.BEFORE if argument in before else Use.AFTER)
    for parameter, factors in bound_model.candidate.model.by.items():
        for name in (name for name in factors if name != OPTION):
            yield Input(find_column(table, name), Use.BEFORE if parameter in before else Use.LEVEL)
    amounts = [label for label in bound_model.options if lookup(label, table.columns)]
    for name in (*amounts, *task.offered, *task.reset, *filter(None, [task.cue])):
        yield Input(find_column(table, name), Use.BEFORE)
    for chance in task.schedule.probabilities if task.schedule and bound_model.outcomes else ():
        if isinstance(chance, str):
            yield Input(find_column(table, chance), Use.SCHEDULE)


def _suspicion(bound_model: BoundModel, given: Input, recorded: bool) -> str | None:
    """What suggests that a column which the config says nothing about follows from the responses."""
    # A schedule that reverses by the clock is still predictable from choices, which improve until it does.
    if given.use == Use.SCHEDULE or _is_planned(bound_model, given.name):
        return None
    if given.use == Use.AFTER and not bound_model.continuous:
        return "the model uses it only after the choice, as it would a payoff"
    words = re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", given.name)
    if OF_THE_PAST & {word.lower() for word in words}:
        return "its name suggests so"
    return _predictability(bound_model, given) if recorded else None


def _is_planned(bound_model: BoundModel, name: str) -> bool:
    """Whether the column is fixed by the stretch of learning, or is the same for people who responded differently."""
    trials, table = bound_model.trials[bound_model.trials.answered], bound_model.table[bound_model.trials.answered]
    values = table[name]
    if values.groupby(trials.sequence).nunique(dropna=False).max() == 1:
        return True
    places = [table[key] for key in ORDER if key in table] or [trials.position]
    together = pd.DataFrame({"value": values, "response": trials.response}).groupby(places, observed=True)
    distinct = together.nunique(dropna=False)
    return bool(distinct["value"].max() == 1 and (distinct["response"] > 1).sum() >= 10)


def _predictability(bound_model: BoundModel, given: Input) -> str | None:
    """Whether responses and outcomes say more about the column than its own past and the options on offer do."""
    table, trials = (
        bound_model.table[:MOST_TRIALS],
        bound_model.trials[np.arange(min(len(bound_model.trials), MOST_TRIALS))],
    )
    target = _numeric(table[given.name])
    events = _events(bound_model, table, trials.choice)

    def earlier(values: np.ndarray) -> np.ndarray:
        """The last trials' values: within the participant and, where those interleave, within a stretch of learning."""
        runs = [trials.subject, trials.sequence] if bound_model.candidate.task.reset else [trials.subject]
        frame = pd.DataFrame(values)
        return np.hstack([frame.groupby(run).shift(lag, fill_value=0) for run in runs for lag in range(1, LAGS + 1)])

    own_past = earlier(np.hstack([target, _levels(table[given.name])]))
    is_offer = bool(lookup(given.name, bound_model.candidate.task.offered))
    on_offer = trials.offered[:, : 0 if is_offer else None]
    baseline = np.hstack([np.ones((len(table), 1)), own_past, on_offer])
    answered = trials.answered

    if _explained(target[answered], baseline[answered], earlier(events)[answered]) > SLIGHT_SHARE:
        return "earlier responses or outcomes predict it"
    # What is known beforehand guides the response, and so goes with it. Only a copy of the response stands out.
    limit = TELLING_SHARE if given.use == Use.LEVEL else WHOLE_SHARE
    share = max(_explained(target[answered], baseline[answered], events[answered]), _recoded(target, trials))
    if share > limit and not is_offer:
        return "the same trial's response or outcome predicts it"
    return None


def _recoded(target: np.ndarray, trials: Trials) -> float:
    """How far the column is the choice under a code that differs between stretches of learning, as accuracy is."""
    values, own = pd.DataFrame(target[trials.answered]), trials[trials.answered]
    stretches = [own.sequence, distinct(own.offered)[1]]

    def unexplained(keys: list[np.ndarray]) -> tuple[np.ndarray, int]:
        cells = values.groupby(keys)
        return ((values - cells.transform("mean")) ** 2).sum().to_numpy(), cells.ngroups

    return _share(values.to_numpy(), unexplained(stretches), unexplained([*stretches, own.choice]))


def _events(bound_model: BoundModel, table: pd.DataFrame, choice: np.ndarray) -> np.ndarray:
    """By trial, what a simulation would change: the response, and what each option paid if it was chosen."""
    if bound_model.continuous:
        return _numeric(column(table, response_column(bound_model.candidate.task)))
    chosen = (choice[:, None] == np.arange(len(bound_model.options))).astype(float)
    if "outcome" not in table:
        return chosen
    outcome = _numeric(table["outcome"])[:, :1]
    return np.hstack([chosen, chosen * outcome, outcome > 0, outcome < 0])


def _levels(values: pd.Series) -> np.ndarray:
    """An indicator for each of the commonest values."""
    commonest = values.value_counts().index[:MOST_LEVELS]
    return np.array([values == level for level in commonest], float).reshape(-1, len(values)).T


def _numeric(values: pd.Series) -> np.ndarray:
    """A column of numbers, with zero for a blank, or the indicators of a column of text."""
    return np.nan_to_num(values.to_numpy(float))[:, None] if values.dtype.kind in "fiub" else _levels(values)


def _explained(target: np.ndarray, baseline: np.ndarray, further: np.ndarray) -> float:
    """Of what `baseline` leaves of a target column, the largest share that `further` explains beyond chance."""

    def unexplained(design: np.ndarray) -> tuple[np.ndarray, int]:
        scaled = design / np.abs(design).max(axis=0).clip(1e-300)
        weights, _, rank, _ = np.linalg.lstsq(scaled, target, rcond=1e-9)
        return ((target - scaled @ weights) ** 2).sum(axis=0), int(rank)

    return _share(target, unexplained(baseline), unexplained(np.hstack([baseline, further])))


def _share(target: np.ndarray, small: tuple[np.ndarray, int], large: tuple[np.ndarray, int]) -> float:
    """The adjusted partial R² of two nested fits, from their squared residuals and ranks; zero if it may be chance."""
    (before, small_rank), (after, large_rank) = small, large
    varies = before > 1e-9 * (target**2).sum(axis=0)
    if not varies.any() or not small_rank < large_rank < len(target):
        return 0
    left = min(1, (after[varies] / before[varies]).min())
    p = special.betainc((len(target) - large_rank) / 2, (large_rank - small_rank) / 2, left)
    adjusted = 1 - left * (len(target) - small_rank) / (len(target) - large_rank)
    return adjusted if p < CHANCE else 0
