"""What can be checked of the runs and their models before any job starts."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, unknown
from latentbold.core.tables.columns import lookup
from latentbold.imaging.glm.contrasts import parse_contrast
from latentbold.imaging.glm.design import contrast_weights, task_regressors
from latentbold.imaging.glm.events import MISSED, NOT_SELECTED, Count, conditions_of
from latentbold.imaging.glm.participant import Participant, mostly_instant, participants_from
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.runs.acquisition import Acquisition, acquisitions_of
from latentbold.imaging.runs.bids import Found
from latentbold.imaging.runs.timing import Condition
from latentbold.imaging.runs.trials import Trials
from latentbold.imaging.runs.voxel_checks import PERCENT, check_images
from latentbold.simulate.bold_events import timed_events
from latentbold.simulate.bold_settings import Bold
from latentbold.stages.first_level.config import Imaging

_OTHER_UNIT = 100
"""Durations of one regressor that differ between runs by this factor are not in one unit."""


class FurtherChecks:
    """What an analysis that builds on the models adds to their checks, which read the runs once for all."""

    def models(self) -> dict[str, Glm]:
        """Its own models by name, to be applied to the events along with the first level's."""
        return {}

    def terms(self, glm: str) -> list[str]:
        """The regressors of this first-level model that it needs."""
        return []

    def check_regressors(self, regressors: Mapping[str, Collection[str]]) -> None:
        """`regressors` holds, per first-level model, those that some run has."""

    def check_participants(self, participants: Sequence[Participant]) -> None:
        """They hold its `models`."""

    def check_simulated(self, conditions: Mapping[str, list[list[Condition]]]) -> None:
        """Before the scans exist: under each of its `models`, the conditions of one participant's runs."""


def all_models(imaging: Imaging, further: Iterable[FurtherChecks]) -> dict[str, Glm]:
    return imaging.glms | {name: glm for checks in further for name, glm in checks.models().items()}


def with_stand_ins(table: pd.DataFrame | None, texts: Iterable[str], models: Collection[str]) -> pd.DataFrame | None:
    """The table with random numbers for the models' columns, which exist only after the fits."""
    prefixes = tuple(f"{model}." for model in ("winner", *models) if models)
    names = {name for text in texts for name in expressions.names(text) if name.startswith(prefixes)}
    rng = np.random.default_rng(0)
    return None if table is None else table.assign(**{name: rng.uniform(-1, 1, len(table)) for name in sorted(names)})


def _events_of(regressors: Iterable[str]) -> set[str]:
    return {regressor.partition("[")[0].partition(":")[0] for regressor in regressors}


def _require_modelled(name: str, terms: Iterable[str], regressors: Collection[str], counts: Iterable[Count]) -> None:
    """Name the cause where the rows of an event or level exist, but none of them has reached its regressor."""
    absent = {term for term in terms if term not in regressors}
    for count in counts if absent else ():
        names = (count.event, count.event.partition("[")[0])
        wanted = any(term in names or term.startswith(f"{count.event}:") for term in absent)
        if not wanted or count.event in regressors or count.left_out == NOT_SELECTED:
            continue
        if count.missed:
            raise InputError(
                f"{name}: every '{count.event}' event counts as missed, because {count.missed}. If such trials never "
                "have that value, make them an event of their own, with `rows`, that does not use it."
            )
        if count.left_out:
            raise InputError(f"{name}: every '{count.event}' event is left out, because {count.left_out}.")


def _require_one_scale(name: str, participants: Sequence[Participant]) -> None:
    """Each participant is modelled alone, so nobody's events may be impulses while another's are brief boxcars."""
    instant: dict[str, Acquisition] = {}
    brief: dict[str, Acquisition] = {}
    for participant in participants:
        for run, conditions in zip(participant.used, participant.conditions[name], strict=True):
            for condition in (own for own in conditions if not own.name.endswith(MISSED)):
                if mostly_instant(condition):
                    instant.setdefault(condition.name, run)
                elif not condition.impulses and np.median(condition.durations) < 1:
                    brief.setdefault(condition.name, run)
    for regressor in sorted(instant.keys() & brief.keys()):
        raise InputError(
            f"imaging.glms.{name}: '{regressor}' has a duration of 0 in {instant[regressor].run.events}, but lasts a "
            f"fraction of a second in {brief[regressor].run.events}. These participants' effects would be on different "
            "scales. Give the event one duration, as in `duration: 0`, or a least one, as in `max(duration, 0.1)`."
        )


def _require_one_unit(name: str, participants: Sequence[Participant]) -> None:
    """An event weighs as much as its seconds, so a run with durations in another unit has effects in another."""
    typical: dict[str, list[tuple[float, str]]] = {}
    for participant in participants:
        for run, conditions in zip(participant.used, participant.conditions[name], strict=True):
            for own in conditions:
                if len(own.durations) > 1 and not own.impulses and not own.name.endswith(MISSED):
                    typical.setdefault(own.name, []).append((float(np.median(own.durations)), str(run.run.events)))
    for regressor, runs in typical.items():
        (short, one), (long, other) = min(runs), max(runs)
        if long >= _OTHER_UNIT * short > 0:
            raise InputError(
                f"imaging.glms.{name}: '{regressor}' typically lasts {short:g} s in {one}, but {long:g} s in {other}, "
                "so these runs' effects would be on different scales. Give all durations in seconds, or give the "
                "event one duration, as in `duration: 0`."
            )


def _counts(name: str, participants: Sequence[Participant]) -> list[Count]:
    """The missed ones come first, since they are the likelier cause of a regressor's absence."""
    counts = (count for participant in participants for run in participant.counts[name] for count in run)
    return sorted(counts, key=lambda count: not count.missed)


def check_terms(name: str, glm: Glm, regressors: Collection[str], kinds: Iterable[str]) -> None:
    """Each event, and each term of each contrast, must be among the `regressors` of some run."""
    where = f"imaging.glms.{name}"
    present = _events_of(regressors)
    for key, event in glm.events.items():
        if key not in present and key + MISSED in present:
            raise InputError(
                f"{where}: every '{key}' event counts as missed. Is one of its columns blank in those rows?"
            )
        if key not in present and event.rows:
            raise InputError(f"{where}: `{event.rows}` selects no row for '{key}' in any events file.")
        if key not in present:
            raise unknown("trial_type", key, sorted(set(kinds)), f"{where}.events")
    check_contrasts(glm.contrasts, regressors, where)


def check_contrasts(contrasts: Mapping[str, list[str]], regressors: Collection[str], where: str) -> None:
    for contrast, rows in contrasts.items():
        for term in (term for row in rows for term in parse_contrast(row) if term not in regressors):
            raise unknown(
                "term", term, sorted(regressors), f"{where}.contrasts.{contrast} (absent or constant in all runs)"
            )


def most_columns(conditions: Iterable[Condition], glm: Glm) -> int:
    return sum(1 + len(condition.modulators) for condition in conditions) * (1 + glm.derivatives)


def terms_of(contrasts: Mapping[str, list[str]]) -> list[str]:
    return [term for rows in contrasts.values() for row in rows for term in parse_contrast(row)]


def _try_designs(
    name: str, glm: Glm, terms: Collection[str], participants: Sequence[Participant]
) -> tuple[set[str], list[str]]:
    """The model's regressors, and its contrasts that nobody can estimate.

    Designs are built until every event, term and contrast has been seen, and then only where scans may be too few.
    """
    regressors = set[str]()
    unproven = {(key, row) for key, rows in glm.contrasts.items() for row in rows}
    for participant in participants:
        seen = not unproven and regressors.issuperset(terms) and glm.events.keys() <= _events_of(regressors)
        if not seen or not participant.surely_fits(most_columns(own, glm) for own in participant.conditions[name]):
            designs = participant.designs(name)
            regressors |= {regressor for design in designs for regressor in design.task}
            unproven = {(key, row) for key, row in unproven if not contrast_weights(designs, parse_contrast(row))}
    return regressors, sorted(key for key, _ in unproven)


def check_participants(
    imaging: Imaging, participants: Sequence[Participant], further: Sequence[FurtherChecks] = ()
) -> None:
    """Try the designs as the jobs will build them. The participants hold `all_models`."""
    acquisitions = [own for participant in participants for own in participant.acquisitions]
    if all(own.left_out for own in acquisitions):
        raise InputError(f"Every run is left out; the first because {acquisitions[0].left_out}.")
    regressors: dict[str, set[str]] = {}
    unproven: dict[str, list[str]] = {}
    for name, glm in imaging.glms.items():
        terms = terms_of(glm.contrasts) + [term for checks in further for term in checks.terms(name)]
        regressors[name], unproven[name] = _try_designs(name, glm, terms, participants)
        terms += glm.events.keys() - _events_of(regressors[name])
        _require_modelled(f"imaging.glms.{name}", terms, regressors[name], _counts(name, participants))
        _require_one_scale(name, participants)
        _require_one_unit(name, participants)
        kinds = (str(kind) for own in acquisitions for kind in own.events.get("trial_type", ()))
        check_terms(name, glm, regressors[name], kinds)
    for checks in further:
        checks.check_regressors(regressors)
        checks.check_participants(participants)
    for name, key in ((name, key) for name, keys in unproven.items() for key in keys):
        raise InputError(
            f"imaging.glms.{name}.contrasts.{key} cannot be estimated for anyone: its regressors are collinear with "
            "others. Do two events select the same rows, does one modulator follow from another, or are the events' "
            "volumes scrubbed?"
        )


def check_scans(imaging: Imaging, participants: Sequence[Participant]) -> None:
    """The little that is read of the images themselves."""
    check_images([[own.run for own in participant.acquisitions] for participant in participants])
    if imaging.mask_threshold and participants[0].unit != PERCENT:
        raise InputError(
            f"imaging.mask_threshold is a share of the global signal, but {participants[0].acquisitions[0].run.bold} "
            "has had its mean removed. Remove the setting."
        )


def _require_known_values(imaging: Imaging, participants: Sequence[Participant], trials: pd.DataFrame | None) -> None:
    """One run may lack a value that `rows` compares with. If all runs do, it is misspelt."""
    tables = [own.events for participant in participants for own in participant.acquisitions]
    tables += [] if trials is None else [trials]
    for model, glm in imaging.glms.items():
        for name, event in glm.events.items():
            if not event.rows or not (used := expressions.names(event.rows)):
                continue
            having = [table[used] for table in tables if set(used) <= set(table.columns)]
            # Where the events and the trial table each supply some of the columns, no table holds all values.
            if having and len(having) == sum(any(lookup(x, table) for x in used) for table in tables):
                everyone = pd.concat(having, ignore_index=True).drop_duplicates()
                everyone.attrs = {"file": "the events files"}
                expressions.select(event.rows, everyone, f"imaging.glms.{model}.events.{name}.rows")


def check_runs(
    imaging: Imaging,
    found: Found,
    trials: pd.DataFrame | None,
    recoded: Collection[str],
    acquired: dict[str, list[Acquisition]] | None = None,
    further: Sequence[FurtherChecks] = (),
) -> None:
    """Everyone's runs under every model. `acquired` keeps what was read, for further checks of the same runs."""
    acquired = {} if acquired is None else acquired
    unseen = not acquired
    acquired |= {key: acquisitions_of(runs, imaging) for key, runs in found.runs.items() if key not in acquired}
    models = all_models(imaging, further)
    participants = participants_from(list(acquired.values()), imaging, models, trials, recoded)
    check_participants(imaging, participants, further)
    _require_known_values(imaging, participants, trials)
    if unseen:
        check_scans(imaging, participants)


def check_simulated(
    imaging: Imaging, bold: Bold, trials: pd.DataFrame | None, further: Sequence[FurtherChecks] = ()
) -> None:
    """The scans do not exist yet, so try the models on the events that the first few runs will have."""
    if trials is None:
        return
    regressors: dict[str, set[str]] = {name: set() for name in imaging.glms}
    others = {name: glm for checks in further for name, glm in checks.models().items()}
    of_first: dict[str, list[list[Condition]]] = {name: [] for name in others}
    for (subject, run), own in islice(trials.groupby(["subject", "run"]), 10):
        events, timing = timed_events(own, bold, np.random.default_rng(0))
        events = events.assign(run=run)
        events.attrs["file"] = f"the simulated run {run} of sub-{subject}"
        for name, glm in imaging.glms.items():
            conditions = conditions_of(glm, events, Trials(own), timing)
            regressors[name] |= set(task_regressors(conditions, timing, derivatives=glm.derivatives))
        for name, glm in others.items() if subject == trials["subject"].min() else ():
            of_first[name].append(conditions_of(glm, events, Trials(own), timing))
    for name, glm in imaging.glms.items():
        check_terms(name, glm, regressors[name], bold.phases)
    for checks in further:
        checks.check_regressors(regressors)
        checks.check_simulated(of_first)
