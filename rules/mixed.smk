# Linear and logistic mixed models.


rule select_mixed_columns:
    """Gather what a formula reads, so that a change in any other column refits nothing."""
    input:
        unpack(lambda w: PLAN["mixed"].select_inputs(w.name)),
    output:
        table=RESULTS / "data/mixed/{name}.tsv",
        sidecar=RESULTS / "data/mixed/{name}.json",
    params:
        settings=lambda w: PLAN["mixed"].select_settings(w.name),
    log:
        RESULTS / "logs/select_mixed_columns/{name}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/mixed/select_mixed_columns.py"


rule fit_mixed_model:
    """Fit a mixed model, and test each fixed term."""
    input:
        table=RESULTS / "data/mixed/{name}.tsv",
    output:
        **PLAN["mixed"].fit_outputs(),
    params:
        settings=lambda w: PLAN["mixed"].fit_settings(w.name),
    log:
        RESULTS / "logs/mixed/{name}.log",
    resources:
        **needs(PLAN["data"].passing_over_trials()),
    group:
        "mixed"
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/mixed/fit_mixed_model.py"


if study.mixed_models:

    rule mixed_tables:
        """Write each model's tests and effects as tables for a journal."""
        input:
            PLAN["mixed"].targets(),
        output:
            PLAN["mixed"].journal(),
        params:
            settings=PLAN["mixed"].settings("write_tables", study=PLAN["mixed"].config_part("mixed_models")),
        log:
            RESULTS / "logs/tables/mixed_tables.log",
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/mixed/write_tables.py"
