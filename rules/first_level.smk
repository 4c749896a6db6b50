# Each participant's models, fitted on one read of their runs.
if PLAN["first_level"].imaging.glms:

    rule first_level:
        """Fit every model to one participant's runs."""
        input:
            runs=lambda w: PLAN["first_level"].run_files(w.subject),
            **PLAN["first_level"].fit_inputs(),
        output:
            **PLAN["first_level"].fit_outputs(),
        params:
            settings=PLAN["first_level"].fit_settings(),
        log:
            RESULTS / "logs/first_level/{subject}.log",
        resources:
            **needs(lambda w: PLAN["first_level"].fit_cost(w.subject)),
        group:
            "first_level"
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/first_level/first_level.py"

    rule first_level_summary:
        """Gather the participants' tables."""
        input:
            **PLAN["first_level"].summary_inputs(),
        output:
            description=RESULTS / "imaging/dataset_description.json",
            **PLAN["first_level"].summary_outputs(),
        params:
            settings=PLAN["first_level"].summary_settings(),
        log:
            RESULTS / "logs/first_level_summary.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/first_level/first_level_summary.py"
