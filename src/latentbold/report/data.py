"""The report's section on the data."""

from latentbold.config.study import Study
from latentbold.errors import listing
from latentbold.models.responses import response_column
from latentbold.report.section import Section
from latentbold.results import read_data, read_result
from latentbold.tables.columns import lookup
from latentbold.tables.prepare import response_counts


def sections(study: Study) -> list[Section]:
    """Who took part, what they missed, and whom a table lacks."""
    if not (study.simulate or study.data.trials or study.data.participants):
        return []
    section = Section("Data")
    if study.data.exclude:
        section.cautions.append(f"Excluded by the config: {listing(study.data.exclude, 50)}.")
    if study.simulate or study.data.trials:
        trials = read_data(study.results / "data/trials.tsv")
        section.notes.append(f"{trials['subject'].nunique()} participants and {len(trials)} trials.")
        for name in trials.select_dtypes("category"):
            section.notes.append(f"The levels of {name}, reference first: {listing(trials[name].cat.categories)}.")
        if response := lookup(response_column(study.task), trials.columns):
            counts = response_counts(trials, response)
            section.notes.append(
                f"{counts['answered'].sum()} trials were answered and {counts['missed'].sum()} missed, counting as "
                "missed every row that a participant has fewer than the fullest record."
            )
            section.tables["Trials by participant"] = counts
    unmatched = read_result(study.results / "data/unmatched.tsv")
    for (only_in, missing_from), rows in unmatched.groupby(["only_in", "missing_from"], sort=False):
        section.cautions.append(
            f"In the {only_in} table but not in the {missing_from} table, so left out wherever both are needed: "
            f"{listing(rows['subject'], 50)}."
        )
    return [section]
