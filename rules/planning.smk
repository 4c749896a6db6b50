# Recovery and power of a study that has no data yet.
if study.planning:

    rule try_studies:
        """Simulate and fit several studies of one size."""
        input:
            **PLAN["planning"].inputs(),
        output:
            RESULTS / "planning/batches/{size,\\d+x\\d+x\\d+}/{first}-{last}.tsv",
        params:
            settings=lambda w: PLAN["planning"].batch_settings(w.size),
        log:
            RESULTS / "logs/planning/{size}_{first}-{last}.log",
        resources:
            **needs(lambda w: PLAN["planning"].batch_cost(w.size)),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/planning/try_studies.py"

    rule summarise_plan:
        """Give recovery and power at each size."""
        input:
            PLAN["planning"].batch_files(),
        output:
            power=RESULTS / "planning/power.tsv",
            recovery=RESULTS / "planning/recovery.tsv",
        params:
            settings=PLAN["planning"].settings("summarise_plan", simulated=True),
        log:
            RESULTS / "logs/planning.log",
        localrule: True
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/planning/summarise_plan.py"
