# Choice models: fit, score, rank, and hand the estimates on.


rule select_columns:
    """Cut the tables down to what a model reads, so that a change in any other column refits nothing."""
    input:
        trials=RESULTS / "data/trials.tsv",
        participants=RESULTS / "data/participants.tsv",
    output:
        trials=RESULTS / "data/models/{model}/trials.tsv",
        participants=RESULTS / "data/models/{model}/participants.tsv",
        sidecars=[RESULTS / f"data/models/{{model}}/{name}.json" for name in ("trials", "participants")],
    params:
        settings=lambda w: PLAN["models"].select_settings(w.model),
    priority: 5
    log:
        RESULTS / "logs/select_columns/{model}.log",
    localrule: True
    conda:
        "../envs/tables.yaml"
    script:
        "../scripts/models/select_columns.py"


rule fit_model:
    """Sample one model's posterior."""
    input:
        unpack(lambda w: PLAN["models"].inputs(w.model, fitted=False)),
    output:
        posterior=RESULTS / "fits/{model}/posterior.nc",
        **PLAN["models"].fit_outputs(),
    params:
        settings=lambda w: PLAN["models"].model_settings("fit_model", w.model, sampler=study.sampler),
    threads: PLAN["models"].threads
    priority: 5
    log:
        RESULTS / "logs/fit/{model}.log",
    resources:
        **needs(PLAN["models"].fit_cost()),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/models/fit_model.py"


rule score_model:
    """Compute a model's LOO and WAIC terms."""
    input:
        unpack(lambda w: PLAN["models"].inputs(w.model)),
    output:
        RESULTS / "fits/{model}/pointwise.tsv",
    params:
        settings=lambda w: PLAN["models"].model_settings("score_model", w.model),
    priority: 5
    log:
        RESULTS / "logs/score/{model}.log",
    resources:
        **needs(PLAN["data"].passing_over_trials()),
    group:
        "evaluate"
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/models/score_model.py"


checkpoint rank_models:
    """Rank the models and name the winner."""
    input:
        **PLAN["models"].rank_inputs(),
    output:
        ranking=RESULTS / "comparison/ranking.tsv",
        winner=PLAN["models"].selected,
    params:
        settings=PLAN["models"].settings("rank_models", models=list(study.models), pinned=study.winner),
    priority: 5
    log:
        RESULTS / "logs/rank_models.log",
    localrule: True
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/models/rank_models.py"


rule link_model:
    """Give other analyses a model's latents by trial and its parameters by participant."""
    input:
        unpack(lambda w: PLAN["models"].inputs(w.model)),
    output:
        trials=RESULTS / "links/{model}/trials.tsv",
        participants=RESULTS / "links/{model}/participants.tsv",
        draws=RESULTS / "links/{model}/draws.tsv",
    params:
        settings=lambda w: PLAN["models"].model_settings("link_model", w.model),
    priority: 5
    log:
        RESULTS / "logs/link/{model}.log",
    resources:
        **needs(PLAN["data"].passing_over_trials()),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/models/link_model.py"


if study.models:

    rule model_tables:
        """Write the ranking, the convergence and the winner's parameters as tables for a journal."""
        input:
            PLAN["models"].targets(),
        output:
            PLAN["models"].journal(),
        params:
            settings=PLAN["models"].settings("write_tables", study=PLAN["models"].config_part("models", "winner")),
        log:
            RESULTS / "logs/tables/model_tables.log",
        conda:
            "../envs/imaging.yaml"
        script:
            "../scripts/models/write_tables.py"
