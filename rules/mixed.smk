# Linear and logistic mixed models.
from latentbold.core.links import available, with_participants
from latentbold.stages.mixed.design import design_of
from latentbold.mixed.outcome import proportion_note

MIXED_TABLES = ("tests", "estimates", "slopes", "random", "means", "subjects", "fit")
OPTION_COUNT = len(study.task.options or ())


def check_mixed_model(name, model):
    if (rows := table_to_check(model.table)) is not None:
        rows = with_participants(rows, TABLES.participants)
        if available(model.expressions(), rows.columns, study.models):
            design = design_of(model, rows, OPTION_COUNT)
            if design.is_proportion:
                print(f"Note: mixed_models.{name}: {proportion_note(design.formula.outcome_label)}", file=sys.stderr)


for _name, _model in study.mixed_models.items():
    with mistakes_in(f"mixed_models.{_name}"):
        check_mixed_model(_name, _model)
    BEHAVIOR += [RESULTS / f"mixed/{_name}/{table}.tsv" for table in MIXED_TABLES]


def mixed_inputs(wildcards):
    model = study.mixed_models[wildcards.name]
    texts = model.expressions()
    return {"rows": row_tables(model.table, texts), "participants": participant_tables(texts)}


rule select_mixed_columns:
    """Gather what a formula reads, so that a change in any other column refits nothing."""
    input:
        unpack(mixed_inputs),
    output:
        table=RESULTS / "data/mixed/{name}.tsv",
        sidecar=RESULTS / "data/mixed/{name}.json",
    params:
        settings=lambda w: settings("select_mixed_columns", expressions=study.mixed_models[w.name].expressions()),
    log:
        RESULTS / "logs/select_mixed_columns/{name}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/select_mixed_columns.py"


rule fit_mixed_model:
    """Fit a mixed model, and test each fixed term."""
    input:
        table=rules.select_mixed_columns.output.table,
    output:
        **{table: RESULTS / f"mixed/{{name}}/{table}.tsv" for table in MIXED_TABLES},
    params:
        settings=lambda wildcards: settings(
            "fit_mixed_model", model=study.mixed_models[wildcards.name], options=OPTION_COUNT
        ),
    log:
        RESULTS / "logs/mixed/{name}.log",
    resources:
        **evaluating(),
    group:
        "mixed"
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/fit_mixed_model.py"
