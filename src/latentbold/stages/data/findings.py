"""The report's section on the data."""

import pandas as pd

from latentbold.core.preparation.prepare import response_counts
from latentbold.core.results import read_data
from latentbold.core.tables.columns import lookup
from latentbold.models.spec.responses import response_column
from latentbold.render.section import Section
from latentbold.render.table import Table, numbers
from latentbold.render.wording import counted, joined
from latentbold.stages.data.config import Config
from latentbold.stages.data.results import TRIALS, UNMATCHED


def trials_of(study: Config) -> pd.DataFrame | None:
    return read_data(TRIALS.path(study.results)) if study.simulate or study.data.trials else None


def answers_of(study: Config, trials: pd.DataFrame) -> pd.DataFrame | None:
    """Answered and missed trials by participant, if the trials hold responses."""
    response = lookup(response_column(study.task), trials.columns)
    return response_counts(trials, response) if response else None


def unmatched_of(study: Config) -> pd.DataFrame:
    """Those whom one table has and another lacks."""
    if study.simulate or study.data.trials or study.data.participants or study.data.tables:
        return UNMATCHED.read(study.results)
    return pd.DataFrame(columns=UNMATCHED.columns)


def sections(study: Config) -> list[Section]:
    """Who took part, what they missed, and who is left out."""
    section = Section("Data")
    if study.data.exclude:
        section.cautions.append(f"Excluded by the config: {joined(study.data.exclude, 50)}.")
    for (only_in, missing_from), rows in unmatched_of(study).groupby(["only_in", "missing_from"], sort=False):
        reason = f"In the {only_in} table but not in the {missing_from} table, so left out wherever both are needed"
        if str(missing_from).endswith(".rows"):
            reason = f"Left out of the {only_in} table, because none of their rows meets {missing_from}"
        section.cautions.append(f"{reason}: {joined(rows['subject'], 50)}.")
    if (trials := trials_of(study)) is not None:
        people, counts = counted(trials["subject"].nunique(), "participant"), answers_of(study, trials)
        if counts is None:
            section.findings.append(f"The data hold {len(trials)} trials of {people}.")
        else:
            _responses(section, people, counts)
        for name in trials.select_dtypes("category"):
            section.notes.append(
                f"The levels of {name}, in their declared order: {joined(trials[name].cat.categories)}."
            )
    return [section] if section.cautions or section.findings else []


def _responses(section: Section, people: str, counts: pd.DataFrame) -> None:
    """An absent row may be a missed trial or a shorter session, so it is counted apart from a blank response."""
    blank = counts["rows"] - counts["answered"]
    absent = counts["missed"] - blank
    finding = f"{people} answered {counted(counts['answered'].sum(), 'trial')}."
    if blank.any():
        finding += f" There is no response in {counted(blank.sum(), 'further trial')}."
    if absent.any():
        finding += (
            f" The fullest record has {counts['rows'].max()} trials; that of "
            f"{counted((absent > 0).sum(), 'participant')} is shorter, by {counted(absent.sum(), 'trial')} in all."
        )
    section.findings.append(finding)
    columns = {
        "Participant": counts["subject"],
        "Answered": numbers(counts["answered"]),
        "No response": numbers(blank),
        "Absent": numbers(absent),
    }
    note = "Absent: rows fewer than the fullest record has. These trials were missed, left out or never shown."
    section.details.append(Table("Trials by participant", columns, note, "data/trials"))
