# The uncertainty of a model's parameters, carried into the group tests that use them.
if study.uncertainty:

    rule carry_uncertainty:
        """Repeat a group test over posterior draws of its covariates."""
        input:
            unpack(lambda w: PLAN["uncertainty"].carry_inputs(w.name)),
        output:
            **PLAN["uncertainty"].carry_outputs(),
        params:
            settings=lambda w: PLAN["uncertainty"].carry_settings(w.name),
        log:
            RESULTS / "logs/uncertainty/{name}.log",
        resources:
            **needs(lambda w: PLAN["uncertainty"].carry_cost(w.name)),
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/uncertainty/carry_uncertainty.py"

    rule gather_uncertainty:
        """Put the tests' tables together."""
        input:
            **PLAN["uncertainty"].gather_inputs(),
        output:
            **PLAN["uncertainty"].gather_outputs(),
        params:
            settings=PLAN["uncertainty"].settings("gather_tables"),
        log:
            RESULTS / "logs/uncertainty.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/uncertainty/gather_tables.py"
