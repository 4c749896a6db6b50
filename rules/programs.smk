# The Stan programs, which every stage that runs a model shares.


rule compile_program:
    """Compile the Stan program of a family of models."""
    input:
        lambda w: PLAN["programs"].model_files(w.name),
    output:
        RESULTS / "stan/{name}",
    params:
        settings=lambda w: PLAN["programs"].compile_settings(w.name),
    priority: 10
    log:
        RESULTS / "logs/compile/{name}.log",
    resources:
        **needs(Cost(mb=3500, seconds=180)),
    conda:
        "../envs/stan.yaml"
    script:
        "../scripts/programs/compile_program.py"
