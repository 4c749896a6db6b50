"""A model bound to a study's trials: everything that fitting, scoring and simulating it need, checked."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
import pandas as pd
from pydantic import field_validator

from latentbold.core.errors import InputError, listing
from latentbold.core.links import with_participants
from latentbold.core.preparation.names import ORDER
from latentbold.core.settings import Settings
from latentbold.core.tables.columns import bad_cell, column, fold, lookup, numbers
from latentbold.models.spec.card import Card, read_card
from latentbold.models.spec.parameters import OPTION, Parameters, arrange_parameters
from latentbold.models.spec.responses import outcome_range, read_responses, response_column
from latentbold.models.spec.settings import Model, Preset, Sampler, Task

MAX_TRIALS, MAX_OFFERS = 3_000_000, 30_000_000
"""Of trials, and of trials times options."""
MAX_DRAWN = 250_000_000
"""Participants' parameters times draws. A fit needs about 50 bytes for each."""


@dataclass(frozen=True)
class Prior:
    """Priors of the group means and SDs, on the probit scale."""

    mu_scale: float
    sigma_scale: float
    sigma_is_cauchy: bool
    coupled: bool


PRIORS = {
    "default": Prior(1, 1, sigma_is_cauchy=False, coupled=True),
    "feng2023": Prior(10, 5, sigma_is_cauchy=True, coupled=False),
    "feng2023_wide": Prior(100, 10, sigma_is_cauchy=True, coupled=False),
}


class Candidate(Settings):
    """The parts of the config that define one model's posterior."""

    name: str
    model: Model
    task: Task
    priors: Preset = "default"

    @field_validator("task")
    @classmethod
    def _only_what_is_fitted(cls, task: Task) -> Task:
        # It bears only on simulations, so that a change in it refits nothing.
        return task.model_copy(update={"follows_choice": {}})


@dataclass(frozen=True)
class Trials:
    """Arrays with one row per trial, in each participant's order; see `Responses` for those on options."""

    subject: np.ndarray
    sequence: np.ndarray
    """Trials between two resets of learning share a number."""
    position: np.ndarray
    """The trial's place in its sequence, from 0; it counts missed trials."""
    amounts: np.ndarray
    offered: np.ndarray
    choice: np.ndarray
    response: np.ndarray
    feedback: np.ndarray
    """Whether a learner updates after this trial."""
    columns: np.ndarray
    """The values of the card's columns."""
    index: np.ndarray
    """The position in `theta` of each of the card's parameters."""

    def __len__(self) -> int:
        return len(self.subject)

    def __getitem__(self, rows: np.ndarray) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @property
    def answered(self) -> np.ndarray:
        return ~np.isnan(self.response)


@dataclass(frozen=True)
class BoundModel:
    """One model and the trials that it is to explain."""

    candidate: Candidate
    card: Card
    parameters: Parameters
    trials: Trials
    options: list[str]
    outcomes: tuple[float, float] | None
    response_scale: tuple[float, float]
    """The mean and SD by which a continuous response is standardised."""
    table: pd.DataFrame
    """The prepared trials, row for row."""
    sources: dict[str, str | None]
    """For each of the card's columns, the table's column that gives it, or None if it is one number."""

    @property
    def prior(self) -> Prior:
        return PRIORS[self.candidate.priors]

    @property
    def continuous(self) -> bool:
        return self.candidate.task.response is not None

    @property
    def coding(self) -> dict[str, object]:
        """How the data were read, for the report."""
        worst, best = self.outcomes or (None, None)
        return {
            "options": ", ".join(self.options),
            "worst_outcome": worst,
            "best_outcome": best,
            "learns": bool(self.card.states),
        }

    @property
    def option_stride(self) -> np.ndarray:
        """How far apart in `theta` each parameter's values for successive options lie."""
        by = self.candidate.model.by
        return np.array([self.parameters.n_units if OPTION in by.get(name, ()) else 0 for name in self.card.parameters])


def most_draws(bound_model: BoundModel, chains: int) -> int:
    """The longest chains that a fit may hold in memory."""
    return MAX_DRAWN // (chains * len(bound_model.parameters.slots) * len(bound_model.parameters.subjects))


def require_room(bound_model: BoundModel, sampler: Sampler) -> None:
    """Refuse a posterior that is too large to hold."""
    most, n_subjects = most_draws(bound_model, sampler.chains), len(bound_model.parameters.subjects)
    if sampler.draws > most:
        raise InputError(
            f"models.{bound_model.candidate.name}: {sampler.chains} chains of {sampler.draws} draws for "
            f"{n_subjects} participants pass the limit of {MAX_DRAWN} numbers in a posterior. "
            f"Lower sampler.draws to {most}, or estimate fewer parameters."
        )


def neutral_outcome(worst: float, best: float) -> float:
    """What a learner expects before any outcome: nothing where there are gains and losses, and else the midpoint."""
    return 0.0 if worst < 0 < best else (worst + best) / 2


def bind(candidate: Candidate, table: pd.DataFrame, participants: pd.DataFrame | None = None) -> BoundModel:
    """Bind a model to the prepared trials. Columns that these lack, such as a group, come from `participants`."""
    try:
        return _bind(candidate, table if participants is None else with_participants(table, participants))
    except InputError as error:
        raise InputError(f"models.{candidate.name}: {error}") from None


def _bind(candidate: Candidate, table: pd.DataFrame) -> BoundModel:
    card, task = read_card(candidate.model.model), candidate.task
    continuous = task.response is not None
    if len(table) > MAX_TRIALS:
        raise InputError(f"{len(table)} trials are more than the limit of {MAX_TRIALS}.")
    if not (card.response_sd if continuous else "utility" in card.functions):
        kind, change = ("choices", "Remove") if continuous else ("a continuous response", "Set")
        raise InputError(f"'{candidate.model.model}' explains only {kind}. {change} task.response.")
    responses = read_responses(table, task)
    if responses.offered.size > MAX_OFFERS:
        raise InputError(
            f"{len(table)} trials of {len(responses.options)} options pass the limit of {MAX_OFFERS} in all."
        )
    answered = ~np.isnan(responses.response)
    if silent := sorted(set(table["subject"]) - set(table["subject"][answered])):
        raise InputError(f"there is no answered trial for {listing(silent)}. List the ID under data.exclude.")

    feedback = (responses.choice >= 0) & bool(card.states)
    outcomes, constants = None, {}
    if card.states and "outcome" in card.columns:
        outcomes = outcome_range(table, task, feedback)
        constants = {"worst": outcomes[0], "best": outcomes[1], "midpoint": sum(outcomes) / 2}
        constants["neutral_outcome"] = neutral_outcome(*outcomes)
        feedback &= column(table, "outcome").notna().to_numpy()
    counted = answered | feedback
    inputs = {"endowment": task.endowment, "impact": task.impact} | constants | task.constants
    needed = card.needs(*card.initial_functions, *card.update_functions) + card.response_needs(continuous)
    columns = [_values(table, name, inputs.get(name), counted & (name != "outcome")) for name in card.columns]
    sources = {name: _source(table, name, inputs.get(name)) for name in card.columns}
    explained = response_column(task)
    if fold(explained) in {fold(sources.get(name)) for name in card.response_needs(continuous)}:
        function = "response_mean" if continuous else "utility"
        raise InputError(
            f"`{function}` reads '{explained}', which is what it is to predict. For the option being valued, use "
            "`option`; for an earlier response, use a state."
        )
    parameters, index = arrange_parameters(
        card,
        candidate.model,
        table,
        active=[name for name in card.parameters if name in needed],
        options=responses.options,
        counted=counted,
        constants=constants,
        coupled=PRIORS[candidate.priors].coupled,
    )
    if parameters.hierarchical and len(parameters.subjects) < 3:
        raise InputError("a hierarchy needs at least 3 participants. Set `pooling: individual`.")
    scale = (np.nanmean(responses.response), np.nanstd(responses.response)) if continuous else (0.0, 1.0)
    if scale[1] == 0:
        raise InputError(f"task.response: '{task.response}' never varies.")
    sequence = _sequences(table, task)
    trials = Trials(
        subject=pd.factorize(table["subject"])[0],
        sequence=sequence,
        position=_positions(table, task, sequence),
        amounts=responses.amounts,
        offered=responses.offered,
        choice=responses.choice,
        response=responses.response,
        feedback=feedback,
        columns=np.column_stack(columns) if columns else np.empty((len(table), 0)),
        index=index,
    )
    response_scale = float(scale[0]), float(scale[1])
    return BoundModel(candidate, card, parameters, trials, responses.options, outcomes, response_scale, table, sources)


def _source(table: pd.DataFrame, name: str, given: float | str | None) -> str | None:
    return None if isinstance(given, float | int) else lookup(given or name, table.columns)


def _values(table: pd.DataFrame, name: str, given: float | str | None, required: np.ndarray) -> np.ndarray:
    """A model's input in each trial: a number from the task, or a column."""
    if isinstance(given, float | int):
        return np.full(len(table), float(given))
    if given is None and name in ("endowment", "impact") and not lookup(name, table.columns):
        raise InputError(f"the model needs `task.{name}`: a number, or the name of a column.")
    if given is None and not lookup(name, table.columns):
        raise InputError(
            f"the model needs a column '{name}'. Map one to it, as in `data: {{columns: {{{name}: your_name}}}}`. "
            f"The columns are: {listing(table.columns.drop('row', errors='ignore'), 20)}."
        )
    values = numbers(table, given or name, f"task.{name}").to_numpy()
    if (bad := required & np.isnan(values)).any():
        raise bad_cell(table, given or name, bad, "stands in an answered trial. Fill it in, or use data.rows.")
    return values


def _sequences(table: pd.DataFrame, task: Task) -> np.ndarray:
    """For each trial, the number of its stretch of learning."""
    keys = [table["subject"], *(column(table, name, "task.reset") for name in task.reset)]
    for key in keys:
        if key.isna().any():
            raise bad_cell(table, str(key.name), key.isna(), "does not say which block this trial belongs to.")
    return table.groupby(keys, sort=False, observed=True).ngroup().to_numpy()


def _positions(table: pd.DataFrame, task: Task, sequence: np.ndarray) -> np.ndarray:
    """By trial number where all sequences share their numbers, which also counts absent rows; else by row."""
    counted = table.groupby(sequence).cumcount().to_numpy()
    keys = [name for name in ORDER if name in table and not lookup(name, task.reset)]
    # `trial` alone comes first, since it may count on through blocks whose names do not sort by time.
    for numbering in (["trial"], keys) if "trial" in keys else ():
        numbered = table.groupby(numbering, observed=True, dropna=False).ngroup()
        rising = not (numbered.groupby(sequence).diff() <= 0).any()
        if rising and numbered.max() <= 1.25 * counted.max():
            return numbered.to_numpy()
    return counted
