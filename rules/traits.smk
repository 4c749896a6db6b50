# Correlations and mediations across participants.
if study.traits:

    rule collect_traits:
        """Give each participant a value of every variable that is analysed."""
        input:
            **PLAN["traits"].collect_inputs(),
        output:
            RESULTS / "traits/values.tsv",
        params:
            settings=PLAN["traits"].settings("collect_traits", traits=study.traits),
        log:
            RESULTS / "logs/traits/values.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/traits/collect_traits.py"

    rule correlate_traits:
        """Correlate parameters with traits."""
        input:
            RESULTS / "traits/values.tsv",
        output:
            RESULTS / "traits/correlations.tsv",
        params:
            settings=PLAN["traits"].settings("correlate_traits", correlations=study.traits.correlations),
        log:
            RESULTS / "logs/traits/correlations.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/traits/correlate_traits.py"

    rule mediate:
        """Bootstrap one mediation."""
        input:
            RESULTS / "traits/values.tsv",
        output:
            RESULTS / "traits/mediation/{name}.tsv",
        params:
            settings=lambda w: PLAN["traits"].settings("mediate", mediation=study.traits.mediations[w.name]),
        log:
            RESULTS / "logs/traits/mediation_{name}.log",
        localrule: True
        conda:
            "../envs/tables.yaml"
        script:
            "../scripts/traits/mediate.py"
