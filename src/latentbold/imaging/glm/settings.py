"""The `imaging.glms` section."""

import re
from collections.abc import Iterable
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from latentbold.core.errors import unknown
from latentbold.core.settings import Name, Settings, Texts, by_name
from latentbold.imaging.glm.contrasts import BASIS_SUFFIXES, parse_contrast, with_backticks
from latentbold.imaging.runs.names import bids_label


def _term_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.]*", text) or f":{text}" in BASIS_SUFFIXES:
        raise ValueError(
            f"'{text}' cannot stand in a contrast. Use letters, digits and _, as in {{name: expression}}, "
            "but not 'derivative' or 'dispersion'"
        )
    return text


def _event_name(given: Any) -> str:
    if given is None or isinstance(given, bool):
        raise ValueError('YAML reads null, true, false, yes, no, on and off as values. Put the name in quotes: "null"')
    name = str(given).strip()
    remedy = "Give the event another name, and select it with `rows`"
    if not name or re.search(r"[\[\]:`]", name):
        raise ValueError(f"'{name}' cannot stand in a contrast, where [ ] : and ` have a meaning. {remedy}")
    if name in _DESIGN_COLUMNS:
        raise ValueError(f"'{name}' is the name of another column of the design. {remedy}")
    return name


_DESIGN_COLUMNS = ("constant", "run")
TermName = Annotated[str, AfterValidator(_term_name)]
EventName = Annotated[str, BeforeValidator(_event_name)]


class Event(Settings):
    """One kind of event. Expressions may use the events file's columns, the trial table's and `winner.<latent>`."""

    rows: str | None = Field(None, description="Selects rows of the events file; by default `trial_type` is the name.")
    by: Texts = Field([], description="Factors that divide the event into one regressor per level.")
    modulators: Annotated[dict[TermName, str], BeforeValidator(by_name)] = Field(
        {}, description="Parametric modulators: a list of columns, or `{name: expression}`."
    )
    onset: str = Field("onset", description="An expression for the onset in seconds.")
    duration: str = Field("duration", description="A number of seconds, a column or an expression.")
    missed: str | None = Field(
        None,
        description="Selects trials for the regressor `<event>_missed`. Those that lack a level, a modulator's value "
        "or, in the trial table, a choice go there anyway.",
    )

    @property
    def expressions(self) -> list[str]:
        optional = [text for text in (self.rows, self.missed) if text]
        return [*self.by, *self.modulators.values(), self.onset, self.duration, *optional]


class Glm(Settings):
    """One first-level model."""

    events: dict[EventName, Annotated[Event, BeforeValidator(lambda given: given or {})]] = Field(
        min_length=1, description="The modelled events by name."
    )
    contrasts: dict[Name, Texts] = Field(
        {},
        description="By name, a sum of terms such as `event[level]:modulator` for a t contrast, "
        "or a list of several for an F contrast.",
    )
    hrf_derivatives: Literal["none", "time", "dispersion"] = Field(
        "none", description="`time` adds each term's `:derivative`; `dispersion` adds its `:dispersion` too."
    )
    orthogonalize: bool = Field(False, description="Serially orthogonalise an event's modulators, as SPM does.")
    center: bool = Field(True, description="Centre each modulator within its condition and run.")

    @property
    def derivatives(self) -> int:
        return ("none", "time", "dispersion").index(self.hrf_derivatives)

    @property
    def expressions(self) -> list[str]:
        return [text for event in self.events.values() for text in event.expressions]

    @property
    def options(self) -> dict[str, Any]:
        """How conditions become regressors."""
        return {"derivatives": self.derivatives, "orthogonalize": self.orthogonalize, "center": self.center}

    def check_terms(self, contrasts: dict[str, list[str]], where: str, derivatives: int = 0, *others: str) -> None:
        """Each term of these contrasts must be one of the model's, or among `others`. Odd names gain backticks."""
        distinct_labels(contrasts, where)
        for name, rows in contrasts.items():
            if not rows:
                raise ValueError(f"{where}.{name} is empty")
            rows[:] = [with_backticks(row, [*self.events, *(f"{key}_missed" for key in self.events)]) for row in rows]
            for term in (term for row in rows for term in parse_contrast(row)):
                level = found[0] if (found := re.search(r"\[.*\]", term)) else "[<level>]"
                valid = [
                    f"{key}{level if event.by else ''}{modulator}{suffix}"
                    for key, event in self.events.items()
                    for modulator in ("", *(f":{m}" for m in event.modulators))
                    for suffix in BASIS_SUFFIXES[: derivatives + 1]
                ]
                if term not in (*valid, *others, *(f"{key}_missed" for key in self.events)):
                    raise unknown("term", term, [*valid, *others], f"{where}.{name}")

    @model_validator(mode="after")
    def _known_terms(self) -> "Glm":
        for key in (key for key in self.events if f"{key}_missed" in self.events):
            event = self.events[key]
            if event.by or event.modulators or event.missed or event.duration != "duration":
                raise ValueError(f"events: '{key}_missed' holds the missed trials of '{key}', so rename that event")
        self.check_terms(self.contrasts, "contrasts", self.derivatives)
        return self


def distinct_labels(names: Iterable[str], where: str) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if (label := bids_label(name).lower()) in seen:
            raise ValueError(f"{where}: '{seen[label]}' and '{name}' would share a file name. Rename one")
        seen[label] = name
