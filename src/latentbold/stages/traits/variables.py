"""One number per participant, from the participants' table, the models' parameters or the trials."""

import re
from collections.abc import Mapping
from itertools import combinations

import pandas as pd

from latentbold.core import expressions
from latentbold.core.errors import InputError, unknown
from latentbold.core.expressions import numeric
from latentbold.core.tables.columns import column, factor, fold, lookup
from latentbold.stages.traits.config import Mean, Traits
from latentbold.traits.groups import PREFIX

PARAMETER = r"winner\.\w+(\[[^\]]*\])?"


def participant_means(variable: Mean, table: pd.DataFrame, where: str = "") -> pd.Series:
    """A mean or a difference of means per participant; blank for someone who lacks a level."""
    if variable.rows:
        table = table[expressions.select(variable.rows, table, where)]
    values = numeric(variable.mean, table, where)
    if variable.by is None or variable.difference is None:
        return values.groupby(table["subject"]).mean()
    levels = factor(column(table, variable.by, where))
    known = {fold(level): level for level in levels.categories}
    for level in variable.difference:
        if fold(level) not in known:
            raise unknown("level", level, known.values(), where)
    first, second = (
        values.where(levels == known[fold(x)]).groupby(table["subject"]).mean() for x in variable.difference
    )
    return first - second


def winner_terms(participants: pd.DataFrame) -> list[str]:
    """The winner's parameters that differ between people, and each one's differences between its levels."""
    names = [name for name in participants if re.fullmatch(PARAMETER, name) and participants[name].nunique() > 1]
    pairs = [(a, b) for a, b in combinations(names, 2) if a.partition("[")[0] == b.partition("[")[0]]
    # Levels of a between-participant factor have no difference within a person.
    return names + [f"{b} - {a}" for a, b in pairs if (participants[b] - participants[a]).nunique() > 1]


def values_of(
    traits: Traits, texts: list[str], participants: pd.DataFrame, tables: Mapping[str | None, pd.DataFrame]
) -> pd.DataFrame:
    """The expressions' values by participant. `tables` has the trials under None, and further tables by name."""
    people = participants.copy()
    for name, variable in traits.variables.items():
        where = f"variables.{name}"
        if lookup(name, people.columns):
            raise InputError(f"{where}: the participants already have a column '{name}'. Choose another name.")
        if isinstance(variable, Mean):
            people[name] = people["subject"].map(participant_means(variable, tables[variable.table], where))
        else:
            people[name] = expressions.evaluate(variable, people, where)
    values = {text: numeric(text, people) for text in texts}
    return pd.DataFrame(values, index=people.index).set_axis(people["subject"])


def prefixes_behind(text: str, traits: Traits) -> set[str]:
    """What stands before the dot in the names that an expression uses, itself or through `traits.variables`."""
    found: set[str] = set()
    seen: set[str] = set()
    pending = [text]
    while pending:
        for name in set(expressions.names(pending.pop())) - seen:
            seen.add(name)
            if variable := lookup(name, traits.variables):
                definition = traits.variables[variable]
                pending += definition.expressions() if isinstance(definition, Mean) else [definition]
            elif "." in name:
                found.add(name.partition(".")[0])
    return found


def with_groups(values: pd.DataFrame, traits: Traits, links: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Add a column of group labels for each variable that needs one. `links` are the models' participant tables."""
    added = {}
    for text in values.columns:
        used = [links[name] for name in sorted(prefixes_behind(text, traits) & links.keys())]
        labels = [link.set_index("subject")["group"] for link in used if "group" in link]
        if labels:
            added[PREFIX + text] = pd.concat(labels, axis="columns").agg(",".join, axis="columns")
    return values.assign(**added)
