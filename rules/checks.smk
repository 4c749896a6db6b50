# Can the winner be believed? Predictive checks, and recovery from simulated studies.


rule validate_winner:
    """Replay the task from posterior draws, and compare with the data."""
    input:
        unpack(lambda w: PLAN["models"].inputs("winner")),
    output:
        summary=RESULTS / "validation/summary.tsv",
        points=RESULTS / "validation/points.tsv",
    params:
        settings=lambda w: PLAN["checks"].validation_settings(),
    log:
        RESULTS / "logs/validation.log",
    resources:
        **needs(PLAN["data"].passing_over_trials()),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/checks/validate_winner.py"


if study.recovery:

    rule refit_simulations:
        """Simulate the study from the winner and fit it again, several times."""
        input:
            unpack(lambda w: PLAN["models"].inputs("winner")),
        output:
            RESULTS / "recovery/batches/{kind,parameters|pooling}/{first}-{last}.tsv",
        params:
            settings=lambda w: PLAN["checks"].refit_settings(),
        log:
            RESULTS / "logs/recovery/{kind}_{first}-{last}.log",
        resources:
            **needs(PLAN["checks"].refit_cost()),
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/checks/refit_simulations.py"

    rule summarise_recovery:
        """Correlate truth with estimate."""
        input:
            PLAN["checks"].batch_files("parameters", study.recovery.simulations),
        output:
            **PLAN["checks"].recovery_outputs(),
        params:
            settings=PLAN["checks"].settings("summarise_recovery"),
        log:
            RESULTS / "logs/recovery/summary.log",
        localrule: True
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/checks/summarise_recovery.py"


if study.recovery and study.recovery.pooling:

    rule summarise_pooling:
        """Compare the errors of hierarchical, individual and pooled estimates."""
        input:
            PLAN["checks"].batch_files("pooling", study.recovery.pooling),
        output:
            RESULTS / "recovery/pooling.tsv",
        params:
            settings=PLAN["checks"].settings("summarise_pooling"),
        log:
            RESULTS / "logs/recovery/pooling.log",
        localrule: True
        conda:
            "../envs/stan.yaml"
        script:
            "../scripts/checks/summarise_pooling.py"
