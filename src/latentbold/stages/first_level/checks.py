"""What can be checked of the runs and their models before any job starts."""

import hashlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, unknown
from latentbold.core.fingerprint import fingerprint
from latentbold.core.reruns.digests import LARGE_BYTES, digest, stamp
from latentbold.core.tables.columns import fold, lookup
from latentbold.imaging.glm.contrasts import parse_contrast
from latentbold.imaging.glm.design import contrast_weights, task_regressors
from latentbold.imaging.glm.events import MISSED, NOT_SELECTED, Count, conditions_of
from latentbold.imaging.glm.participant import Participant, mostly_instant, participants_from
from latentbold.imaging.glm.settings import Glm
from latentbold.imaging.patterns.settings import Decoding
from latentbold.imaging.patterns.single_trials import NO_FOLDS, event_of, problems_in, trial_table
from latentbold.imaging.runs.acquisition import Acquisition, acquisitions_of
from latentbold.imaging.runs.bids import Found
from latentbold.imaging.runs.timing import Condition
from latentbold.imaging.runs.trials import Trials
from latentbold.imaging.runs.voxel_checks import PERCENT, check_images
from latentbold.simulate.bold_events import timed_events
from latentbold.simulate.bold_settings import Bold
from latentbold.stages.ppi.settings import SEED
from latentbold.stages.scans.config import Imaging

_PASSED = Path(".snakemake/latentbold")


def _identity(path: Path) -> tuple[str, str | None]:
    """A small file counts by its content. A large one, of which a check reads little, by a stamp that no copy keeps."""
    large = path.is_file() and path.stat().st_size >= LARGE_BYTES
    return str(path), stamp(path) if large else digest(path)


def table_digest(table: pd.DataFrame | None) -> str:
    """For the settings of `once`, where a check depends on a table in memory."""
    if table is None:
        return ""
    rows = pd.util.hash_pandas_object(table).to_numpy().tobytes()
    return hashlib.sha256(rows + repr(list(table.dtypes.items())).encode()).hexdigest()


def once(settings: str, files: Iterable[Path], check: Callable[[], None]) -> None:
    """Run a slow check, unless it has passed with these settings, files and code."""
    stamps = list(map(_identity, dict.fromkeys(files)))
    code = fingerprint(Path(__file__).with_name("group_checks.py"))  # which imports this file too
    marker = _PASSED / hashlib.sha256(repr((settings, stamps, code)).encode()).hexdigest()
    if not marker.exists():
        check()
        _PASSED.mkdir(parents=True, exist_ok=True)
        marker.touch()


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
    _check_contrasts(glm.contrasts, regressors, where)


def _check_contrasts(contrasts: Mapping[str, list[str]], regressors: Collection[str], where: str) -> None:
    for contrast, rows in contrasts.items():
        for term in (term for row in rows for term in parse_contrast(row) if term not in regressors):
            raise unknown(
                "term", term, sorted(regressors), f"{where}.contrasts.{contrast} (absent or constant in all runs)"
            )


def _check_built_on(
    imaging: Imaging, regressors: Mapping[str, Collection[str]], decoded: Mapping[str, list[pd.DataFrame]]
) -> None:
    """The gPPI contrasts, and that someone can be decoded at each level. `decoded` holds everyone's trials."""
    for name, ppi in imaging.ppi.items():
        _check_contrasts(ppi.contrasts, [*regressors[ppi.glm], SEED], f"imaging.ppi.{name}")
    for name, decoding in imaging.decoding.items():
        where, trials = f"imaging.decoding.{name}", pd.concat(decoded[name])
        if any("." in x for text in imaging.expressions_behind(name) for x in expressions.names(text)):
            continue  # a model's column has only stand-ins so far
        if trials.empty:
            raise InputError(f"{where}: every trial lacks its level or a value of '{decoding.decoded}'.")
        for level in decoding.parts:
            if fold(level) not in set(trials["level"]):
                raise unknown("level", level, sorted(set(trials["level"])), f"{where}.levels")
            if not any(problems_in(decoding, own, level)[1] for own in decoded[name]):
                raise InputError(
                    f"{where}: nobody's '{decoding.decoded}' can be decoded in {level} trials: {NO_FOLDS}."
                )


def _most_columns(conditions: Iterable[Condition], glm: Glm) -> int:
    return sum(1 + len(condition.modulators) for condition in conditions) * (1 + glm.derivatives)


def _try_designs(imaging: Imaging, name: str, participants: Sequence[Participant]) -> tuple[set[str], list[str]]:
    """The model's regressors, and its contrasts that nobody can estimate.

    Designs are built until every event, term and contrast has been seen, and then only where scans may be too few.
    """
    glm, regressors = imaging.glms[name], set[str]()
    unproven = {(key, row) for key, rows in glm.contrasts.items() for row in rows}
    coupled = [
        row for ppi in imaging.ppi.values() if ppi.glm == name for rows in ppi.contrasts.values() for row in rows
    ]
    terms = {term for row in (*coupled, *(row for _, row in unproven)) for term in parse_contrast(row)} - {SEED}
    for participant in participants:
        seen = not unproven and terms <= regressors and glm.events.keys() <= _events_of(regressors)
        if not seen or not participant.surely_fits(_most_columns(own, glm) for own in participant.conditions[name]):
            designs = participant.designs(name)
            regressors |= {regressor for design in designs for regressor in design.task}
            unproven = {(key, row) for key, row in unproven if not contrast_weights(designs, parse_contrast(row))}
    return regressors, sorted(key for key, _ in unproven)


def _decoded_trials(participant: Participant, name: str, decoding: Decoding) -> pd.DataFrame:
    """A participant's trials, once it is known that their scans can carry a beta for each."""
    runs, glm = participant.conditions[name], participant.glms[name]
    trials = trial_table(decoding, runs)
    singles = [sum(len(x.onsets) for x in own if event_of(x) in decoding.events) for own in runs]
    columns = (count + _most_columns(own, glm) for count, own in zip(singles, runs, strict=True))
    if decoding.betas == "lsa" and not participant.surely_fits(columns):
        from latentbold.imaging.patterns.betas import trial_columns

        try:
            trial_columns(participant, name, decoding, trials)
        except InputError as error:
            raise InputError(f"imaging.decoding.{name}: {error} With this many trials, set `betas: lss`.") from None
    return trials


def check_participants(imaging: Imaging, participants: Sequence[Participant]) -> None:
    """Try the designs as the jobs will build them. The participants hold `imaging.with_trial_models`."""
    acquisitions = [own for participant in participants for own in participant.acquisitions]
    if all(own.left_out for own in acquisitions):
        raise InputError(f"Every run is left out; the first because {acquisitions[0].left_out}.")
    tried = {name: _try_designs(imaging, name, participants) for name in imaging.glms}
    for name, glm in imaging.glms.items():
        coupled = [ppi.contrasts for ppi in imaging.ppi.values() if ppi.glm == name]
        rows = [row for contrasts in (glm.contrasts, *coupled) for own in contrasts.values() for row in own]
        terms = [term for row in rows for term in parse_contrast(row)]
        terms += glm.events.keys() - _events_of(tried[name][0])
        _require_modelled(f"imaging.glms.{name}", terms, tried[name][0], _counts(name, participants))
        _require_one_scale(name, participants)
        kinds = (str(kind) for own in acquisitions for kind in own.events.get("trial_type", ()))
        check_terms(name, glm, tried[name][0], kinds)
    decoded = {name: [_decoded_trials(x, name, own) for x in participants] for name, own in imaging.decoding.items()}
    _check_built_on(imaging, {name: regressors for name, (regressors, _) in tried.items()}, decoded)
    for name, key in ((name, key) for name, (_, unproven) in tried.items() for key in unproven):
        raise InputError(
            f"imaging.glms.{name}.contrasts.{key} cannot be estimated for anyone: its regressors are collinear with "
            "others. Do two events select the same rows, or does one modulator follow from another?"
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
) -> None:
    """Everyone's runs under every model. `acquired` keeps what was read, for further checks of the same runs."""
    acquired = {} if acquired is None else acquired
    unseen = not acquired
    acquired |= {key: acquisitions_of(runs, imaging) for key, runs in found.runs.items() if key not in acquired}
    models = imaging.with_trial_models
    participants = participants_from(list(acquired.values()), imaging, models, trials, recoded)
    check_participants(imaging, participants)
    _require_known_values(imaging, participants, trials)
    if unseen:
        check_scans(imaging, participants)


def check_simulated(imaging: Imaging, bold: Bold, trials: pd.DataFrame | None) -> None:
    """The scans do not exist yet, so try the models on the events that the first few runs will have."""
    if trials is None:
        return
    regressors: dict[str, set[str]] = {name: set() for name in imaging.glms}
    runs: dict[str, list[list[Condition]]] = {name: [] for name in imaging.decoding}
    for (subject, run), own in islice(trials.groupby(["subject", "run"]), 10):
        events, timing = timed_events(own, bold, np.random.default_rng(0))
        events = events.assign(run=run)
        events.attrs["file"] = f"the simulated run {run} of sub-{subject}"
        for name, glm in imaging.glms.items():
            conditions = conditions_of(glm, events, Trials(own), timing)
            regressors[name] |= set(task_regressors(conditions, timing, derivatives=glm.derivatives))
        for name in imaging.decoding if subject == trials["subject"].min() else ():
            runs[name].append(conditions_of(imaging.trial_model(name), events, Trials(own), timing))
    for name, glm in imaging.glms.items():
        check_terms(name, glm, regressors[name], bold.phases)
    _check_built_on(
        imaging, regressors, {name: [trial_table(imaging.decoding[name], own)] for name, own in runs.items()}
    )
