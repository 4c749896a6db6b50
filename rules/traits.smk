# Correlations and mediations across participants.
from latentbold.stages.traits.config import Traits
from latentbold.core.links import available
from latentbold.stages.traits.variables import participant_means, values_of

TRAITS = study.traits or Traits()
# The tables that participants' means are taken from, with the expressions read from each.
AVERAGED = {
    table: [text for mean in TRAITS.means() if mean.table == table for text in mean.expressions()]
    for table in dict.fromkeys(mean.table for mean in TRAITS.means())
}
OF_WINNER = bool(TRAITS.correlations and not TRAITS.correlations.of)


def check_traits():
    if OF_WINNER and not study.models:
        raise InputError("without `models` there are no parameters to correlate. List variables under correlations.of.")
    tables = {table: table_to_check(table) for table in AVERAGED}
    if not TABLES or any(rows is None for rows in tables.values()):
        return
    ready = [available(TRAITS.expressions(), [*TABLES.participants, *TRAITS.variables], study.models)]
    for mean in TRAITS.means():
        ready.append(available(mean.expressions(), tables[mean.table].columns, study.models))
        if ready[-1]:
            participant_means(mean, tables[mean.table])
    if all(ready):
        values_of(TRAITS, TRAITS.analysed(), TABLES.participants, tables)


with mistakes_in("traits"):
    check_traits()

if TRAITS.correlations:
    BEHAVIOR += [RESULTS / "traits/correlations.tsv"]
for _name in TRAITS.mediations:
    BEHAVIOR += [RESULTS / f"traits/mediation/{_name}.tsv"]


rule collect_traits:
    """Give each participant a value of every variable that is analysed."""
    input:
        participants=list(
            dict.fromkeys(participant_tables(TRAITS.expressions()) + [RESULTS / "links/winner/participants.tsv"] * OF_WINNER)
        ),
        **{f"rows_{position}": row_tables(*entry) for position, entry in enumerate(AVERAGED.items())},
    output:
        RESULTS / "traits/values.tsv",
    params:
        settings=settings("collect_traits", traits=TRAITS, averaged=list(AVERAGED.items())),
    log:
        RESULTS / "logs/traits/values.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/collect_traits.py"


rule correlate_traits:
    """Correlate parameters with traits."""
    input:
        RESULTS / "traits/values.tsv",
    output:
        RESULTS / "traits/correlations.tsv",
    params:
        settings=settings("correlate_traits", correlations=TRAITS.correlations),
    log:
        RESULTS / "logs/traits/correlations.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/correlate_traits.py"


rule mediate:
    """Bootstrap one mediation."""
    input:
        RESULTS / "traits/values.tsv",
    output:
        RESULTS / "traits/mediation/{name}.tsv",
    params:
        settings=lambda wildcards: settings("mediate", mediation=TRAITS.mediations[wildcards.name]),
    log:
        RESULTS / "logs/traits/mediation_{name}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/mediate.py"
