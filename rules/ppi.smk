# gPPI. The seeds of one analysis share a job, and so one read of a participant's runs.
for _own in PLAN["ppi"].analyses:

    rule:
        name:
            f"ppi_{_own.name}"
        input:
            runs=lambda w: PLAN["first_level"].run_files(w.subject),
            **_own.inputs(),
        output:
            **_own.outputs(),
        params:
            settings=_own.settings(),
        log:
            RESULTS / f"logs/ppi/{_own.name}/{{subject}}.log",
        resources:
            **needs(lambda w, _own=_own: _own.cost(w.subject)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/ppi/fit_ppi.py"

    rule:
        name:
            f"summarise_ppi_{_own.name}"
        input:
            **_own.summary_inputs(),
        output:
            seeds=_own.summary,
        params:
            settings=PLAN["ppi"].settings("ppi_summary"),
        log:
            RESULTS / f"logs/ppi_summary/{_own.name}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/ppi/ppi_summary.py"
